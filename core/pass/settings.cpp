#include "core/pass/settings.h"

#include "core/ir/model.h"
#include "core/support/text.h"

#include <llvm/ADT/StringExtras.h>

namespace onnxlint {

Expected<FedInput> FedInput::parse(StringRef text) {
  auto [name, type] = text.rsplit('=');
  FedInput input{.name = name.str()};
  if (name.empty())
    return failure(str("\"{0}\" names no input", text));
  if (!text.contains('='))
    return input;
  auto [elemName, axes] = type.trim().split('[');
  input.elem = parseElemType(elemName.trim());
  if (!input.elem || (type.contains('[') && !axes.consume_back("]")))
    return failure(str("\"{0}\" is no type; write one such as int64 or float[batch,6]", type));
  if (!type.contains('['))
    return input;
  input.shape.emplace();
  if (!axes.trim().empty())
    for (StringRef axis : llvm::split(axes, ','))
      input.shape->push_back(axis.trim().str());
  return input;
}

void Settings::adopt(const FeedFile &file) {
  feed = file.inputs;
  // A name that the model lacks is the feed's fault, and is reported once.
  for (const auto &[name, range] : file.ranges)
    ranges.try_emplace(name, StatedRange{range.low, range.high, true});
}

bool Settings::declaresCustom(StringRef domain, StringRef name) const {
  return llvm::any_of(customOperators, [&](StringRef entry) {
    auto [entryDomain, entryName] = entry.split("::");
    return canonicalDomain(entryDomain) == canonicalDomain(domain) && (entryName.empty() || entryName == name);
  });
}

} // namespace onnxlint
