#pragma once

#include "core/analysis/shape_analysis.h"

namespace onnxlint {

/// A size as a model would declare it: a number, an expression over the inputs' axis names, or nothing.
Axis axisFor(Dim size, Arena &arena);
/// A fact as a declaration would state it. The fact's type must be known.
Type typeFor(const Fact &fact, Arena &arena, function_ref<Axis(Dim, Arena &)> toAxis = axisFor);

/// Whether a value could be the one that a declaration describes, by its type and static sizes.
bool fitsDeclaration(const Fact &fact, const Declaration &declaration);

/// Shapes as they may be written into a model. ONNX Runtime folds `Shape` from declarations, so a declared number must
/// hold in every run. The last row of a cache has the size 1 for ShapeAnalysis, and `min(past, 1)` here.
class DeclarableShapes {
public:
  static constexpr StringRef kName = "declarable-shapes";
  explicit DeclarableShapes(AnalysisManager &analyses);

  /// The type and shape that hold in every instance. The sizes are for writing only: they come from two analyses, so
  /// they cannot be compared or computed with.
  Fact of(const Value &value) const;

private:
  const ShapeAnalysis &usual_, &withEmptyAxes_;
  mutable Arena arena_;
};

} // namespace onnxlint
