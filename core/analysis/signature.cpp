#include "core/analysis/signature.h"
#include "core/support/limits.h"

namespace onnxlint {

Fact withoutWeights(Fact fact) {
  if (fact.elementCount() > static_cast<int64_t>(limits::kFoldedElements))
    fact.constant = nullptr;
  return fact;
}

std::string signatureOf(ArrayRef<Fact> facts, ArrayRef<Attribute> attributes) {
  std::string key;
  auto add = [&](const auto &...parts) { (key.append(reinterpret_cast<const char *>(&parts), sizeof parts), ...); };
  auto addDims = [&](ArrayRef<Dim> dims) {
    add(dims.size());
    for (Dim dim : dims)
      add(dim.known(), static_cast<const void *>(dim.sum()), dim.offset());
  };
  add(facts.size());
  for (const Fact &fact : facts) {
    add(fact.type.container, fact.type.elem, fact.ranked, fact.absent, fact.hasValues, fact.denominator,
        static_cast<const void *>(fact.constant), static_cast<const void *>(fact.extent),
        static_cast<const void *>(fact.sequence));
    addDims(fact.shape);
    addDims(fact.values);
  }
  for (const Attribute &attribute : attributes) {
    add(attribute.name.size(), attribute.stored, attribute.count, attribute.reference.size());
    key += attribute.name;
    key += attribute.reference;
    llvm::for_each(attribute.ints(), add);
    llvm::for_each(attribute.floats(), add);
    for (StringRef text : attribute.strings())
      key += std::to_string(text.size()) + ':' + text.str();
    if (attribute.ints().empty() && attribute.floats().empty() && attribute.strings().empty())
      add(attribute.items);
  }
  return key;
}

} // namespace onnxlint
