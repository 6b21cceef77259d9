#include "core/lint/rule.h"

namespace onnxlint::rules::unfilled_statistics {
namespace {

void check(const Node &node, RuleContext &context) {
  constexpr size_t kScale = 1, kBias = 2, kMean = 3, kVariance = 4;
  auto isAll = [&](size_t operand, double wanted) {
    const Fact &fact = context.operandFact(node, operand);
    return fact.constant && isPlainNumber(fact.elem()) &&
           !fact.findNumber([&](double number) { return number != wanted; });
  };
  if (node.results.size() != 1 || node.intAttribute("training_mode", 0) != 0 || !isAll(kMean, 0))
    return;
  if (isAll(kVariance, 0)) {
    context.report(node.operands[kVariance],
                   "BatchNormalization has a variance of 0 in every channel, so it divides by the root of epsilon");
    return;
  }
  // Converters spell a plain scale and shift in this way, with no epsilon to speak of.
  constexpr double kLeastRealEpsilon = 1e-6;
  bool isTrained =
      context.operandFact(node, kScale).constant && !isAll(kScale, 1) && !isAll(kScale, 0) && !isAll(kBias, 0);
  if (isTrained && isAll(kVariance, 1) &&
      (!node.attribute("epsilon") || node.attribute("epsilon")->asFloat() >= kLeastRealEpsilon))
    context.report(
        node.operands[kMean],
        "BatchNormalization has a trained scale, but its mean is still 0 and its variance 1 in every channel");
}

} // namespace

Rule rule() {
  return {
      .name = "unfilled-statistics",
      .severity = Severity::Warning,
      .summary = "The statistics of a BatchNormalization were never filled in.",
      .doc = R"md(
The model is right in training mode, and far off after export. The checkpoint was loaded with `strict=False` and lacked the running mean and
variance, or only the parameters were saved or averaged. Load the whole `state_dict`, or run `torch.optim.swa_utils.update_bn` before exporting.
A layer whose scale and bias are untrained too is left alone.
)md",
      .help = "load the checkpoint's buffers as well as its parameters, and export again",
      .whyNoFix = "the statistics are not in the file",
      .operators = "BatchNormalization",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::unfilled_statistics
