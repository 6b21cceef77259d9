#include "core/lint/fault_report.h"
#include "core/lint/rule.h"
#include "passes/workarounds/other_forms.h"

namespace onnxlint::rules::runtime_restriction {
namespace {

void check(const Fault &fault, RuleContext &context) {
  Diagnostic *diagnostic = describeFault(fault, context);
  if (!diagnostic)
    return;
  const Node &node = *fault.node;
  diagnostic->severity(Severity::Warning);
  for (const Target &target : context.settings.targets.all())
    if (llvm::any_of(target.restrictionsOn(*node.op), [&](Restriction own) { return own.check == fault.restriction; }))
      fault.mayNotHappen ? diagnostic->concerns(target) : context.block(*diagnostic, target);
  offerOtherForm(context, *diagnostic, fault);
}

} // namespace

Rule rule() {
  return {
      .name = "runtime-restriction",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Shapes,
      .summary = "A node is valid, but a target's kernel refuses it.",
      .doc = R"md(
Examples in ONNX Runtime are a dilated Conv with SAME padding, a float16 scatter with a reduction, a reflect Pad as wide
as its axis, and an LSTM with `layout = 1` or `clip = 0`. Each was tried in every release, since releases differ.

Safe fixes write an exact form that the target takes: explicit pads, a Pad before the pool, transposes, or the same node
in float. Dropping a `clip` of 0, or restoring the channel count of a Resize, is a guess.
)md",
      .help = "change the node in the source model",
      .whyNoFix = "the runtime has no other way to compute it",
      .faults = {Fault::Kind::RuntimeRestriction},
      .onFault = check,
  };
}

} // namespace onnxlint::rules::runtime_restriction
