#include "core/analysis/symbolic/dim_text.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::frozen_sequence_lengths {
namespace {

void check(const Node &node, RuleContext &context) {
  constexpr size_t kLengths = 4;
  const Fact &data = context.operandFact(node, 0);
  std::optional<SmallVector<int64_t>> lengths = context.operandFact(node, kLengths).ints();
  Dim steps = data.rank() == 3 ? data.shape[node.intAttribute("layout", 0) != 0 ? 1 : 0] : Dim();
  if (!lengths || lengths->empty() || !steps.isSymbolic() || !dependsOnInputsAlone(steps))
    return;
  int64_t longest = *llvm::max_element(*lengths);
  Diagnostic &diagnostic =
      context
          .report(node.operands[kLengths],
                  "{0} takes its sequences to be {1} steps long, but their length is the dynamic {2}", *node.op,
                  longest, steps)
          .note(str("it fails below {0} steps, and ignores any after them", longest));
  if (llvm::all_equal(*lengths))
    diagnostic.fix(Safety::Unsafe, "drop sequence_lens, so that every step counts",
                   [&node](Rewriter &rewriter) { replaceOperand(rewriter, node, kLengths, nullptr); });
}

} // namespace

Rule rule() {
  return {
      .name = "frozen-sequence-lengths",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Shapes,
      .summary = "A recurrent layer has constant sequence lengths on a dynamic time axis.",
      .doc = R"md(
A shorter input fails with "Invalid value/s in sequence_lens", and the end of a longer one is ignored. `pack_padded_sequence(x, [len(x)])` was
traced with the example's lengths. Pass the lengths as an input, or do not pack. The unsafe fix drops lengths that are all the same.
)md",
      .help = "make the lengths an input of the model",
      .whyNoFix = "the lengths differ by row, so they must become an input",
      .operators = "DynamicQuantizeLSTM GRU LSTM RNN",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::frozen_sequence_lengths
