#include "core/lint/rule.h"

namespace onnxlint::rules::weights_as_inputs {
namespace {

void check(RuleContext &context) {
  // A small default is more likely a setting that callers are meant to override.
  static constexpr int64_t kLargestSetting = 16;
  std::vector<const Declaration *> exposed;
  llvm::copy_if(context.model.graph().inputs, std::back_inserter(exposed),
                [](const Declaration *input) { return input->value->initializer; });
  auto weight = llvm::find_if(
      exposed, [](const Declaration *input) { return input->value->initializer->elementCount() > kLargestSetting; });
  if (context.model.irVersion < 4 || weight == exposed.end() || context.model.hasTrainingInfo)
    return;
  context
      .report(**weight, "the inputs include {0}, such as \"{1}\"", counted(exposed.size(), "initializer"),
              (*weight)->value->name)
      .fix(Safety::Unsafe, "remove the initializers from the inputs", [exposed](Rewriter &rewriter) {
        for (const Declaration *input : exposed)
          rewriter.remove(*input);
      });
}

} // namespace

Rule rule() {
  return {
      .name = "weights-as-inputs",
      .severity = Severity::Warning,
      .fixes = Fixes::Always,
      .phase = FixPhase::Interface,
      .summary = "Weights are listed as inputs of the model.",
      .doc = R"md(
From IR version 4 a caller may override such a weight, so a runtime cannot fold or pre-pack it. The fix is unsafe
because it takes that possibility away.
)md",
      .help = "export without listing the weights; in PyTorch, that is keep_initializers_as_inputs=False",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::weights_as_inputs
