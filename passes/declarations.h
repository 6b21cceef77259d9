#pragma once

#include "core/analysis/shape_analysis.h"
#include "core/ir/builder.h"

namespace onnxlint {

/// The declared shape, with the inferred size in place of each axis for which `isWrong` holds.
SmallVector<Axis, 4> correctedShape(const Declaration &declaration, const Fact &fact, Arena &arena,
                                    function_ref<bool(size_t)> isWrong);
void setAxis(Rewriter &rewriter, const Declaration &declaration, size_t index, Axis axis);
/// A name for an input's axis that no other axis has.
std::string freshAxisName(const ShapeAnalysis &shapes, const Value &input, size_t axis);

/// Makes a subgraph or function return a copy of what it returned.
void returnThroughIdentity(Rewriter &rewriter, const Declaration &output);

/// Gives a value a name, moving any other value of that name out of the way.
void claimName(Rewriter &rewriter, const Value &value, StringRef name);

} // namespace onnxlint
