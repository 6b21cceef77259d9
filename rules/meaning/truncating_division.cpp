#include "core/analysis/ranges/bounds.h"
#include "core/analysis/ranges/input_trace.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::truncating_division {
namespace {

bool negates(const RuleContext &context, const Node *node) {
  auto holds = [&](size_t operand, double wanted) { return context.operandFact(*node, operand).scalar() == wanted; };
  return node &&
         (node->is("Neg") || (node->is("Mul") && (holds(0, -1) || holds(1, -1))) || (node->is("Sub") && holds(0, 0)));
}

/// The node that reads the quotient after any Casts, and the last of those values.
std::pair<const Node *, const Value *> readerOf(const Node &division) {
  constexpr int kMostCasts = 4;
  const Value *value = division.result();
  for (int step = 0; step < kMostCasts && value && value->soleUser() && value->soleUser()->is("Cast"); ++step)
    value = value->soleUser()->result();
  return {value ? value->soleUser() : nullptr, value};
}

/// Mod takes the divisor's sign, so what is left divides exactly, and towards minus infinity.
const Value *roundedDown(Builder &builder, const Value *dividend, const Value *divisor) {
  return builder.op("Sub", {dividend, builder.op("Mod", {dividend, divisor})});
}

bool isRoundedDown(const Value &dividend) {
  const Node *difference = dividend.producer;
  const Value *rest = difference && difference->is("Sub") ? difference->operand(1) : nullptr;
  return rest && rest->producer && rest->producer->is("Mod");
}

/// For `(n + d - 1) / d`, which has been rounded up, and for `n * d / d`.
bool needsNoRounding(const RuleContext &context, const Value *dividend, const Value &divisor) {
  constexpr int kLongestChain = 4;
  double step = std::abs(context.fact(&divisor).scalar().value_or(0)), added = 0;
  for (int link = 0; link < kLongestChain && dividend && dividend->producer; ++link) {
    const Node &node = *dividend->producer;
    std::optional<double> term = context.operandFact(node, 1).scalar();
    if ((node.is("Add") || node.is("Mul")) && node.operand(1) == &divisor)
      return true;
    if (term && node.is("Mul") && added == 0 && std::fmod(*term, step) == 0)
      return true;
    if (term && (node.is("Add") || node.is("Sub")))
      added += node.is("Add") ? *term : -*term;
    else if (!node.is("Neg") && !node.is("Cast"))
      break;
    dividend = node.operand(0);
  }
  return added == step - 1 && added > 0;
}

void check(const Node &node, RuleContext &context) {
  const Fact &quotient = context.fact(node.result());
  if (!node.is("Div") || traits(quotient.elem()).kind != ElemClass::Signed || !node.operand(0) || !node.operand(1))
    return;
  auto [reader, read] = readerOf(node);
  std::optional<double> divisor = context.operandFact(node, 1).scalar();
  if (!reader || isRoundedDown(*node.operand(0)) || needsNoRounding(context, node.operand(0), *node.operand(1)) ||
      (divisor && std::abs(*divisor) <= 1))
    return;
  const Value *dividend = beforeLayoutChanges(node.operand(0));
  bool roundsUp = reader->is("Ceil");
  if (!roundsUp && !(negates(context, reader) && ((dividend && negates(context, dividend->producer)) || divisor < 0)))
    return;
  std::string by = divisor ? roughly(std::abs(*divisor)) : "2";
  Diagnostic &diagnostic = context.report(
      node, "{0} is meant to round up, but Div of integers has cut the fraction off: 1 by {1} gives 0, not 1",
      describe(*reader), by);
  constexpr int64_t kFirstOpsetWithMod = 10;
  if (node.function().opset() >= kFirstOpsetWithMod)
    diagnostic.fix(Safety::Unsafe, roundsUp ? "make the division round up" : "make the division round down, as // does",
                   [&node, roundsUp](Rewriter &rewriter) {
                     wrapOperand(rewriter, node, 0, [&](Builder &builder, const Value *whole) {
                       return roundedDown(builder, whole,
                                          roundsUp ? builder.op("Neg", node.operand(1)) : node.operand(1));
                     });
                   });
}

} // namespace

Rule rule() {
  return {
      .name = "truncating-division",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "A division that is meant to round up rounds down.",
      .doc = R"md(
Lengths come out one too short whenever they do not divide. Python's `//` rounds towards minus infinity, so `-(-n // d)` rounds up. ONNX's Div
rounds integers towards 0, which makes the two negations cancel. In `ceil(n / d)` on integers, likewise, nothing is left for Ceil to do. Write
`(n + d - 1) // d` in the source. The unsafe fix makes the Div round as was meant.
)md",
      .help = "write (n + d - 1) // d",
      .whyNoFix = "the fix needs Mod, which opset 10 brought",
      .operators = "Div",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::truncating_division
