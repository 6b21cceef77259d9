#include "core/lint/rule.h"
#include "core/ops/schema_table.h"
#include "passes/opset/imports.h"

namespace onnxlint::rules::unsupported_ir_version {
namespace {

void checkTarget(RuleContext &context, const Target &target) {
  int64_t version = context.model.irVersion.value_or(0);
  std::optional<int> limit = target.highestIrVersion();
  if (!limit || version <= limit || version > schemas::kNewestIrVersion)
    return;
  Diagnostic &diagnostic = context.block(
      context.report({}, "the model has IR version {0}, but {1} takes at most {2}", version, target.title(), *limit),
      target);
  int highest = context.settings.targets.highestIrVersion();
  auto [required, feature] = requiredIrVersion(context.model);
  int lowered =
      std::min(highest, std::max({required, 4, schemas::irVersionFor(context.model.main().opset().value_or(0))}));
  if (required > highest)
    diagnostic.noFix(str("the model uses {0}, which needs IR version {1}", feature, required));
  else
    diagnostic.fix(Safety::Safe, str("set the IR version to {0}", lowered),
                   [lowered](Rewriter &rewriter) { rewriter.setIrVersion(lowered); });
}

void check(RuleContext &context) {
  for (const Target &target : context.settings.targets.all())
    if (!target.description().reportsItself)
      checkTarget(context, target);
}

} // namespace

Rule rule() {
  return {
      .name = "unsupported-ir-version",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Target,
      .summary = "The IR version is newer than a target takes.",
      .doc = "`onnx.helper.make_model` stamps the newest version, whatever the model uses. Lowering it is safe if no "
             "newer feature is used.",
      .help = "set model.ir_version before saving, or upgrade the runtime",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::unsupported_ir_version
