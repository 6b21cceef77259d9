#include "driver/census.h"

#include "core/support/text.h"

namespace onnxlint::driver {

void Census::count(const Model &model, Footprint Row::*when) {
  DenseMap<const Value *, uint64_t> unread;
  forEachTensor(model, [&](const TensorSite &site) {
    if (site.value && isLiteral(*site.value))
      unread[site.value] += site.tensor->rawSize().value_or(0);
  });
  DenseMap<const Operator *, Footprint> found;
  forEachNode(model, [&](const Node &node) {
    Footprint &footprint = found[node.op];
    ++footprint.nodes;
    for (const Use &use : node.operands)
      if (auto constant = unread.find(use.value); constant != unread.end())
        footprint.bytes += std::exchange(constant->second, 0);
  });
  auto add = [&](const std::string &name, Footprint footprint) {
    for (Row *row : {&operators[name], &total}) {
      (row->*when).nodes += footprint.nodes;
      (row->*when).bytes += footprint.bytes;
    }
  };
  for (const auto &[op, footprint] : found)
    add(str("{0}", *op), footprint);
  for (const auto &[value, bytes] : unread)
    if (bytes > 0)
      add("Constant", {0, bytes});
}

} // namespace onnxlint::driver
