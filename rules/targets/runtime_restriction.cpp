#include "core/lint/fault_report.h"
#include "core/lint/rule.h"
#include "passes/workarounds/equivalents.h"

namespace onnxlint::rules::runtime_restriction {
namespace {

void check(const Fault &fault, RuleContext &context) {
  Diagnostic *diagnostic = describeFault(fault, context);
  if (!diagnostic)
    return;
  const Node &node = *fault.node;
  diagnostic->severity(Severity::Warning);
  for (const Target &target : context.settings.targets.all())
    if (target.restrictionOn(*node.op) == fault.restriction)
      fault.mayNotHappen ? diagnostic->concerns(target) : context.block(*diagnostic, target);
  if (fault.attribute == "layout")
    diagnostic->fix(Safety::Safe, "transpose around it",
                    [&node](Rewriter &rewriter) { putSequenceFirst(rewriter, node); });
}

} // namespace

Rule rule() {
  return {
      .name = "runtime-restriction",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Shapes,
      .summary = "A node is valid, but a target's kernel refuses it.",
      .doc = R"md(
Examples in ONNX Runtime are a pool whose padding is as wide as its kernel, an LSTM without `hidden_size` or with `layout = 1`, and a
linear Resize of the channel axis. Filling in what the weights show and transposing are safe; restoring the channel
count is a guess.
)md",
      .help = "change the node in the source model",
      .whyNoFix = "the runtime has no other way to compute it",
      .faults = {Fault::Kind::RuntimeRestriction},
      .onFault = check,
  };
}

} // namespace onnxlint::rules::runtime_restriction
