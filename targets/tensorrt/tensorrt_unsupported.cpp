#include "core/analysis/liveness.h"
#include "passes/opset/offers.h"
#include "targets/tensorrt/tensorrt.h"

namespace onnxlint::targets::tensorrt {

namespace {

void checkOpset(RuleContext &context) {
  std::optional<int64_t> opset = context.model.main().opset();
  for (const Target &target : llvm::make_pointee_range(context.settings.targets.stated)) {
    const auto *release = dynamic_cast<const Release *>(&target);
    if (!release || !opset)
      continue;
    if (int lowest = release->lowestOpset(), highest = release->highestOpset("").value_or(0);
        opset < lowest || opset > highest)
      offerConversion(context,
                      context
                          .report({}, "{0} takes opsets {1} to {2}, but the model imports {3}", target.title(), lowest,
                                  highest, *opset)
                          .concerns(target),
                      std::clamp<int64_t>(*opset, lowest, std::max(lowest, context.settings.targets.highestOpset())));
  }
}

void checkListed(const Node &node, RuleContext &context) {
  const Operator &op = *node.op;
  for (const Target &target : llvm::make_pointee_range(context.settings.targets.stated)) {
    const auto *release = dynamic_cast<const Release *>(&target);
    if (!release || context.operators.resolve(node).callee || release->hasPlugin(op.name) ||
        context.settings.declaresCustom(op.domain, op.name) || !context.get<Liveness>().isCalled(node.function()))
      continue;
    Legality legality = release->legalityOf(op.domain, op.name, context.operandFact(node, 0).elem(),
                                            context.fact(node.result()).elem());
    if (!release->typesOf(op.domain, op.name))
      context.report(node, "{0} does not list {1} as supported", target.title(), op).concerns(target);
    else if (legality.isIllegal())
      context.report(node, "{0}", legality.reason).label(legality.label).concerns(target);
  }
}

} // namespace

Rule unsupported() {
  return {
      .name = "tensorrt-unsupported",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .summary = "NVIDIA's operator table for the targeted TensorRT lacks an opset, operator or type.",
      .doc = R"md(
It runs only with `--target tensorrt`. The table is not checked against TensorRT itself, and a plugin may supply what it
lacks, so these are warnings. The table's restrictions in prose, such as on attributes, are not checked.
The safe fix converts the model into the range of opsets.
)md",
      .help = "replace the operation in the source model, or provide a plugin and declare it with --custom-operator",
      .whyNoFix = "a replacement could not be checked against TensorRT",
      .onModel = checkOpset,
      .onNode = checkListed,
  };
}

} // namespace onnxlint::targets::tensorrt
