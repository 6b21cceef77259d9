#include "core/lint/harm_report.h"
#include "core/support/limits.h"
#include "passes/precision/stable_spellings.h"
#include "passes/precision/widening.h"
#include "passes/retyping/casts.h"

#include <cmath>

namespace onnxlint::rules::float16_overflow {
namespace {

void checkConstant(const Node &node, RuleContext &context) {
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

void checkComputed(RuleContext &context) {
  for (const Harm &harm : context.get<Trials>().harms) {
    const Loss &loss = harm.loss();
    bool overflows = loss.kind == Loss::Kind::Overflow;
    bool isOfConstant =
        overflows && loss.node->op->name.starts_with("Cast") && constantInEveryCall(context, loss.node->operand(0));
    if (loss.elem != ElemType::Float16 || (!overflows && loss.kind != Loss::Kind::Underflow) || isOfConstant)
      continue;
    Diagnostic &diagnostic =
        reportHarm(context, harm)
            .help("compute this part in float, as in x.float().pow(2).mean(), and convert its result");
    if (!offerStableSpelling(context, diagnostic, *loss.node))
      offerWidening(context, diagnostic, harm);
  }
}

} // namespace

Rule rule() {
  return {
      .name = "float16-overflow",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "A number is too large or too small for float16.",
      .doc = R"md(
The model is right in float, and in float16 gives NaN, infinity or zeros. float16 ends at 65,504, which the square of 256
and Exp of 11.1 pass, and rounds anything below 3e-08 to 0. ONNX Runtime's CPU provider often computes float16 in float, and so
hides what a GPU will do.

A constant that overflows, such as a mask's -1e9, is always reported, and the unsafe fix clamps it. A computed number is
reported if it spoils a result for one of the [inputs that are tried](../values.md#the-inputs-that-are-tried), so state what you
feed with `--range`. The unsafe fix keeps the smallest region in float, as `x.float().pow(2).mean(-1).sqrt().half()` does in the source.
)md",
      .help = "use torch.finfo(torch.float16).min for masks in a model that will run in float16",
      .whyNoFix = "the constant is a large weight, which should stay in float",
      .onModel = checkComputed,
      .operators = "Cast CastLike",
      .onNode = checkConstant,
  };
}

} // namespace onnxlint::rules::float16_overflow
