#include "core/analysis/shapes/conformance.h"
#include "core/lint/rule.h"
#include "core/ops/schema_table.h"
#include "passes/opset/offers.h"

namespace onnxlint::rules::nonstandard_operator {
namespace {

void check(const Node &node, RuleContext &context) {
  const Resolution &resolution = context.operators.resolve(node);
  const Targets &targets = context.settings.targets;
  if (resolution.status != Resolution::Status::Runtime || !node.op->inDefaultDomain ||
      context.settings.declaresCustom("", node.op->name))
    return;
  auto provides = [&](const auto &target) { return target->ownSchema("", node.op->name, resolution.opset) != nullptr; };
  // The experimental operators all have a deprecated version, and a rule of their own.
  if ((!targets.stated.empty() && llvm::all_of(targets.stated, provides)) ||
      targets.ownSchema("", node.op->name, INT32_MAX)->deprecated)
    return;
  Diagnostic &diagnostic = context.rate(context.report(node, "{0} is not in ONNX at opset {1}; only {2} accepts it",
                                                       *node.op, resolution.opset, resolution.schema->provider),
                                        oddity::kOwnOperatorInStandardDomain);
  if (ArrayRef<const Schema *> history = schemas::standardHistory("", node.op->name); !history.empty()) {
    if (fitsForm(node, *history.front()))
      offerConversion(context, diagnostic, history.front()->since);
    else
      diagnostic.noFix("ONNX's operator of that name has other operands or attributes");
  }
}

} // namespace

Rule rule() {
  return {
      .name = "nonstandard-operator",
      .severity = Severity::Warning,
      .mayRaiseErrors = true,
      .fixes = Fixes::Sometimes,
      .summary = "An operator in the default domain exists only in ONNX Runtime.",
      .doc = R"md(
ONNX Runtime's optimiser writes LayerNormalization below opset 17, and SimplifiedLayerNormalization at any. Other
runtimes and the checker refuse them. It is an error with `--target onnx`, and silent with `--target onnxruntime`.
)md",
      .help = "state --target onnxruntime if that is where it runs, or ship the model from before the optimiser",
      .whyNoFix = "ONNX has no such operator at any opset",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::nonstandard_operator
