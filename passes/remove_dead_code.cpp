#include "passes/remove_dead_code.h"

#include "core/support/text.h"
#include "passes/passes.h"

namespace onnxlint::passes {
namespace {

void forEachLiveGraph(const Model &model, const Liveness &liveness, function_ref<void(const Graph &)> visit) {
  forEachGraph(model, [&](const Graph &graph) {
    if (liveness.isReliable(*graph.function) && (!graph.owner || liveness.isLive(*graph.owner)))
      visit(graph);
  });
}

void removeIfUnusedInitializer(Rewriter &rewriter, const Value &value) {
  if (value.kind == Value::Kind::Initializer && !value.isUsed())
    rewriter.undefine(value);
}

} // namespace

void removeDeadNodes(Rewriter &rewriter, const Liveness &liveness) {
  std::vector<const Value *> read;
  forEachLiveGraph(rewriter.model(), liveness, [&](const Graph &graph) {
    for (const Node &node : llvm::make_early_inc_range(graph.nodes))
      if (!liveness.isLive(node)) {
        forEachRead(node, [&](const Value &value) { read.push_back(&value); });
        rewriter.erase(node);
      }
  });
  for (const Value *value : read)
    removeIfUnusedInitializer(rewriter, *value);
}

void removeUnused(Rewriter &rewriter, AnalysisManager &analyses) {
  const Model &model = rewriter.model();
  rewriter.commit();
  Liveness liveness(analyses);
  removeDeadNodes(rewriter, liveness);
  forEachLiveGraph(model, liveness, [&](const Graph &graph) {
    for (const Value *value : graph.initializers)
      removeIfUnusedInitializer(rewriter, *value);
  });
  if (!model.localFunctions().empty() && !model.hasTrainingInfo) {
    Liveness calls(analyses);
    for (const Function *function : model.localFunctions())
      if (!calls.isCalled(*function))
        rewriter.removeFunction(*function);
  }
  rewriter.commit();
}

Error checkUsesAreKnown(AnalysisManager &analyses) {
  const Model &model = analyses.model();
  const auto &liveness = analyses.get<Liveness>();
  if (liveness.isReliable(model.main()))
    return Error::success();
  if (model.hasTrainingInfo)
    return failure("its training graphs refer to values by name");
  std::string problem =
      model.graph().outputs.empty() ? "it has no outputs" : "its quantization annotations refer to values by name";
  auto see = [&](const Value &value) {
    if (value.kind == Value::Kind::Undefined && liveness.isLive(value))
      problem = str("nothing computes or feeds \"{0}\"", value.name);
  };
  for (const Declaration *output : model.graph().outputs)
    see(*output->value);
  for (const Node &node : model.graph().nodes)
    forEachRead(node, see);
  return failure(problem);
}

Pass removeDeadCode() {
  return {"remove-dead-code", "Remove the nodes, initializers and functions that no output depends on",
          [](Rewriter &rewriter, AnalysisManager &analyses) -> Expected<PreservedAnalyses> {
            removeUnused(rewriter, analyses);
            return PreservedAnalyses::none();
          }};
}

} // namespace onnxlint::passes
