#include "core/analysis/names.h"
#include "core/analysis/order.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::unsorted_nodes {
namespace {

void check(RuleContext &context) {
  auto sortable = std::make_shared<std::vector<const OrderAnalysis::Disorder *>>();
  for (const OrderAnalysis::Disorder &disorder : context.get<OrderAnalysis>().disorders()) {
    if (!disorder.cycles.empty())
      continue;
    Diagnostic &diagnostic = context.report(*disorder.reader, "\"{0}\" is read before {1} produces it",
                                            disorder.value->name, describe(*disorder.value->producer));
    // A runtime sorts only the main graph, and leaves the others to ONNX's checker.
    if (disorder.graph->isMain())
      context.rate(diagnostic, oddity::kUnsortedNodes);
    if (context.get<NameAnalysis>().hasClashes(*disorder.graph->function))
      continue;
    sortable->push_back(&disorder);
    diagnostic.fixModel({}, Safety::Safe, "sort the nodes", [sortable](Rewriter &rewriter) {
      for (const OrderAnalysis::Disorder *entry : *sortable)
        rewriter.reorder(*entry->graph, entry->sorted);
    });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "unsorted-nodes",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Structure,
      .summary = "A node comes before one that it depends on.",
      .doc = R"md(
The specification requires topological order, counting what a subgraph reads from outside. ONNX Runtime sorts the
main graph for itself, so there it is a warning, but the checker and most converters refuse the model. Sorting is safe.
)md",
      .help = "insert a new node before its readers, instead of appending it",
      .whyNoFix = "a name is defined twice, so the order decides what it means",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::unsorted_nodes
