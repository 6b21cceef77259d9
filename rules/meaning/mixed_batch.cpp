#include "core/analysis/batch_flow.h"
#include "core/analysis/symbolic/dim_text.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::mixed_batch {
namespace {

/// A node that works along the batch of a matrix has just one other axis to mean.
void offerOtherAxis(const RuleContext &context, Diagnostic &diagnostic, const Node &node) {
  bool keepsShape = hasTrait(node, Trait::Squashes) || node.is("LpNormalization");
  const Fact &data = context.operandFact(node, 0);
  if (keepsShape && data.rank() == 2 && fromFront(node.intAttribute("axis", 1), 2) == 0)
    diagnostic.fix(Safety::Unsafe, "use axis 1",
                   [&node](Rewriter &rewriter) { rewriter.setAttribute(node, rewriter.intAttribute("axis", 1)); });
}

void check(RuleContext &context) {
  for (const auto &[node, batch, row, output] : context.get<BatchFlow>().crossings) {
    if (row)
      continue;
    Diagnostic &diagnostic = context.report(
        *node, "{0} works across the axis {1}, so from {1} = 2 on, each row of \"{2}\" depends on the others",
        *node->op, sizeOf(*batch), output->name);
    offerOtherAxis(context, diagnostic, *node);
  }
}

} // namespace

Rule rule() {
  return {
      .name = "mixed-batch",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "The result for one sample depends on the others in its batch.",
      .doc = R"md(
A sample gets another result alone than in a batch. An attention or recurrent layer was given batch-first data without `batch_first=True`, a
Softmax has `dim=0`, or `x / x.max()` lacks its `dim`. It is reported where floats are combined along the [batch axis](../values.md#the-batch-axis),
and the result reaches an output that has a row for each sample. The unsafe fix gives the Softmax of a matrix its other axis.
)md",
      .help = "pass batch_first=True, or name the axes that belong to one sample; if only one is fed at a time, make "
              "the batch static with --dim",
      .whyNoFix = "the file does not say which axes were meant",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::mixed_batch
