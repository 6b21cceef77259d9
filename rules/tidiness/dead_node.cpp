#include "core/analysis/names.h"
#include "core/lint/rule.h"
#include "passes/remove_dead_code.h"

namespace onnxlint::rules::dead_node {
namespace {

/// Whether the model is faulty in dead nodes only, so that removing them is the repair.
class DeadFaults {
public:
  static constexpr StringRef kName = "dead-faults";
  explicit DeadFaults(AnalysisManager &analyses) {
    using enum Resolution::Status;
    const auto &liveness = analyses.get<Liveness>();
    const auto &operators = analyses.get<OperatorAnalysis>();
    auto blame = [&](const Node &node) { (liveness.isLive(node) ? inLive_ : inDead_) = true; };
    for (const Instance &instance : analyses.get<ShapeAnalysis>().instances())
      for (const Fault &fault : instance.faults)
        blame(*fault.node);
    auto isUndefined = [](const Use &use) { return use.value && use.value->kind == Value::Kind::Undefined; };
    forEachNode(analyses.model(), [&](const Node &node) {
      if (llvm::is_contained({Unknown, Deprecated, TooNew}, operators.resolve(node).status) ||
          llvm::any_of(node.operands, isUndefined))
        blame(node);
    });
  }
  bool areAll() const { return inDead_ && !inLive_; }

private:
  bool inDead_ = false, inLive_ = false;
};

void check(const Graph &graph, RuleContext &context) {
  const auto &liveness = context.get<Liveness>();
  if (!liveness.isReliable(*graph.function) || (graph.owner && !liveness.isLive(*graph.owner)) ||
      context.get<NameAnalysis>().hasClashes(*graph.function))
    return;
  auto hasClashes = [&](const Function *function) { return context.get<NameAnalysis>().hasClashes(*function); };
  // The last node of a dead chain stands for all of it.
  for (const Node &node : graph.nodes) {
    if (liveness.isLive(node) ||
        llvm::any_of(node.results, [](const Value *result) { return result && result->isUsed(); }))
      continue;
    Diagnostic &diagnostic = context.report(node, "no output depends on this {0}", *node.op)
                                 .fixModel({}, Safety::Safe, "remove the dead nodes", [&liveness](Rewriter &rewriter) {
                                   passes::removeDeadNodes(rewriter, liveness);
                                 });
    if (context.get<DeadFaults>().areAll() && llvm::none_of(context.model.functions, hasClashes))
      diagnostic.inPhase(FixPhase::Annotations);
  }
}

} // namespace

Rule rule() {
  return {
      .name = "dead-node",
      .severity = Severity::Info,
      .fixes = Fixes::Always,
      .phase = FixPhase::Tidiness,
      .summary = "No output depends on a node.",
      .doc = "A runtime still has to load it. Removing it is safe. While other nodes have errors it stays, since a "
             "repair may need it.",
      .onGraph = check,
  };
}

} // namespace onnxlint::rules::dead_node
