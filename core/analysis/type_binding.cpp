#include "core/analysis/type_binding.h"

namespace onnxlint {

SmallVector<TypeVariable, 6> bindOperands(const Schema &schema, size_t count,
                                          function_ref<const Fact &(size_t)> operand) {
  SmallVector<TypeVariable, 6> variables(schema.constraints.size());
  for (size_t index = 0; index < count; ++index) {
    const Schema::Parameter *parameter = schema.input(index);
    if (!parameter || standsAlone(schema, *parameter))
      continue;
    TypeVariable &variable = variables[parameter->constraint];
    DataType type = operand(index).type;
    if (!type.known() || type == variable.type)
      continue;
    if (variable.type.known() && !variable.clash)
      variable.clash = index;
    // A constant is the likelier to be wrong, so results follow the other operand.
    if (!variable.type.known() || operand(variable.source).constant)
      std::tie(variable.type, variable.source) = std::pair(type, index);
    else
      variable.isAmbiguous |= !operand(index).constant;
  }
  return variables;
}

std::optional<TypeBinding> bindTypes(const Node &node, ArrayRef<Fact> operands, const Schema &schema, FactOf factOf) {
  TypeBinding binding;
  for (const TypeVariable &variable :
       bindOperands(schema, operands.size(), [&](size_t index) -> const Fact & { return operands[index]; })) {
    if (variable.clash)
      return std::nullopt;
    binding.push_back(variable.type);
  }
  auto admits = [&](const Schema::Parameter *parameter, DataType type) {
    if (!parameter || !type.known())
      return parameter != nullptr;
    DataType &bound = binding[parameter->constraint];
    bound = bound.known() ? bound : type;
    return schema.allowed(*parameter).contains(type) && (bound == type || standsAlone(schema, *parameter));
  };
  for (auto [index, operand] : llvm::enumerate(operands))
    if (!admits(schema.input(index), operand.type))
      return std::nullopt;
  for (auto [index, result] : llvm::enumerate(node.results))
    if (!admits(schema.output(index), result ? factOf(*result).type : DataType{}))
      return std::nullopt;
  return binding;
}

std::optional<TypeBinding> bindTypes(const Node &node, const Schema &schema, FactOf factOf) {
  SmallVector<Fact, 4> operands;
  for (const Use &use : node.operands)
    operands.push_back(use.value ? factOf(*use.value) : Fact{});
  return bindTypes(node, operands, schema, factOf);
}

} // namespace onnxlint
