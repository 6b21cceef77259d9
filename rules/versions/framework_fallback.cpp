#include "core/lint/exporter.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::framework_fallback {
namespace {

void check(const Node &node, RuleContext &context) {
  if (context.operators.resolve(node).status != Resolution::Status::Unknown || !isFrameworkFallback(*node.op))
    return;
  StringRef wrapped = node.stringAttribute("operator", node.stringAttribute("func_name", ""));
  Diagnostic &diagnostic = context.report(node, "{0} is a call back into the training framework{1}", *node.op,
                                          wrapped.empty() ? "" : str(", for {0}", wrapped));
  if (exporterOf(context.model) == Exporter::TorchScript)
    diagnostic.help(
        "export with dynamo=True or a later opset, without operator_export_type, or register a symbolic function "
        "for the operation");
}

} // namespace

Rule rule() {
  return {
      .name = "framework-fallback",
      .summary = "A node calls back into the training framework.",
      .doc = "The exporter had no ONNX form for an operation and left ATen or PythonOp in its place. No inference "
             "runtime can run it.",
      .help = "export at a later opset, or register an ONNX form for the operation",
      .whyNoFix = "the operation has no ONNX form here",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::framework_fallback
