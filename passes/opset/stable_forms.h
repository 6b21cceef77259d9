#pragma once

#include "passes/opset/draft.h"

namespace onnxlint::opset {

/// Whether ONNX's definition of the operator fails, or gives NaN, infinity or another length, where a kernel does not.
bool hasUnstableDefinition(StringRef op);

/// Builds a node's results from `operands`, with the operators of kStableFormOpset. It may refuse through the draft.
using StableForm = SmallVector<const Value *> (*)(Builder &builder, const Draft &draft, const Schema &schema,
                                                  ArrayRef<const Value *> operands);
constexpr int64_t kStableFormOpset = 17;

/// Our replacement for ONNX's definition; null if there is none.
StableForm stableFormOf(StringRef op);

} // namespace onnxlint::opset
