#include "core/analysis/ranges/input_trace.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::repeated_softmax {
namespace {

bool haveOneAxis(const RuleContext &context, const Node &first, const Node &second) {
  ArrayRef<Dim> before = context.fact(first.result()).shape, after = context.operandFact(second, 0).shape;
  if (second.operand(0) == first.result())
    return choiceAxis(first, before.size()) == choiceAxis(second, after.size());
  Dim length = choiceLength(first, context.instance());
  return length == choiceLength(second, context.instance()) && llvm::count(after, length) == 1;
}

void check(const Node &node, RuleContext &context) {
  const Value *source = beforeLayoutChanges(node.operand(0));
  const Node *first = source ? source->producer : nullptr;
  if (!first || !node.result() || !(first->is("Softmax") || first->is("Sigmoid")))
    return;
  // Gates are mixed on purpose, and a Softmax along another axis balances a matrix.
  bool areAlike = first->is("Sigmoid") == node.is("Sigmoid");
  if (areAlike ? !node.is("Sigmoid") && !haveOneAxis(context, *first, node) : !node.result()->isOutput())
    return;
  Diagnostic &diagnostic =
      context
          .report(node.operands[0], "{0} is given probabilities, so its results are nearly equal for every input",
                  *node.op)
          .note(str("{0} makes them", describe(*first)));
  if (areAlike)
    diagnostic.fix(Safety::Unsafe,
                   node.is("LogSoftmax") ? "normalise only once" : str("remove the second {0}", *node.op),
                   [&node, first](Rewriter &rewriter) {
                     if (node.is("LogSoftmax") && node.operand(0) == first->result()) {
                       rewriter.setOperand(node, 0, first->operand(0));
                       return eraseIfUnused(rewriter, first);
                     }
                     replaceNode(rewriter, node, [&](Builder &builder) {
                       return node.is("LogSoftmax") ? builder.op("Log", node.operand(0)) : node.operand(0);
                     });
                   });
}

} // namespace

Rule rule() {
  return {
      .name = "repeated-softmax",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "A Softmax or Sigmoid is applied to what is a probability already.",
      .doc = R"md(
The ranking is right, but the confidence never rises: two classes get at most 0.73, and a thousand at most 0.003. It happens when an
export wrapper adds `softmax` to a model that ends in one. Remove it from the wrapper; the unsafe fix removes the second of the two.
)md",
      .help = "apply it once, to the logits",
      .whyNoFix = "the file does not say which of the two was meant",
      .operators = "LogSoftmax Sigmoid Softmax",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::repeated_softmax
