#include "core/analysis/ranges/bounds.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::empty_result {
namespace {

void checkSuppression(const Node &node, RuleContext &context) {
  constexpr size_t kLimit = 2, kScoreThreshold = 4;
  std::optional<double> limit = node.operand(kLimit) ? context.operandFact(node, kLimit).scalar() : 0,
                        threshold = context.operandFact(node, kScoreThreshold).scalar();
  if (limit && *limit <= 0)
    context
        .report(node, "NonMaxSuppression keeps no box, since max_output_boxes_per_class is {0}",
                node.operand(kLimit) ? roughly(*limit) : "left out and so 0")
        .help("give a limit; no value stands for \"all\"")
        .fix(Safety::Unsafe, "keep any number of boxes", [&node](Rewriter &rewriter) {
          wrapOperand(rewriter, node, kLimit, [](Builder &builder, const Value *) { return builder.ints(INT32_MAX); });
        });
  else if (double highest = context.get<Bounds>().of(node.operand(1)).high; threshold && *threshold >= highest)
    context.report(node.operands[kScoreThreshold],
                   "NonMaxSuppression keeps no box, since its score threshold is {0} and no score is above {1}",
                   roughly(*threshold), roughly(highest));
}

/// A detector may have a level that no box is ever assigned to, and work.
bool sizesOutput(const RuleContext &context, const Node &node) {
  return llvm::any_of(context.model.graph().outputs, [&](const Declaration *output) {
    return llvm::any_of(context.fact(output->value).shape,
                        [&](Dim size) { return size.asSymbol() && size.asSymbol()->source == node.result(); });
  });
}

void checkSelection(const Node &node, RuleContext &context) {
  if (node.is("NonMaxSuppression"))
    return checkSuppression(node, context);
  const Value *condition = node.operand(node.is("Compress") ? 1 : 0);
  const Fact &fact = context.fact(condition);
  const Node *test = condition ? condition->producer : nullptr;
  if (test && !fact.constant && !fact.hasValues && !fact.extent && context.get<Bounds>().of(condition).only() == 0 &&
      sizesOutput(context, node))
    context.report(node, "{0} finds nothing for any input, since \"{1}\" is never true", *node.op, condition->name);
}

/// The node at which a result that was not asked to be empty becomes so.
const Node *findEmptying(const RuleContext &context, const Value *value) {
  constexpr int kLongestChain = 64;
  auto isEmptyData = [&](const Value *entry) {
    return context.fact(entry).elementCount() == 0 && !context.fact(entry).constant;
  };
  for (int step = 0; isEmptyData(value) && value->producer && step < kLongestChain; ++step) {
    const Node &node = *value->producer;
    SmallVector<const Value *> operands = node.operandValues();
    const auto *earlier = llvm::find_if(operands, isEmptyData);
    const Fact &data = context.operandFact(node, 0);
    if (earlier == operands.end())
      return operationOf(node) == Operation::Move && !node.is("Split") && !data.constant && !data.hasValues ? &node
                                                                                                            : nullptr;
    value = *earlier;
  }
  return nullptr;
}

void checkOutputs(RuleContext &context) {
  // At stated sizes, an output may be empty by design.
  if (!context.settings.dims.empty())
    return;
  DenseSet<const Node *> reported;
  for (const Declaration *output : context.model.graph().outputs)
    if (const Node *node = findEmptying(context, output->value); node && reported.insert(node).second)
      context.report(*node, "{0} takes nothing of {1}, so the output \"{2}\" is always empty", *node->op,
                     context.operandFact(*node, 0), output->value->name);
}

} // namespace

Rule rule() {
  return {
      .name = "empty-result",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "An output or a selection is empty for every input.",
      .doc = R"md(
A detector finds nothing in any image. NonMaxSuppression keeps no box if its limit is left out or is 0 or -1, or if its threshold is a
percentage and the scores are probabilities. A Slice such as `x[:, 4:-0]` or `x[:, 85:]` of 85 columns gives nothing too. The unsafe fix lifts
the limit on boxes.
)md",
      .help = "compare the node's bounds or threshold with its operand in the source model",
      .whyNoFix = "the file does not say what was meant",
      .onModel = checkOutputs,
      .operators = "Compress NonMaxSuppression NonZero",
      .onNode = checkSelection,
  };
}

} // namespace onnxlint::rules::empty_result
