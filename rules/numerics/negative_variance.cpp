#include "core/lint/rule.h"
#include "core/support/limits.h"

namespace onnxlint::rules::negative_variance {
namespace {

void check(const Node &node, RuleContext &context) {
  constexpr size_t kVariance = 4;
  const Fact &fact = context.operandFact(node, kVariance);
  if (!fact.constant || !node.is("BatchNormalization") || node.results.size() > 1)
    return;
  double epsilon = node.attribute("epsilon") ? node.attribute("epsilon")->asFloat() : 1e-5F;
  if (auto bad = fact.findNumber([&](double variance) { return variance + epsilon <= 0; }))
    context.report(node.operands[kVariance],
                   "BatchNormalization has a variance of {0} in channel {1}, with an epsilon of {2}",
                   number(bad->value), bad->index, number(epsilon));
}

} // namespace

Rule rule() {
  return {
      .name = "negative-variance",
      .severity = Severity::Warning,
      .summary = "A stored variance of BatchNormalization, plus epsilon, is not above zero.",
      .doc = "The node divides by the square root of that sum, so the channel comes out as NaN or infinite.",
      .help = "check that mean and variance were not swapped, and keep epsilon above zero",
      .whyNoFix = "the right values are not in the file",
      .operators = "BatchNormalization",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::negative_variance
