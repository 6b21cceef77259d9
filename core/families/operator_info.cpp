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
