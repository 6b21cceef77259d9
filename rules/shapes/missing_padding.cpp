#include "core/analysis/symbolic/dim_text.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::missing_padding {
namespace {

/// The smallest size of the one axis at which the target has more elements than the data, if it never has fewer.
std::optional<int64_t> firstShortfall(Dim data, Dim target) {
  constexpr int64_t kSizesTried = 256;
  std::optional<int64_t> first;
  for (int64_t size = kSizesTried; size > 1; --size) {
    std::optional<int64_t> missing = evaluate(target - data, [&](const Atom &) { return size; });
    if (!missing || *missing < 0)
      return std::nullopt;
    first = *missing > 0 ? size : first;
  }
  return first;
}

void check(RuleContext &context) {
  for (const auto &[need, verdict, node] : context.shapes.main().constraints) {
    if (verdict.kind != Verdict::Kind::Limited || need.relation != Requirement::Relation::Equal || !node->is("Reshape"))
      continue;
    auto [data, target] =
        cancelCommonFactors(product(context.operandFact(*node, 0).shape), product(context.fact(node->result()).shape));
    // Data that was itself rounded, as by a strided Conv, was never going to be padded.
    if (!data.asSymbol() || symbolsOf(target) != symbolsOf(data) || !(unclamped(target) == target))
      continue;
    if (std::optional<int64_t> size = firstShortfall(data, target))
      context.report(*node, "Reshape rounds {0} up to {1}, but nothing pads the data, so it fails at {0} = {2}", data,
                     target, *size);
  }
}

} // namespace

Rule rule() {
  return {
      .name = "missing-padding",
      .severity = Severity::Warning,
      .summary = "A Reshape rounds a dynamic size up, and the padding that goes with that is missing.",
      .doc = R"md(
Every other length fails with "cannot be reshaped to the requested shape". The source has `if n % 2: x = pad(x)`, and was traced with an even length.
Pad always, by an amount that may be 0: `F.pad(x, (0, -n % 2))`.
)md",
      .help = "pad by a computed amount, with no `if` around it",
      .whyNoFix = "the file does not say what the padding held",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::missing_padding
