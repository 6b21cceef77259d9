#include "core/analysis/downstream.h"

namespace onnxlint {

Downstream::Downstream(AnalysisManager &analyses, ArrayRef<const Node *> nodes, ArrayRef<const Value *> values)
    : operators_(analyses.get<OperatorAnalysis>()), values_(values.begin(), values.end()) {
  DenseMap<const Function *, std::vector<const Node *>> calls;
  if (!analyses.model().localFunctions().empty())
    forEachNode(analyses.model(), [&](const Node &node) { calls[operators_.resolve(node).callee].push_back(&node); });
  for (const Node *node : nodes)
    add(*node);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t next = 0; next < values_.size(); ++next) {
    for (const Use &use : values_[next]->uses())
      add(*use.user);
    for (const Declaration &entry : values_[next]->declarations()) {
      if (entry.role != Declaration::Role::Output)
        continue;
      if (entry.graph->owner)
        add(*entry.graph->owner);
      else
        for (const Node *call : std::exchange(calls[entry.graph->function], {}))
          add(*call);
    }
  }
}

void Downstream::add(const Node &node) {
  if (!node.graph || !nodes_.insert(&node).second)
    return;
  for (const Value *result : node.results)
    if (result)
      values_.insert(result);
  SmallVector<const Graph *, 2> inner = node.subgraphs();
  if (const Function *callee = operators_.resolve(node).callee)
    inner.push_back(callee->body);
  for (const Graph *graph : inner)
    for (const Declaration *input : graph->inputs)
      values_.insert(input->value);
}

} // namespace onnxlint
