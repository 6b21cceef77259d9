#include "core/analysis/pins.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::tied_axes {
namespace {

/// Whether one input has both axes, which shows that they are meant to be different things.
bool shareAnInput(const RuleContext &context, const Atom *a, const Atom *b) {
  return llvm::any_of(context.model.graph().inputs, [&](const Declaration *input) {
    ArrayRef<Dim> shape = context.fact(input->value).shape;
    return llvm::is_contained(shape, sizeOf(*a)) && llvm::is_contained(shape, sizeOf(*b));
  });
}

void check(RuleContext &context) {
  constexpr size_t kMostSearches = 1000;
  if (!pinsOf(context.shapes).empty())
    return;
  size_t searches = 0;
  for (const Instance &instance : context.shapes.instances())
    for (const auto &[need, verdict, node] : instance.constraints) {
      if (verdict.kind != Verdict::Kind::Tied || ++searches > kMostSearches)
        continue;
      auto [left, right] = cancelCommonFactors(unclamped(need.left), unclamped(need.right));
      SmallVector<const Atom *, 4> ours = symbolsOf(left), theirs = symbolsOf(right);
      for (const Atom *a : ours)
        for (const Atom *b : theirs) {
          // One axis may well be the sum of others, but not if a batch is involved.
          bool isSuspect = ours.size() + theirs.size() == 2 || (a->axis == 0) != (b->axis == 0);
          if (!isSuspect || a->name.empty() || b->name.empty() || llvm::is_contained(theirs, a) ||
              llvm::is_contained(ours, b) || !shareAnInput(context, a, b))
            continue;
          // Whatever follows would inherit the fault.
          context.report(*node, "{0} works only when {1} equals {2}, which are declared independent", *node->op, left,
                         right);
          return;
        }
    }
}

} // namespace

Rule rule() {
  return {
      .name = "tied-axes",
      .severity = Severity::Warning,
      .summary = "Two axes of one input are declared independent, but the model works only when they match.",
      .doc = "An example with equal sizes, such as a square image, hides a swapped axis from the exporter.",
      .help = "look for a missing Transpose; if the axes really are equal, give them one name",
      .whyNoFix = "the file does not say whether the graph or the names are wrong",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::tied_axes
