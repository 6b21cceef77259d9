#include "core/analysis/ranges/bounds.h"
#include "core/analysis/ranges/input_trace.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::choice_among_one {
namespace {

/// A decoder that takes one token attends to one, soundly. A layer with one channel leaves nothing to choose at any
/// size.
bool isOneChannel(const RuleContext &context, const Node &node, size_t axis) {
  Origin origin = context.shapes.originOf(context.operandFact(node, 0).shape[axis]);
  return origin.kind == Origin::Kind::ConstantAxis && origin.value &&
         llvm::any_of(origin.value->uses(),
                      [](const Use &use) { return use.index() == 1 && hasTrait(*use.user, Trait::Contracts); });
}

/// Only where one other axis is left, and a lone score was not meant for a Sigmoid.
void offerOtherAxis(const RuleContext &context, Diagnostic &diagnostic, const Node &node, size_t axis) {
  ArrayRef<Dim> shape = context.operandFact(node, 0).shape;
  SmallVector<int64_t> others;
  for (size_t other = 1; other < shape.size(); ++other)
    others.append(shape[other] == 1 ? 0 : 1, static_cast<int64_t>(other));
  bool weighsRows = !reachesOutput(node.result()) && !hasTrait(node, Trait::Reduces);
  if (others.size() == 1 && !hasTrait(node, Trait::Reduces) && (axis == 0 || weighsRows))
    diagnostic.fix(Safety::Unsafe, str("use axis {0}", others.front()),
                   [&node, other = others.front()](Rewriter &rewriter) {
                     rewriter.setAttribute(node, rewriter.intAttribute("axis", other));
                   });
}

void checkNormalization(const Node &node, RuleContext &context) {
  const Fact &data = context.operandFact(node, 0);
  size_t first = node.is("LayerNormalization") ? fromFront(node.intAttribute("axis", -1), data.rank()) : 2;
  if (first < data.rank() && product(data.shape.drop_front(first)) == 1 && context.settings.dims.empty())
    context.report(node, "{0} of {1} takes the mean of one element, so it always gives its bias", *node.op, data)
        .help("normalise along an axis that has several elements");
}

void check(const Node &node, RuleContext &context) {
  if (hasTrait(node, Trait::HasParameters))
    return checkNormalization(node, context);
  const Fact &data = context.operandFact(node, 0);
  if (choiceLength(node, context.instance()) != 1 || data.constant || data.hasValues)
    return;
  // A detector of one class gives the label 0 beside its score.
  if (hasTrait(node, Trait::Reduces) && !node.operand(0)->soleUser())
    return;
  size_t axis = choiceAxis(node, data.rank());
  if (isOneChannel(context, node, axis) ||
      (node.graph->isMain() && context.settings.dims.empty() && reachesOutput(node.result()) &&
       (axis == 0 ||
        !llvm::any_of(node.result()->uses(), [](const Use &use) { return hasTrait(*use.user, Trait::Contracts); }))))
    offerOtherAxis(context,
                   context.report({node, "axis"},
                                  "{0} chooses along axis {1} of {2}, which has one element, so it always gives {3}",
                                  *node.op, axis, data, node.is("Softmax") || node.is("Hardmax") ? 1 : 0),
                   node, axis);
}

} // namespace

Rule rule() {
  return {
      .name = "choice-among-one",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "Softmax, ArgMax or a normalisation works on an axis of one element.",
      .doc = R"md(
Every probability is 1, or every label is 0. A model with one output channel needs `sigmoid(x) > 0.5` in place of `softmax(x)` or
`argmax(x)`. Otherwise the axis is wrong, as in `scores.softmax(-1)` on `[batch, tokens, 1]`. It is reported if the axis is a layer's only
channel, or the result is an output. The unsafe fix gives a Softmax the only other axis that it can have meant.
)md",
      .help = "use a Sigmoid and a threshold for a single score, or name the right axis",
      .whyNoFix = "the file gives no threshold, and does not say which axis was meant",
      .operators = "ArgMax ArgMin Hardmax InstanceNormalization LayerNormalization LogSoftmax Softmax",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::choice_among_one
