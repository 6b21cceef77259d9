#include "core/lint/rule.h"
#include "passes/traced_sizes/frozen_sizes.h"

#include <cmath>

namespace onnxlint::rules::frozen_divisor {
namespace {

void check(const Node &node, RuleContext &context) {
  const Node *sum = node.is("Div") && node.operand(0) ? node.operand(0)->producer : nullptr;
  Shape summed = sum ? traced::summedSizes(*sum, context.instance()) : Shape();
  Dim count = product(summed);
  if (!count.isSymbolic() || !dependsOnInputsAlone(count) || !isFloat(context.operandFact(node, 0).elem()))
    return;
  std::optional<double> divisor = context.operandFact(node, 1).scalar();
  if (!divisor || *divisor < 2 || std::floor(*divisor) != *divisor)
    return;
  // A running sum, or a sum over several axes, is often scaled on purpose: only the traced length gives it away.
  bool isMean = sum->is("ReduceSum") && summed.size() == 1 && !traced::isUsualDivisor(*divisor);
  const auto &frozen = context.get<traced::FrozenSizes>();
  bool isTracedLength = frozen.readingOf(node.operands[1]) != nullptr;
  if (!isMean && !isTracedLength)
    return;
  Diagnostic &diagnostic = context.report(
      node.operands[1], "a sum over the dynamic axis {0} is divided by the constant {1}", count, number(*divisor));
  if (isTracedLength && frozen.frees(count))
    diagnostic.fixModel({&frozen}, Safety::Unsafe, frozen.describeRewrite(),
                        [&frozen](Rewriter &rewriter) { frozen.free(rewriter); });
  else if (const traced::Doubt *doubt = frozen.doubtAbout(count))
    diagnostic.noFix(doubt->text());
}

} // namespace

Rule rule() {
  return {
      .name = "frozen-divisor",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Shapes,
      .summary = "A mean over a dynamic axis divides by a constant.",
      .doc = R"md(
`x.sum(1) / len(x[0])` is traced with the example's length. The model runs at every size, and is wrong at all but one.
A running sum, or a division by a usual factor such as 2 or 100, is reported only if the file shows that the divisor was
the traced length. The fix is that of `frozen-axis`,
which frees the whole axis. It is unsafe, since the constant may be a deliberate scale.
)md",
      .help = "use x.mean(dim), or divide by x.shape[dim]",
      .whyNoFix = "the constant is not the traced length, or the node is in a subgraph or function",
      .operators = "Div",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::frozen_divisor
