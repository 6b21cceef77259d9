#pragma once

#include "core/analysis/facts.h"
#include "core/ir/rewriter.h"

namespace onnxlint::targets::onnxruntime {

// From opset 21 the optimiser cannot load `DequantizeLinear(int8) -> Transpose`, or any other such move of data. It
// quantises the moved data again with output_dtype = int8, and then changes the zero point to uint8. It adds nothing
// where a QuantizeLinear follows already.

/// The moves after a DequantizeLinear for which the optimiser would do that.
SmallVector<const Node *> unquantizedMoves(const Node &dequantize, FactOf factOf);
/// Writes the pair of nodes out after each. The data is on the grid, and keeps its values.
void requantize(Rewriter &rewriter, const Node &dequantize, ArrayRef<const Node *> moves);

} // namespace onnxlint::targets::onnxruntime
