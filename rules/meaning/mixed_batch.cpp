#include "core/analysis/axis_factors.h"
#include "core/analysis/batch_flow.h"
#include "core/analysis/data_dependence.h"
#include "core/analysis/symbolic/dim_text.h"
#include "core/lint/rule.h"

#include <llvm/ADT/Sequence.h>

namespace onnxlint::rules::mixed_batch {
namespace {

/// A node that works along the batch of a matrix has just one other axis to mean.
void offerOtherAxis(const RuleContext &context, Diagnostic &diagnostic, const Node &node) {
  bool keepsShape = hasTrait(node, Trait::Squashes) || node.is("LpNormalization");
  const Fact &data = context.operandFact(node, 0);
  if (keepsShape && data.rank() == 2 && fromFront(node.intAttribute("axis", 1), 2) == 0)
    diagnostic.fix(Safety::Unsafe, "use axis 1",
                   [&node](Rewriter &rewriter) { rewriter.setAttribute(node, rewriter.intAttribute("axis", 1)); });
}

/// Whether a value of one element only ever meets constants, its like, and tensors whose rows are those of `data`.
bool onlyBroadcastsOver(const RuleContext &context, const Value &value, const Fact &data, int depth = 0) {
  constexpr int kDeepest = 8;
  return depth < kDeepest && !value.isOutput() &&
         llvm::all_of(
             value.uses(),
             [&](const Use &use) {
               const Fact &result = context.fact(use.user->result());
               if (!hasTrait(*use.user, Trait::IsPointwise) || (use.user->is("Clip") && use.index() > 0))
                 return false;
               // A count of all elements, as in a mean, would have to change too.
               auto isSize = [&](const Use &other) {
                 return !context.fact(other.value).constant && other.value && !dependsOnData(other.value, true);
               };
               if (llvm::any_of(use.user->operands, isSize))
                 return false;
               return result.elementCount() == 1
                          ? onlyBroadcastsOver(context, *use.user->result(), data, depth + 1)
                          : result.rank() == data.rank() && result.shape.front() == data.shape.front();
             });
}

/// For `x / x.max()` and the like.
void offerRowByRow(const RuleContext &context, Diagnostic &diagnostic, const Node &node, const Atom &batch) {
  const Fact &data = context.operandFact(node, 0);
  if (!hasTrait(node, Trait::Reduces) || hasTrait(node, Trait::Chooses) || data.rank() < 2 ||
      data.shape.front().asSymbol() != &batch || context.fact(node.result()).elementCount() != 1 ||
      !onlyBroadcastsOver(context, *node.result(), data))
    return;
  auto axes = llvm::to_vector(llvm::seq<int64_t>(1, std::ssize(data.shape)));
  diagnostic.fix(Safety::Unsafe, str("reduce each sample by itself, over the axes {0}", listed(axes)),
                 [&node, axes](Rewriter &rewriter) {
                   replaceNode(rewriter, node, [&](Builder &builder) {
                     return builder.reduce(node.op->name, node.operand(0), axes, true);
                   });
                 });
}

/// `mask.repeat(heads, 1, 1)` has the rows a b a b, and `x.view(batch * heads, ...)` has a a b b.
void checkMergedRows(const Node &node, RuleContext &context) {
  ArrayRef<Dim> shape = context.fact(node.result()).shape;
  auto hasSameRows = [&](const Use &use) {
    return context.fact(use.value).rank() == shape.size() && context.fact(use.value).shape.front() == shape.front();
  };
  if (shape.empty() || !shape.front().isSymbolic() || shape.front().asAtom() ||
      llvm::count_if(node.operands, hasSameRows) < 2)
    return;
  const Use *repeated = nullptr, *merged = nullptr;
  Dim repeats;
  for (const Use &use : llvm::make_filter_range(node.operands, hasSameRows)) {
    Shape factors = factorsOf(*use.value, 0, context.instance());
    auto isBatch = [&](Dim size) { return size.asSymbol() && isBatchAxis(*size.asSymbol(), context.instance()); };
    if (factors.size() > 1 && isBatch(factors.front()))
      merged = &use;
    else if (factors.size() > 1 && isBatch(factors.back()))
      std::tie(repeated, repeats) = std::pair(&use, product(ArrayRef(factors).drop_back()));
  }
  if (!repeated || !merged || (node.is("MatMul") && shape.size() < 3))
    return;
  Dim batch = exactDiv(shape.front(), repeats);
  Diagnostic &diagnostic = context
                               .report(*repeated,
                                       "the rows of \"{0}\" run as [{2}, {3}] and those of \"{1}\" as [{3}, {2}], so "
                                       "from {3} = 2 on, {4} pairs different samples",
                                       repeated->value->name, merged->value->name, repeats, batch, *node.op)
                               .help("use repeat_interleave in place of repeat");
  if (repeats.isConstant() && node.function().opset() >= 9)
    diagnostic.fix(
        Safety::Unsafe, "keep the rows of each sample together",
        [repeated, count = repeats.offset()](Rewriter &rewriter) {
          wrapOperand(rewriter, *repeated->user, repeated->index(), [&](Builder &builder, const Value *value) {
            const Value *rows =
                builder.op("Reshape", {builder.countUpTo(builder.axisSize(value, 0)), builder.ints({count, -1})});
            return builder.op("Gather",
                              {value, builder.op("Reshape", {builder.transpose(rows, {1, 0}), builder.ints(-1)})});
          });
        });
}

void check(RuleContext &context) {
  for (const auto &[node, batch, row, output] : context.get<BatchFlow>().crossings) {
    if (row)
      continue;
    Diagnostic &diagnostic = context.report(
        *node, "{0} works across the axis {1}, so from {1} = 2 on, each row of \"{2}\" depends on the others",
        *node->op, sizeOf(*batch), output->name);
    offerOtherAxis(context, diagnostic, *node);
    offerRowByRow(context, diagnostic, *node, *batch);
  }
}

} // namespace

Rule rule() {
  return {
      .name = "mixed-batch",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "The result for one sample depends on the others in its batch.",
      .doc = R"md(
A sample gets another result alone than in a batch. An attention or recurrent layer was given batch-first data without `batch_first=True`, a
Softmax has `dim=0`, or `x / x.max()` lacks its `dim`. It is reported where floats are combined along the [batch axis](../values.md#the-batch-axis),
and the result reaches an output that has a row for each sample. It is also reported where `mask.repeat(heads, 1, 1)` meets
`x.view(batch * heads, ...)`, whose rows come in another order.

The unsafe fix gives the Softmax of a matrix its other axis, reduces each sample by itself, or reorders the repeated rows.
)md",
      .help = "pass batch_first=True, or name the axes that belong to one sample; if only one is fed at a time, make "
              "the batch static with --dim",
      .whyNoFix = "the file does not say which axes were meant",
      .onModel = check,
      .operators = "Add MatMul Mul Sub Where",
      .onNode = checkMergedRows,
  };
}

} // namespace onnxlint::rules::mixed_batch
