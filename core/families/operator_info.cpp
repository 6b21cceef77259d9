#include "core/families/operator_info.h"
#include "core/families/families.h"

#include <llvm/ADT/StringExtras.h>

namespace onnxlint {

namespace {

llvm::StringMap<OperatorInfo> registerFamilies() {
  llvm::StringMap<OperatorInfo> byName;
  for (auto family : families::kFamilies)
    for (const families::Entry &entry : family())
      for (StringRef name : llvm::split(entry.operators, ' ')) {
        OperatorInfo &info = byName.try_emplace(name, OperatorInfo{families::inferWithOnnx}).first->second;
        assert((!entry.infer || info.infer == families::inferWithOnnx) && "an operator has one shape function");
        info.infer = entry.infer ? entry.infer : info.infer;
        info.operation = std::max(info.operation, entry.operation);
        info.traits |= entry.traits;
        info.supplyAttribute = entry.supplyAttribute ? entry.supplyAttribute : info.supplyAttribute;
        info.evaluate = entry.evaluate ? entry.evaluate : info.evaluate;
        info.range = entry.range ? entry.range : info.range;
        info.laterRange = entry.laterRange ? entry.laterRange : info.laterRange;
        info.addLookups = entry.addLookups ? entry.addLookups : info.addLookups;
        info.forwardedOperand = entry.forwardedOperand ? entry.forwardedOperand : info.forwardedOperand;
      }
  return byName;
}

} // namespace

const OperatorInfo &infoOf(const Operator &op) {
  if (op.info)
    return *op.info;
  static const llvm::StringMap<OperatorInfo> kByName = registerFamilies();
  static constexpr OperatorInfo kUnregistered{families::inferWithOnnx};
  StringRef prefix = op.domain == kMlDomain ? "ml." : op.domain == kMicrosoftDomain ? "ms." : "";
  auto found = op.inDefaultDomain || !prefix.empty() ? kByName.find((prefix + op.name).str()) : kByName.end();
  op.info = found == kByName.end() ? &kUnregistered : &found->second;
  return *op.info;
}

SmallVector<int64_t> permutationOf(ArrayRef<Attribute> attributes, size_t rank) {
  if (const Attribute *given = findAttribute(attributes, "perm"))
    return SmallVector<int64_t>(given->ints());
  return llvm::to_vector(llvm::reverse(llvm::seq<int64_t>(0, static_cast<int64_t>(rank))));
}

Lookups lookupsOf(const Node &node, const Instance &facts) {
  Lookups lookups;
  if (auto *add = infoOf(*node.op).addLookups; add && !hasReferences(node.attributes))
    add(node, facts, lookups);
  return lookups;
}

size_t choiceAxis(const Node &node, size_t rank) {
  int64_t usual = hasTrait(node, Trait::Reduces) ? 0 : node.function().opset() < 13 ? 1 : -1;
  return fromFront(node.intAttribute("axis", usual), rank);
}

ArrayRef<Dim> softmaxAxes(const Node &node, const Fact &data) {
  size_t axis = choiceAxis(node, data.rank());
  bool flattens = !hasTrait(node, Trait::Reduces) && node.function().opset() < 13;
  return axis < data.rank() ? data.shape.slice(axis, flattens ? data.rank() - axis : 1) : ArrayRef<Dim>();
}

Dim choiceLength(const Node &node, const Instance &facts) {
  ArrayRef<Dim> axes = hasTrait(node, Trait::Chooses) ? softmaxAxes(node, facts[node.operand(0)]) : ArrayRef<Dim>();
  return axes.empty() ? Dim() : product(axes);
}

std::optional<SmallVector<int64_t>> reducedAxes(const Node &node, const Instance &facts) {
  std::optional<SmallVector<int64_t>> axes =
      node.operand(1) ? facts[node.operand(1)].ints() : SmallVector<int64_t>(node.intsAttribute("axes"));
  if (axes && axes->empty() && !node.intAttribute("noop_with_empty_axes", 0))
    llvm::append_range(*axes, llvm::seq(std::ssize(facts[node.operand(0)].shape)));
  return axes;
}

bool decidesShape(const Use &use) {
  const Node &node = *use.user;
  // The region of interest decides no size.
  if (use.index() == 1 && node.is("Resize") && node.operands.size() > 2)
    return false;
  return hasTrait(node, use.index() == 0   ? Trait::SizedByFirst
                        : use.index() == 1 ? Trait::SizedBySecond
                                           : Trait::SizedByLater);
}

Operation operationOf(const Node &node) {
  Operation operation = infoOf(*node.op).operation;
  if (operation == Operation::Other || node.attributes.empty())
    return operation;
  bool bringsNumber = llvm::any_of(node.attributes, [](const Attribute &entry) { return !entry.floats().empty(); });
  bool computes = node.stringAttribute("reduction", "none") != "none" ||
                  (node.is("Resize") && node.stringAttribute("mode", "nearest") != "nearest");
  return computes || bringsNumber ? Operation::Other : operation;
}

} // namespace onnxlint
