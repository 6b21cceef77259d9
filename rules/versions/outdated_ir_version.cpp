#include "core/lint/rule.h"
#include "core/ops/schema_table.h"
#include "passes/opset/conversion.h"

namespace onnxlint::rules::outdated_ir_version {
namespace {

void check(RuleContext &context) {
  int64_t opset = context.model.main().opset().value_or(0), version = context.model.irVersion.value_or(0);
  int wanted = schemas::irVersionFor(opset);
  if (version < 3 || version >= wanted || opset > schemas::newestOpset())
    return;
  Diagnostic &diagnostic =
      context.report({}, "IR version {0} is older than opset {1}, which came with version {2}", version, opset, wanted);
  if (wanted <= context.settings.targets.highestIrVersion())
    diagnostic.fixModel({}, safeIf(version > 3), str("set the IR version to {0}", wanted),
                        [wanted](Rewriter &rewriter) { opset::raiseIrVersion(rewriter, wanted); });
}

} // namespace

Rule rule() {
  return {
      .name = "outdated-ir-version",
      .severity = Severity::Info,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Tidiness,
      .summary = "The IR version is older than the opset.",
      .doc = "Exporters do this and runtimes accept it. Raising it from 3 is unsafe, since that takes the weights out "
             "of the inputs.",
      .whyNoFix = "the runtime does not take the newer IR version",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::outdated_ir_version
