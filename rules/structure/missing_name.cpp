#include "core/analysis/liveness.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::missing_name {
namespace {

void check(const Graph &graph, RuleContext &context) {
  if (graph.name.empty() && (graph.owner || graph.isMain()))
    (graph.owner ? context.report(*graph.owner, "a subgraph has no name")
                 : context.rate(context.report(graph, "the graph has no name"), oddity::kUnnamedGraph))
        .fix(Safety::Safe, "name the graph", [&graph](Rewriter &rewriter) {
          rewriter.rename(graph, graph.owner ? rewriter.freshName("subgraph") : "main_graph");
        });
  // While a name is undefined, a nameless input or initializer may be what it means; undefined-value says so.
  bool mayBeMeant = context.get<Liveness>().readsUndefined(*graph.function);
  // Nothing can read a value that has no name.
  for (const Value *value : graph.initializers)
    if (value->name.empty() && !mayBeMeant)
      context.report(*value, "an initializer has no name")
          .fix(Safety::Safe, "remove the initializer", [value](Rewriter &rewriter) { rewriter.undefine(*value); });
  for (const Declaration *entry :
       llvm::concat<const Declaration *const>(graph.inputs, graph.outputs, graph.annotations)) {
    if (!entry->value->name.empty() || (mayBeMeant && entry->role == Declaration::Role::Input))
      continue;
    Diagnostic &diagnostic =
        context.report(*entry, "{0} has no name",
                       std::array{"an input", "an output", "a value_info entry"}[static_cast<size_t>(entry->role)]);
    if (entry->role == Declaration::Role::Annotation)
      diagnostic.fix(Safety::Safe, "remove the entry", [entry](Rewriter &rewriter) { rewriter.remove(*entry); });
    else if (entry->role == Declaration::Role::Input)
      diagnostic.fix(safeIf(!graph.isMain()), "name the input",
                     [entry](Rewriter &rewriter) { rewriter.rename(*entry->value, rewriter.freshName("input")); });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "missing-name",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Names,
      .summary = "A graph, input, output or initializer has no name.",
      .doc = "The specification requires these names. Naming a graph is safe; naming a model's input changes what "
             "callers feed.",
      .help = "pass a name to onnx.helper.make_graph, make_tensor and make_tensor_value_info",
      .whyNoFix = "the file does not say which value the output is",
      .onGraph = check,
  };
}

} // namespace onnxlint::rules::missing_name
