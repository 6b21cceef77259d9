#include "core/analysis/axis_factors.h"
#include "core/analysis/ranges/input_trace.h"
#include "core/analysis/symbolic/dim_text.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::scrambling_reshape {
namespace {

/// Relative attention shifts each row by one more than the last: it may pad, then reshapes, drops a row, and reshapes
/// back.
bool shiftsRows(const Node &reshape) {
  auto comesFrom = [](const Node *node, StringRef name) {
    return node && node->operand(0) && node->operand(0)->producer && node->operand(0)->producer->is(name);
  };
  auto leadsTo = [](const Node &node, function_ref<bool(const Node &)> test) {
    return node.result() && llvm::any_of(node.result()->uses(), [&](const Use &use) { return test(*use.user); });
  };
  bool isPadded = comesFrom(&reshape, "Pad") || comesFrom(&reshape, "Concat");
  return (comesFrom(&reshape, "Slice") && comesFrom(reshape.operand(0)->producer, "Reshape")) ||
         leadsTo(reshape, [&](const Node &cut) {
           return cut.is("Slice") && (isPadded || leadsTo(cut, [](const Node &back) { return back.is("Reshape"); }));
         });
}

/// Reshapes to the target's sizes in the data's order, and transposes those into the target's.
void splitThenTranspose(Rewriter &rewriter, const Node &node, ArrayRef<int64_t> order) {
  SmallVector<int64_t> inverse(order.size());
  for (auto [position, axis] : llvm::enumerate(order))
    inverse[axis] = static_cast<int64_t>(position);
  wrapOperand(rewriter, node, 1, [&](Builder &builder, const Value *target) {
    return builder.op("Gather", {target, builder.ints(order)});
  });
  wrapResult(rewriter, node, 0,
             [&](Builder &builder, const Value *split) { return builder.transpose(split, inverse); });
}

void transposeThenMerge(Rewriter &rewriter, const Node &node, ArrayRef<int64_t> order) {
  wrapOperand(rewriter, node, 0, [&](Builder &builder, const Value *data) { return builder.transpose(data, order); });
}

/// A 0 in the target copies the data's axis at that place, so the place must not change.
bool keepsCopiedAxes(ArrayRef<Dim> asked, const std::optional<SmallVector<int64_t>> &order) {
  return order && llvm::all_of(llvm::enumerate(asked), [&](const auto &entry) {
           return entry.value() != 0 ||
                  (entry.index() < order->size() && std::cmp_equal((*order)[entry.index()], entry.index()));
         });
}

void check(const Node &node, RuleContext &context) {
  const Fact &data = context.operandFact(node, 0);
  ArrayRef<Dim> target = context.fact(node.result()).shape;
  if (target.size() < 2 || !isFloat(data.elem()) || data.constant ||
      !llvm::all_of(data.shape, std::mem_fn(&Dim::known)))
    return;
  Shape factors = factorsOf(*node.operand(0), context.instance());
  if (onlyRegroups(factors, target) || data.elementCount() == 0 ||
      context.fact(beforeLayoutChanges(node.operand(0))).constant || shiftsRows(node))
    return;
  // Sizes that no order explains are regrouped on purpose, as samples are into frames.
  std::optional<SmallVector<int64_t>> split = orderThatGroups(target, factors),
                                      merged = orderThatGroups(data.shape, target);
  if (merged && llvm::is_sorted(*merged))
    merged.reset();
  if (!split && !merged)
    return;
  Diagnostic &diagnostic = context.report(
      node, "Reshape from {0} to {1} changes the order of the axes but not of the elements, so it scrambles them",
      listed(factors.size() > data.rank() ? ArrayRef<Dim>(factors) : data.shape), listed(target));
  ArrayRef<Dim> asked = context.operandFact(node, 1).values;
  if (keepsCopiedAxes(asked, merged) && (!split || target.size() == data.rank()))
    diagnostic.fix(Safety::Unsafe, str("transpose by {0} first", listed(*merged)),
                   [&node, merged](Rewriter &rewriter) { transposeThenMerge(rewriter, node, *merged); });
  else if (keepsCopiedAxes(asked, split))
    diagnostic.fix(Safety::Unsafe, "reshape in the order of the elements, and then transpose",
                   [&node, split](Rewriter &rewriter) { splitThenTranspose(rewriter, node, *split); });
}

} // namespace

Rule rule() {
  return {
      .name = "scrambling-reshape",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "A Reshape stands where a Transpose was meant.",
      .doc = R"md(
The shapes fit and the results are noise; an image shows as nine grey copies. `x.reshape(n, 3, h, w)` of a `[n, h, w, 3]` image, or
`x.view(b, t, -1)` of `[b, heads, t, d]`, gives the axes new places and leaves the elements in their old ones. Write `x.permute(0, 3, 1, 2)`
or `x.transpose(1, 2).reshape(b, t, -1)`.

The fix does so. It is unsafe, since a model that was trained with the Reshape needs it: suppress the finding there.
)md",
      .help = "use permute or transpose to change the order of axes",
      .whyNoFix = "the target copies a size with 0 from an axis that would move",
      .operators = "Reshape",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::scrambling_reshape
