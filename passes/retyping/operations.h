#pragma once

#include "passes/retyping/number_range.h"

namespace onnxlint::retyping {

/// What a node does to numbers, as far as its type can change the result.
enum class Operation : uint8_t {
  Other,
  /// Gives some of its operand's elements, or zeros, as Gather and MaxPool do.
  Move,
  /// Floor, Ceil and Round.
  Round,
  Negate,
  Absolute,
  // These reduce or scan an axis.
  Total,
  Product,
  Average,
  // From here on, a framework takes operands of different types and promotes them.
  /// Gives elements of any of its operands, as Where and Max do.
  Choose,
  Compare,
  Logic,
  Add,
  Subtract,
  Multiply,
  Divide,
  Power,
  Remainder,
};
Operation operationOf(const Node &node);
inline bool promotes(Operation operation) { return operation >= Operation::Choose; }

bool isOneOf(const Node &node, StringRef spaceSeparatedNames);

/// Whether the last digit of a float operand can change the result by a whole step.
bool amplifiesRounding(const Node &node, const Instance &facts);
/// Whether an integer Div is known to leave no remainder, as when a hidden size is divided among heads.
bool dividesEvenly(const Node &node, const Instance &facts);

/// The range of the result if no type limited it.
NumberRange unlimitedRange(const Node &node, const Instance &facts, ArrayRef<NumberRange> operands);

/// Whether computing the node in `to`, and casting the result back, gives exactly what computing it in `from` would.
bool givesSameIn(const Node &node, const Instance &facts, ElemType from, ElemType to);

} // namespace onnxlint::retyping
