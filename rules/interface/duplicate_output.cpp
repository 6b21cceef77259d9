#include "core/lint/rule.h"

namespace onnxlint::rules::duplicate_output {
namespace {

void check(RuleContext &context) {
  DenseSet<const Value *> seen;
  for (const Declaration *output : context.model.graph().outputs)
    if (!seen.insert(output->value).second)
      context.report(*output, "\"{0}\" is listed twice among the outputs", output->value->name)
          .fix(Safety::Unsafe, "remove the repeat", [output](Rewriter &rewriter) { rewriter.remove(*output); });
}

} // namespace

Rule rule() {
  return {
      .name = "duplicate-output",
      .severity = Severity::Warning,
      .fixes = Fixes::Always,
      .phase = FixPhase::Interface,
      .summary = "The model lists one output twice.",
      .doc = "Often another value was meant. Removing the repeat is unsafe, since it moves the outputs after it.",
      .help = "give each output its own name in {outputs}",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::duplicate_output
