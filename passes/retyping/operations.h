#pragma once

#include "core/families/operator_info.h"
#include "passes/retyping/number_range.h"

namespace onnxlint::retyping {

inline bool promotes(Operation operation) { return operation >= Operation::Choose; }

/// Whether the last digit of a float operand can change the result by a whole step.
bool amplifiesRounding(const Node &node, const Instance &facts);
/// Whether an integer Div is known to leave no remainder, as when a hidden size is divided among heads.
bool dividesEvenly(const Node &node, const Instance &facts);

/// The range of the result if no type limited it.
NumberRange unlimitedRange(const Node &node, const Instance &facts, ArrayRef<NumberRange> operands);

/// Whether computing the node in `to`, and casting the result back, gives exactly what computing it in `from` would.
bool givesSameIn(const Node &node, const Instance &facts, ElemType from, ElemType to);

} // namespace onnxlint::retyping
