#include "core/lint/rule.h"
#include "core/support/limits.h"
#include "passes/retyping/casts.h"

#include <cmath>

namespace onnxlint::rules::float16_overflow {
namespace {

void check(const Node &node, RuleContext &context) {
  const Fact &source = context.operandFact(node, 0);
  if (!source.constant || context.fact(node.result()).elem() != ElemType::Float16 || source.elem() == ElemType::Float16)
    return;
  auto overflows = [](double value) {
    return std::isfinite(value) && clampToFloat16(value) != value && std::isinf(roundTo(ElemType::Float16, value));
  };
  std::optional<Fact::Element> culprit = source.findNumber(overflows);
  if (!culprit)
    return;
  Diagnostic &diagnostic =
      context.report(node.operands[0], "the constant {0} becomes infinite in float16", number(culprit->value));
  if (!constantInEveryCall(context, node.operand(0)))
    diagnostic.noFix("the function's calls pass different constants");
  else if (std::optional<SmallVector<double>> values = source.numbers(limits::kInspectedElements))
    diagnostic.fix(Safety::Unsafe, "clamp the constant to the range of float16",
                   [&node, values, dims = source.constant->dims](Rewriter &rewriter) {
                     auto clamped = llvm::to_vector(llvm::map_range(*values, clampToFloat16));
                     replaceNode(rewriter, node,
                                 [&](Builder &builder) { return builder.numbers(ElemType::Float16, dims, clamped); });
                   });
}

} // namespace

Rule rule() {
  return {
      .name = "float16-overflow",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "A finite constant is cast to float16, where it overflows.",
      .doc = "A mask value such as -1e9 becomes minus infinity, and zero times that is NaN. Clamping changes the "
             "number, so it is unsafe.",
      .help = "use torch.finfo(torch.float16).min for masks in a model that will run in float16",
      .whyNoFix = "the constant is a large weight, which should stay in float",
      .operators = "Cast CastLike",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::float16_overflow
