#pragma once

#include "core/analysis/facts.h"
#include "core/analysis/operators.h"

namespace onnxlint::retyping {

/// The operands whose parameter has this type constraint.
SmallVector<size_t, 4> operandsBoundBy(const Node &node, const Schema &schema, unsigned constraint);

/// What may say which type a value should have. Each includes those before it.
enum class Evidence : uint8_t {
  /// The declared type of an output, or an operator that takes one type only, with no other type met on the way.
  Requirements,
  /// A tensor that the value is combined with; failing that, `value_info`.
  Users,
  /// Failing all else, a single number that the value is combined with.
  Numbers,
};

/// The element type that the nearest evidence calls for. Undefined if there is none, or if it disagrees.
ElemType expectedElem(const OperatorAnalysis &operators, const Instance &facts, const Value *value, Evidence trusted);

} // namespace onnxlint::retyping
