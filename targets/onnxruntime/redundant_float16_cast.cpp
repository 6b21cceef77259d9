#include "targets/onnxruntime/onnxruntime.h"

namespace onnxlint::targets::onnxruntime {
namespace {

void check(const Node &node, RuleContext &context) {
  if (!node.is("Cast") || context.operandFact(node, 0).elem() != ElemType::Float16 ||
      context.fact(node.result()).elem() != ElemType::Float16)
    return;
  if (const auto *release = context.settings.targets.find<Release>())
    context.report(node, "Cast turns float16 into float16")
        .concerns(*release)
        .fix(Safety::Safe, "replace the Cast with Identity",
             [&node](Rewriter &rewriter) { replaceNode(rewriter, node, [&](Builder &) { return node.operand(0); }); });
}

} // namespace

Rule redundantFloat16Cast() {
  return {
      .name = "redundant-float16-cast",
      .severity = Severity::Info,
      .fixes = Fixes::Always,
      .phase = FixPhase::Target,
      .summary = "A Cast from float16 to float16 can stop ONNX Runtime from loading the model with its optimiser off.",
      .doc = R"md(
The optimiser removes such a Cast. Without it, the runtime's own casts around float16 nodes can clash with this one, and
it fails with a type error that names `InsertedPrecisionFreeCast`. The fix is safe.
)md",
      .help = "leave out casts to the type that a tensor already has",
      .operators = "Cast",
      .onNode = check,
  };
}

} // namespace onnxlint::targets::onnxruntime
