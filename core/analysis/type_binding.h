#pragma once

#include "core/analysis/facts.h"

namespace onnxlint {

/// What the operands of a node say of one of its schema's type constraints.
struct TypeVariable {
  DataType type;
  /// The operand that the type is taken from.
  size_t source = 0;
  /// The first operand of another type, if there is one.
  std::optional<size_t> clash;
  /// Computed operands disagree, so that nothing says which type is meant.
  bool isAmbiguous = false;
};

/// Whether the operands of a parameter need not agree with any other.
inline bool standsAlone(const Schema &schema, const Schema::Parameter &parameter) {
  return parameter.arity == Schema::Arity::MixedVariadic || schema.constraints[parameter.constraint].only.known();
}

/// By constraint. Operands that stand alone bind nothing.
SmallVector<TypeVariable, 6> bindOperands(const Schema &schema, size_t count,
                                          function_ref<const Fact &(size_t)> operand);

/// The type of each of a schema's constraints; unknown where a node does not show it.
using TypeBinding = SmallVector<DataType, 4>;
/// For these operands and the node's results. Nothing if the types break the schema.
std::optional<TypeBinding> bindTypes(const Node &node, ArrayRef<Fact> operands, const Schema &schema, FactOf factOf);
std::optional<TypeBinding> bindTypes(const Node &node, const Schema &schema, FactOf factOf);

} // namespace onnxlint
