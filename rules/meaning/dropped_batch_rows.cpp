#include "core/analysis/batch_flow.h"
#include "core/analysis/ranges/input_trace.h"
#include "core/analysis/symbolic/dim_text.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::dropped_batch_rows {
namespace {

void checkRows(RuleContext &context) {
  for (const auto &[node, batch, row, output] : context.get<BatchFlow>().crossings)
    if (row)
      context.report(*node,
                     "{0} takes only row {1} of the axis {2}, so from {2} = 2 on, \"{3}\" is wrong for the other rows",
                     *node->op, *row, sizeOf(*batch), output->name);
}

/// The columns that a node takes of NonMaxSuppression's rows of image, class and box; nothing if it may take any.
std::optional<SmallVector<int64_t>> columnsRead(const RuleContext &context, const Use &use) {
  const Node &node = *use.user;
  auto columns = [&](size_t operand) { return context.operandFact(node, operand).ints(); };
  if (hasTrait(node, Trait::ReadsShapeOnly))
    return SmallVector<int64_t>();
  if (use.index() == 0 && node.is("Gather") && fromFront(node.intAttribute("axis", 0), 2) == 1)
    return columns(1);
  std::optional<SmallVector<int64_t>> axes = columns(3);
  // The first column of a Slice is enough to tell.
  return node.is("Slice") && axes && axes->size() == 1 && fromFront(axes->front(), 2) == 1 ? columns(1) : std::nullopt;
}

/// Where a box's number indexes the boxes of all images in a row, adds those of the images before.
void offerOffset(const RuleContext &context, Diagnostic &diagnostic, const Node &node) {
  ArrayRef<Dim> boxes = context.operandFact(node, 0).shape;
  SmallVector<const Node *> lookups;
  for (const Use &pick : node.result()->uses()) {
    const Value *numbers = pick.user->result();
    std::optional<double> column = pick.user->is("Gather") ? context.operandFact(*pick.user, 1).scalar() : std::nullopt;
    if (!numbers || (column != 2 && column != -1))
      continue;
    for (const Use &use : numbers->uses()) {
      const Fact &table = context.operandFact(*use.user, 0);
      if (!use.user->is("Gather") || use.index() != 1 || use.user->intAttribute("axis", 0) != 0 || table.rank() == 0 ||
          table.shape.front() != boxes[0] * boxes[1])
        return;
      lookups.push_back(use.user);
    }
  }
  if (!lookups.empty())
    diagnostic.fix(
        Safety::Unsafe, "add the boxes of the images before to each box's number",
        [&node, lookups](Rewriter &rewriter) {
          for (const Node *lookup : lookups)
            wrapOperand(rewriter, *lookup, 1, [&](Builder &builder, const Value *numbers) {
              const Value *images =
                  builder.op("Gather", {node.result(), builder.intScalar(0)}, rewriter.intAttribute("axis", 1));
              const Value *offsets = builder.op("Mul", {images, builder.axisSize(node.operand(0), 1)});
              return builder.op("Add", {numbers, builder.op("Reshape", {offsets, builder.op("Shape", numbers)})});
            });
        });
}

void checkSuppression(const Node &node, RuleContext &context) {
  const Fact &boxes = context.operandFact(node, 0);
  const Value *picks = node.result();
  if (boxes.rank() != 3 || boxes.shape.front() == 1 || !dependsOnInputsAlone(boxes.shape.front()) || !picks ||
      picks->isOutput() || !picks->firstUse)
    return;
  for (const Use &use : picks->uses())
    if (std::optional<SmallVector<int64_t>> columns = columnsRead(context, use);
        !columns || llvm::any_of(*columns, [](int64_t column) { return fromFront(column, 3) == 0; }))
      return;
  offerOffset(context,
              context
                  .report(node,
                          "nothing reads which image each box of NonMaxSuppression is from, so from {0} = 2 on, the "
                          "images are confused",
                          boxes.shape.front())
                  .help("gather by the first and the last column together, or make the batch static at 1 with --dim"),
              node);
}

} // namespace

Rule rule() {
  return {
      .name = "dropped-batch-rows",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "The batch is dynamic, but only one of its rows is handled.",
      .doc = R"md(
The first image of a batch is right, and the others get zeros, or the first one's result. A Python loop over the batch was traced with one image,
the code reads `x[0]`, or the image column of NonMaxSuppression's result is ignored. Write it for the whole [batch](../values.md#the-batch-axis), as
with `topk` and `gather` along an axis. The unsafe fix makes a lookup after NonMaxSuppression heed the image.
)md",
      .help =
          "write the step for the whole batch; if only one sample is fed at a time, make the batch static with --dim",
      .whyNoFix = "the loop that was traced is not in the file",
      .onModel = checkRows,
      .operators = "NonMaxSuppression",
      .onNode = checkSuppression,
  };
}

} // namespace onnxlint::rules::dropped_batch_rows
