#include "core/lint/rule.h"
#include "core/ops/schema_table.h"
#include "passes/opset/offers.h"

namespace onnxlint::rules::invalid_result_type {
namespace {

void check(const Fault &fault, RuleContext &context) {
  const Node &node = *fault.node;
  size_t index = *fault.operand;
  DataType type = context.fact(node.result(index)).type;
  Diagnostic &diagnostic =
      context.report(fault, "{0} cannot give {1} at opset {2}", *node.op, type, context.operators.resolve(node).opset);
  diagnostic.label(str("it allows {0}", fault.schema->allowed(*fault.schema->output(index))));
  for (const Schema *later : schemas::standardHistory("", node.op->inDefaultDomain ? node.op->name : ""))
    if (later->since > fault.schema->since && later->output(index) &&
        later->allowed(*later->output(index)).contains(type)) {
      offerConversion(context, diagnostic.help(str("export with {{opset}{0} or later", later->since)), later->since);
      return;
    }
}

} // namespace

Rule rule() {
  return {
      .name = "invalid-result-type",
      .fixes = Fixes::Sometimes,
      .summary = "A node gives a type that its operator cannot give at the model's opset.",
      .doc = "An attribute such as Cast's `to` asks for it. If a later opset allows the type, the safe fix converts "
             "the model.",
      .help = "ask for one of the allowed types",
      .whyNoFix = "no opset allows the type",
      .faults = {Fault::Kind::ResultType},
      .onFault = check,
  };
}

} // namespace onnxlint::rules::invalid_result_type
