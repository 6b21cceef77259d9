#include "passes/simplify/steps.h"

#include "core/analysis/names.h"
#include "core/analysis/order.h"
#include "core/analysis/weight_scan.h"
#include "core/support/text.h"
#include "passes/passes.h"
#include "passes/remove_dead_code.h"

namespace onnxlint::simplify {

std::vector<const Node *> Round::nodes() const {
  std::vector<const Node *> all;
  forEachNode(rewriter.model().graph(), [&](const Node &node) { all.push_back(&node); });
  return all;
}

void Round::replaceByConstants(const Node &node, ArrayRef<const Tensor *> tensors) const {
  SmallVector<const Value *, 1> results(node.results);
  rewriter.setResults(node, {});
  for (auto [result, tensor] : llvm::zip_equal(results, tensors)) {
    assert(tensor || !result || !result->isUsed());
    if (!tensor)
      continue;
    const Node &constant = rewriter.insert(*node.graph, &node, rewriter.op("Constant"), {});
    rewriter.setResults(constant, result);
    rewriter.setAttributes(constant, rewriter.tensorAttribute("value", tensor));
    rewriter.dropAnnotations(*result);
  }
  rewriter.erase(node);
}

void Round::bypass(const Node &node, const Value &value) const {
  const Value &result = *node.result();
  rewriter.replaceUses(result, value);
  // An output keeps its name, so the producer of the value takes that on.
  if (result.isOutput() && value.producer && value.graph == node.graph && !value.isOutput()) {
    rewriter.erase(node);
    rewriter.defineBy(result, value);
  }
}

namespace {

/// A model that is not sorted, or has a name twice, takes a round to mend that first.
Expected<PreservedAnalyses> runSteps(ArrayRef<Step> steps, Rewriter &rewriter, AnalysisManager &analyses) {
  const Model &model = rewriter.model();
  if (analyses.get<NameAnalysis>().hasClashes(model.main()))
    return passes::uniqueNames().run(rewriter, analyses);
  if (!analyses.get<OrderAnalysis>().disorders().empty())
    return passes::sort().run(rewriter, analyses);
  if (Error error = passes::checkUsesAreKnown(analyses))
    return failure("the model cannot be simplified: " + toString(std::move(error)));
  const auto &known = analyses.get<KnownValues>();
  if (!known.exceededLimit().empty())
    return failure("the model cannot be simplified: " + known.exceededLimit());

  passes::removeUnused(rewriter, analyses);
  for (Step step : steps) {
    uint64_t edits = rewriter.editCount();
    if (Error error = step({rewriter, analyses, known}))
      return error;
    if (rewriter.editCount() != edits)
      passes::removeUnused(rewriter, analyses);
  }
  // A branch that is decided has gone by the last round.
  if (const Fault *fault = rewriter.changed() ? nullptr : known.dormantFault())
    return failure(str("the model cannot be simplified: the subgraph \"{0}\" fails if it runs, and would then stop the "
                       "model from loading: {1}",
                       fault->node->graph->name, fault->message));
  return PreservedAnalyses::none().preserve<WeightScan>();
}

} // namespace

Pass passOf(StringRef name, StringRef summary, std::vector<Step> steps) {
  return {name, summary, std::bind_front(runSteps, std::move(steps)), true};
}

} // namespace onnxlint::simplify
