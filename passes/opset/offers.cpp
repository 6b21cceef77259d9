#include "passes/opset/offers.h"
#include "passes/opset/conversion.h"
#include "passes/opset/imports.h"

namespace onnxlint {

bool offerConversion(RuleContext &context, Diagnostic &diagnostic, int64_t version) {
  if (version > context.settings.targets.highestOpset()) {
    diagnostic.noFix(str("the target takes no opset above {0}", context.settings.targets.highestOpset()));
    return false;
  }
  const opset::ModelPlan &plan = context.get<opset::Conversions>().toOpset(version);
  if (!plan.isPossible()) {
    const auto &[node, reason] = plan.obstacles.front();
    diagnostic.noFix(
        str("{0} cannot be converted to opset {1}: {2}", node ? describe(*node) : "the model", version, reason));
    return false;
  }
  diagnostic.inPhase(FixPhase::Opset)
      .fixModel({&plan}, Safety::Safe, str("convert the model to opset {0}", version),
                [&plan](Rewriter &rewriter) { plan.apply(rewriter); });
  return true;
}

bool offerNodeConversion(RuleContext &context, Diagnostic &diagnostic, const Node &node, int64_t from, Safety safety) {
  int64_t to = context.operators.resolve(node).opset;
  opset::NodePlan plan = context.get<opset::Conversions>().planNode(node, from, to);
  if (!plan.edit) {
    diagnostic.noFix(
        str("it has no exact form at opset {0}{1}{2}", to, plan.refusal.empty() ? "" : ": ", plan.refusal));
    return false;
  }
  diagnostic.fix(safety, str("rewrite the node for opset {0}", to), std::move(plan.edit));
  return true;
}

void offerImport(const RuleContext &context, Diagnostic &diagnostic, const Function &function, StringRef domain,
                 int64_t version) {
  const auto &fits = context.get<OpsetFits>();
  if (int highest = context.settings.targets.highestOpset(domain); version > highest)
    diagnostic.noFix(str("the target takes no version of {0} above {1}", domain, highest));
  else if (const bool &fit = fits.of(function, domain, version))
    diagnostic.inPhase(FixPhase::Opset)
        .fixModel({&fit}, Safety::Safe, str("import {0} at version {1}", domain, version),
                  [&function, domain, version](Rewriter &rewriter) { rewriter.setOpset(function, domain, version); });
}

} // namespace onnxlint
