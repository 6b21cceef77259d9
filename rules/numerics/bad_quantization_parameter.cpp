#include "core/lint/rule.h"
#include "core/support/limits.h"
#include "passes/retyping/casts.h"

#include <cmath>

namespace onnxlint::rules::bad_quantization_parameter {
namespace {

void checkScale(const Node &node, size_t operand, bool isOfResult, RuleContext &context) {
  const Fact &scale = context.operandFact(node, operand);
  if (!scale.constant)
    return;
  // Only quantising divides by the scale, and block formats use its sign.
  bool divides = isOfResult || !scale.findNumber([](double value) { return value != 0; });
  auto isBad = [&](double value) {
    return !std::isfinite(value) || (divides && (value == 0 || (value < 0 && !node.attribute("block_size"))));
  };
  std::optional<Fact::Element> bad = scale.findNumber(isBad);
  if (!bad)
    return;
  Diagnostic &diagnostic =
      context.report(node.operands[operand], "{0} has a scale of {1}", *node.op, number(bad->value));
  std::optional<SmallVector<double>> scales = scale.numbers(limits::kInspectedElements);
  if (!scales)
    return;
  const Value &value = *node.operand(operand);
  double smallest = INFINITY;
  for (double other : *scales)
    smallest = other > 0 ? std::min(smallest, other) : smallest;
  if (!std::isfinite(smallest) || !constantInEveryCall(context, &value) ||
      llvm::any_of(*scales, [&](double other) { return other != 0 && isBad(other); }))
    return;
  std::replace(scales->begin(), scales->end(), 0.0, smallest);
  diagnostic.fix(Safety::Unsafe, str("replace each zero with {0}", number(smallest)),
                 [&value, scales, old = scale.constant](Rewriter &rewriter) {
                   // The node that undoes the quantisation must get the same scale.
                   const Value *mended =
                       Builder::atStart(rewriter, *value.graph, value.name).numbers(old->elem, old->dims, *scales);
                   while (value.firstUse)
                     replaceOperand(rewriter, *value.firstUse->user, value.firstUse->index(), mended);
                 });
}

/// Whether the scale before this one's data is the same, so that its producer has been blamed already.
bool isInherited(const Use &scale) {
  const Value *data = scale.user->operand(scale.index() - 1);
  const Node *producer = data ? data->producer : nullptr;
  return producer && (producer->op->name == "QuantizeLinear" || producer->op->name.starts_with("QLinear")) &&
         llvm::is_contained(producer->operandValues(), scale.value);
}

void checkScales(const Node &node, RuleContext &context) {
  const Schema *schema = context.operators.schema(node);
  for (const Use &use : node.operands) {
    const Schema::Parameter *parameter = schema ? schema->input(use.index()) : nullptr;
    StringRef name = parameter ? StringRef(parameter->name) : "";
    if (use.value && name.ends_with("_scale") && !isInherited(use))
      checkScale(node, use.index(), name.equals_insensitive("y_scale") || name == "C_scale", context);
  }
}

/// Whether two constants of one size hold other numbers.
bool differ(const Fact &a, const Fact &b) {
  auto digest = [](const Fact &fact) {
    llvm::hash_code hash(0);
    bool isRead = fact.streamNumbers([&](ArrayRef<double> numbers) {
      for (double number : numbers)
        hash = llvm::hash_combine(hash, llvm::bit_cast<uint64_t>(number + 0.0));
    });
    return isRead ? std::optional(hash) : std::nullopt;
  };
  if ((a.constant && a.constant == b.constant) || a.elementCount() != b.elementCount())
    return false;
  std::optional<llvm::hash_code> first = digest(a), second = digest(b);
  return first && second && first != second;
}

void check(const Node &node, RuleContext &context) {
  checkScales(node, context);
  if (node.op->name != "DequantizeLinear")
    return;
  const Node *quantizer = node.operand(0) ? node.operand(0)->producer : nullptr;
  bool isPaired = quantizer && quantizer->op->name == "QuantizeLinear";
  const Fact &zeroPoints = context.operandFact(node, 2);
  if (zeroPoints.elem() == ElemType::Int32 && zeroPoints.findNumber([](double value) { return value != 0; }))
    context.rate(context.report(node.operands[2], "{0} of int32 must have a zero point of 0", *node.op),
                 oddity::kInt32ZeroPoint);
  if (isPaired && differ(context.operandFact(*quantizer, 2), zeroPoints))
    context.report(node.operands[2], "DequantizeLinear has another zero point than the QuantizeLinear before it");
}

} // namespace

Rule rule() {
  return {
      .name = "bad-quantization-parameter",
      .severity = Severity::Warning,
      .mayRaiseErrors = true,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "A quantisation scale is zero, negative or not finite, or a zero point is wrong.",
      .doc = R"md(
A scale of zero divides by zero, which runtimes treat differently. It comes from a channel whose calibration values
were all zero. The unsafe fix gives such a channel the smallest of the other scales.
)md",
      .help = "calibrate with representative data, and keep each scale above zero",
      .whyNoFix = "the right value needs calibration",
      .operators = "QuantizeLinear DequantizeLinear QLinearAdd QLinearConv QLinearMatMul QLinearMul",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::bad_quantization_parameter
