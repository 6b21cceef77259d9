#include "core/analysis/ranges/input_trace.h"
#include "core/lint/harm_report.h"
#include "passes/precision/stable_spellings.h"

namespace onnxlint::rules::non_finite_result {
namespace {

const Value *isNonZero(Builder &builder, const Value *value) { return builder.cast(value, ElemType::Bool); }

/// Where both are 0, divides by 1. No other quotient changes, as it would with an epsilon.
void guardDivision(Rewriter &rewriter, const Node &node, ElemType elem) {
  wrapOperand(rewriter, node, 1, [&](Builder &builder, const Value *divisor) {
    const Value *either = builder.op("Or", {isNonZero(builder, node.operand(0)), isNonZero(builder, divisor)});
    return builder.op("Add", {divisor, builder.cast(builder.op("Not", either), elem)});
  });
}

void letZeroWin(Rewriter &rewriter, const Node &node, size_t zero, ElemType elem) {
  wrapOperand(rewriter, node, 1 - zero, [&](Builder &builder, const Value *factor) {
    return builder.op("Where", {isNonZero(builder, node.operand(zero)), factor, builder.scalar(elem, 0)});
  });
}

/// In float16 the infinity is a filler that overflowed, with which the row had equal weights. In float it was meant,
/// and PyTorch's attention gives such a row zeros.
void offerEmptyRow(Diagnostic &diagnostic, const Node &node, ElemType elem) {
  if (elem == ElemType::Float16)
    diagnostic.fix(Safety::Unsafe, "raise minus infinity to the lowest float16", [&node, elem](Rewriter &rewriter) {
      wrapOperand(rewriter, node, 0, [&](Builder &builder, const Value *scores) {
        return builder.op("Max", {scores, builder.scalar(elem, -largestFinite(elem))});
      });
    });
  else if (node.is("Softmax"))
    diagnostic.fix(Safety::Unsafe, "give such a row zeros", [&node, elem](Rewriter &rewriter) {
      wrapResult(rewriter, node, 0, [&](Builder &builder, const Value *weights) {
        return builder.op("Where", {builder.op("IsNaN", weights), builder.scalar(elem, 0), weights});
      });
    });
}

void offerGuard(RuleContext &context, Diagnostic &diagnostic, const Loss &loss) {
  constexpr int64_t kFirstOpsetWithWhere = 9;
  const Node &node = *loss.node;
  ElemType elem = loss.elem;
  if (!node.function().isMain) {
    diagnostic.noFix("the node is in a function; inline it with --passes=inline-functions");
  } else if (offerStableSpelling(context, diagnostic, node) || loss.isOfType()) {
    diagnostic.help("use the framework's softmax, softplus or logsumexp, or scale the numbers down first");
  } else if (node.is("Div") && loss.operands[0] == 0) {
    diagnostic.fix(Safety::Unsafe, "give 0 for 0 / 0",
                   [&node, elem](Rewriter &rewriter) { guardDivision(rewriter, node, elem); });
  } else if (node.function().opset() < kFirstOpsetWithWhere) {
    return;
  } else if (loss.kind == Loss::Kind::ZeroTimesNonFinite) {
    diagnostic.help("select with torch.where or masked_fill; multiplying by a mask does not remove NaN or infinity")
        .fix(Safety::Unsafe, "give 0 wherever the factor is 0",
             [&node, elem, zero = loss.zeroOperand](Rewriter &rewriter) { letZeroWin(rewriter, node, zero, elem); });
  } else if (hasTrait(node, Trait::Squashes) && loss.operands[0] == -HUGE_VAL) {
    offerEmptyRow(diagnostic.help("fill a mask with torch.finfo(dtype).min in place of minus infinity"), node, elem);
  }
}

/// A node that adds 0 to the divisor or keeps it above 0, or to what the divisor is the root of.
const Node *findVanishedGuard(const RuleContext &context, const Node &node) {
  const Value *value = beforeLayoutChanges(node.operand(node.is("Div") ? 1 : 0));
  if (value && value->producer && value->producer->is("Sqrt"))
    value = value->producer->operand(0);
  const Node *guard = value ? value->producer : nullptr;
  return guard && isVanishedGuard(*guard, context.instance()) ? guard : nullptr;
}

void check(RuleContext &context) {
  for (const Harm &harm : context.get<Trials>().harms) {
    const Loss &loss = harm.loss();
    bool leavesWideFloat =
        (loss.kind == Loss::Kind::Overflow || loss.kind == Loss::Kind::Underflow) && loss.elem != ElemType::Float16;
    if (loss.isOfType() && !leavesWideFloat)
      continue;
    Diagnostic &diagnostic = reportHarm(context, harm);
    if (const Node *guard = loss.node->function().isMain ? findVanishedGuard(context, *loss.node) : nullptr)
      diagnostic.note(str("the guard in {0} is 0, as any number below 3e-08 is in float16", describe(*guard)));
    offerGuard(context, diagnostic, loss);
  }
}

} // namespace

Rule rule() {
  return {
      .name = "non-finite-result",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "An ordinary input, such as zeros or a fully masked row, gives NaN or infinity.",
      .doc = R"md(
The model passes its tests, and then gives NaN for silence, a black image or a row of padding. The finding names such an
[input](../values.md#the-inputs-that-are-tried), and is made only if the NaN or infinity reaches an output. An input that is
itself a divisor, or the operand of Log or Sqrt, is tried only in the range that `--range` states.

| In the source | Write instead | The unsafe fix |
|---|---|---|
| `x / x.norm()`, `total / mask.sum()`, `atan(y / x)` | `x / x.norm().clamp(min=1e-4)` | gives 0 for 0 / 0 |
| `mask * x`, where `x` is NaN or infinite; `p * p.log()` | `torch.where(mask, x, 0)`, `torch.xlogy(p, p)` | gives 0 where the factor is 0 |
| `scores.masked_fill(mask, -inf).softmax(-1)` | `torch.finfo(scores.dtype).min` | gives the row zeros; in float16, equal weights |
| `x.exp() / x.exp().sum()`, `log(1 + exp(x))`, `softmax(x).log()` | `softmax`, `softplus`, `log_softmax` | uses a stable spelling |
| `power.log()` | `power.clamp(min=1e-10).log()` | none |
)md",
      .help = "keep the operand away from where the operator is undefined, as in x.clamp(min=1e-4)",
      .whyNoFix = "the file does not say what the result should be there",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::non_finite_result
