#include "core/analysis/feed.h"
#include "core/analysis/liveness.h"
#include "core/analysis/names.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::unused_input {
namespace {

void check(RuleContext &context) {
  const auto &liveness = context.get<Liveness>();
  const Function &main = context.model.main();
  for (const Declaration *input : main.body->inputs) {
    const Value &value = *input->value;
    if (liveness.isLive(value) || value.initializer || !liveness.isReliable(main) ||
        context.get<NameAnalysis>().hasClashes(main))
      continue;
    // The rule missing-required-input has it.
    if (value.name.empty() || context.get<FeedMatch>().isMissing(*input))
      continue;
    Diagnostic &diagnostic =
        context.report(*input, "the input \"{0}\" must be fed, but no output depends on it", value.name);
    if (context.get<FeedMatch>().isFed(*input))
      diagnostic.noFix("the stated feed has it, and would be refused without it");
    else if (!value.isUsed())
      diagnostic.fix(Safety::Unsafe, "remove the input", [input](Rewriter &rewriter) { rewriter.remove(*input); });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "unused-input",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Interface,
      .summary = "No output depends on a required input.",
      .doc = R"md(
Either the input is left over, or tracing turned it into a constant and the model now ignores it. Removing it is unsafe,
since a runtime then refuses a feed that still has it.
)md",
      .help =
          "leave it out of the export or, if it should matter, keep it a tensor: .item() and Python branches freeze it",
      .whyNoFix = "dead nodes read it, and must go first",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::unused_input
