#include "passes/opset/draft.h"

#include "core/support/limits.h"
#include "core/support/text.h"

namespace onnxlint::opset {

Draft::Draft(const Node &node, int64_t opset, FactOf factOf, Arena &arena)
    : node(node), opset(opset), factOf(factOf), arena(arena), op(node.op->name), attributes(node.attributes) {
  for (const Use &use : node.operands)
    operands.push_back({use.value, nullptr, use.value ? factOf(*use.value) : Fact{}});
}

const Fact &Draft::fact(size_t index) const {
  static constexpr Fact kNothing;
  return index < operands.size() ? operands[index].fact : kNothing;
}

int64_t Draft::rank(size_t index) const {
  require(fact(index).ranked, "the rank of an operand is unknown");
  return std::ssize(fact(index).shape);
}

void Draft::setOperand(size_t index, const Tensor *tensor) {
  operands.resize(std::max(operands.size(), index + 1));
  operands[index] = {nullptr, tensor, {.type = DataType::tensor(tensor->elem), .constant = tensor}};
}

void Draft::setInts(size_t index, ArrayRef<int64_t> values) {
  setOperand(index, makeIntTensor(arena, ElemType::Int64, std::ssize(values), values));
}

SmallVector<int64_t> Draft::takeInts(size_t index) {
  std::optional<SmallVector<int64_t>> values = fact(index).ints();
  if (!values)
    refuse(str("operand {0} is computed, but must be an attribute there", index));
  operands[index] = {};
  return *values;
}

SmallVector<double> Draft::takeNumbers(size_t index) {
  std::optional<SmallVector<double>> values = fact(index).numbers(limits::kInspectedElements);
  if (!values || values->empty())
    refuse(str("operand {0} is computed, but must be an attribute there", index));
  operands[index] = {};
  return *values;
}

const Attribute *Draft::attribute(StringRef name) const {
  const Attribute *found = findAttribute(attributes, name);
  if (found && !found->reference.empty())
    refuse(str("its attribute {0} comes from the function's callers; run --passes=inline-functions first", name));
  return found;
}

std::optional<Attribute> Draft::take(StringRef name) {
  const Attribute *found = attribute(name);
  if (!found)
    return std::nullopt;
  Attribute taken = *found;
  attributes.erase(found);
  return taken;
}

std::function<void(Rewriter &)> Draft::intoEdit() && {
  auto sameOperand = [](const Operand &operand, const Use &use) {
    return !operand.tensor && operand.value == use.value;
  };
  auto sameAttribute = [](const Attribute &a, const Attribute &b) { return a.name == b.name && a.items == b.items; };
  if (op == node.op->name && finishers.empty() && std::ranges::equal(operands, node.operands, sameOperand) &&
      std::ranges::equal(attributes, node.attributes, sameAttribute))
    return nullptr;
  auto sources = arena.copy(llvm::to_vector(
      llvm::map_range(operands, [](const Operand &operand) { return std::pair(operand.value, operand.tensor); })));
  return [&node = node, op = op, sources, kept = arena.copy(attributes),
          finishers = std::move(finishers)](Rewriter &rewriter) {
    // In an unsorted graph, a Constant's user may have been converted first, and have done away with it.
    if (!node.graph)
      return;
    Builder builder = Builder::before(rewriter, node);
    SmallVector<const Value *> values;
    for (auto [value, tensor] : sources)
      values.push_back(tensor ? builder.constant(tensor) : value);
    replaceOperands(rewriter, node, values);
    rewriter.setAttributes(node, kept);
    if (op != node.op->name)
      rewriter.setOperator(node, rewriter.op(op, node.op->domain));
    for (const Finisher &finish : finishers)
      finish(rewriter, node);
  };
}

} // namespace onnxlint::opset
