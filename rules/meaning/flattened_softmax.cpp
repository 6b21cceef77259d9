#include "core/lint/rule.h"

#include <llvm/ADT/Sequence.h>

namespace onnxlint::rules::flattened_softmax {
namespace {

void useOneAxis(Rewriter &rewriter, const Node &node, size_t axis, size_t rank) {
  auto order = llvm::to_vector(llvm::seq<int64_t>(0, static_cast<int64_t>(rank)));
  std::swap(order[axis], order.back());
  rewriter.setAttribute(node, rewriter.intAttribute("axis", static_cast<int64_t>(rank) - 1));
  if (axis + 1 == rank)
    return;
  auto swapAxes = [&](Builder &builder, const Value *value) { return builder.transpose(value, order); };
  wrapOperand(rewriter, node, 0, swapAxes);
  wrapResult(rewriter, node, 0, swapAxes);
}

void check(const Node &node, RuleContext &context) {
  const Fact &data = context.operandFact(node, 0);
  ArrayRef<Dim> axes = softmaxAxes(node, data);
  if (axes.size() < 2 || !node.op->inDefaultDomain)
    return;
  size_t axis = data.rank() - axes.size();
  Dim later = product(axes.drop_front());
  // All the pixels of one channel are a heat map.
  bool isSpatial = axis == 2 && axes.size() == 2;
  if (axes.front() == 1 || later == 1 || !later.known() || !dependsOnInputsAlone(later) || isSpatial)
    return;
  size_t meant = node.attribute("axis") || data.rank() > 3 ? axis : data.rank() - 1;
  context
      .report({node, "axis"}, "{0} at opset {1} normalises over all of the axes {2} together, not over axis {3} alone",
              *node.op, node.function().opset().value_or(0), listed(axes), meant)
      .fix(Safety::Unsafe, str("normalise over axis {0} alone", meant),
           [&node, meant, rank = data.rank()](Rewriter &rewriter) { useOneAxis(rewriter, node, meant, rank); });
}

} // namespace

Rule rule() {
  return {
      .name = "flattened-softmax",
      .severity = Severity::Warning,
      .fixes = Fixes::Always,
      .phase = FixPhase::Values,
      .summary = "Before opset 13, Softmax takes in every axis from the one that it names.",
      .doc = R"md(
A segmentation's probabilities are tiny, and sum to 1 over the whole image in place of each pixel. Frameworks normalise along one axis,
and so does ONNX from opset 13. Export with that opset. The unsafe fix moves the axis to the end and back. A Softmax over the height and
width of each channel is taken to be meant.
)md",
      .help = "export with opset 13 or later, or transpose the axis to the end",
      .operators = "Hardmax LogSoftmax Softmax",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::flattened_softmax
