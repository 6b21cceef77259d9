#include "core/lint/rule.h"
#include "passes/declarations.h"

namespace onnxlint::rules::outer_value_returned {
namespace {

void check(const Graph &graph, RuleContext &context) {
  for (const Declaration *output : graph.outputs) {
    const Value &value = *output->value;
    bool isParameter = !graph.owner && !graph.isMain() && value.kind == Value::Kind::Input;
    if (!isParameter && (value.graph == &graph || value.kind == Value::Kind::Undefined))
      continue;
    context
        .report(*output,
                isParameter ? "the function \"{0}\" returns its parameter \"{1}\" directly"
                            : "the subgraph \"{0}\" returns the outer value \"{1}\" directly",
                graph.name, value.name)
        .fix(Safety::Safe, "pass it through an Identity",
             [output](Rewriter &rewriter) { returnThroughIdentity(rewriter, *output); });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "outer-value-returned",
      .fixes = Fixes::Always,
      .phase = FixPhase::Structure,
      .summary = "A subgraph or function returns a value from outside with no node in between.",
      .doc = "ONNX Runtime refuses the model. Optimisers cause it by removing the Identity that an exporter put there. "
             "Putting it back is safe.",
      .help = "keep the Identity nodes that feed a subgraph's outputs",
      .onGraph = check,
  };
}

} // namespace onnxlint::rules::outer_value_returned
