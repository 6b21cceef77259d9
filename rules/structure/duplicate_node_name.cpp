#include "core/analysis/names.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::duplicate_node_name {
namespace {

void check(RuleContext &context) {
  ArrayRef<const Node *> repeats = context.get<NameAnalysis>().duplicateNodes();
  if (repeats.empty())
    return;
  // A runtime may turn each Constant into an initializer before it looks at the names of nodes.
  DenseSet<std::pair<const Graph *, StringRef>> names;
  DenseSet<const Node *> clashing;
  forEachNode(context.model, [&](const Node &node) {
    if (!node.is("Constant") && !names.insert({node.graph, node.name}).second)
      clashing.insert(&node);
  });
  for (const Node *node : repeats) {
    Diagnostic &diagnostic = context.report(*node, "two nodes are named \"{0}\"", node->name)
                                 .fix(Safety::Safe, "rename the later node", [node](Rewriter &rewriter) {
                                   rewriter.rename(*node, rewriter.freshName(node->name));
                                 });
    if (!clashing.contains(node))
      context.rate(diagnostic, oddity::kConstantSharesNodeName);
  }
}

} // namespace

Rule rule() {
  return {
      .name = "duplicate-node-name",
      .fixes = Fixes::Always,
      .phase = FixPhase::Names,
      .summary = "Two nodes of one graph have the same name.",
      .doc = "The checker passes it, but ONNX Runtime refuses the model, unless all but one of the nodes are "
             "Constants. Nothing refers to a node by name, so renaming is safe.",
      .help = "give each added node a name of its own, or none",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::duplicate_node_name
