#include "core/lint/rule.h"
#include "passes/opset/offers.h"

namespace onnxlint::rules::other_opset_form {
namespace {

void check(const Fault &fault, RuleContext &context) {
  const Node &node = *fault.node;
  int64_t opset = context.operators.resolve(node).opset, since = fault.schema->since;
  Diagnostic &diagnostic =
      context.report(fault, "{0} is written as for opset {1}, but the model imports opset {2}", *node.op, since, opset);
  diagnostic.note(fault.message);
  if (!node.op->inDefaultDomain)
    return offerImport(context, diagnostic, node.function(), fault.schema->domain, since);
  if (!offerNodeConversion(context, diagnostic, node, since, Safety::Safe) && since > opset)
    offerConversion(context, diagnostic, since);
}

} // namespace

Rule rule() {
  return {
      .name = "other-opset-form",
      .fixes = Fixes::Sometimes,
      .summary = "A node has the operands and attributes of another opset.",
      .doc = R"md(
The opset number was edited, or a tool added nodes without looking at it. The fix rewrites the node for the imported
opset or, if that cannot express it, converts the model. It is safe unless `ambiguous-opset-meaning` fires too.
)md",
      .help = "change the opset with --opset or by exporting again, never by editing the number",
      .whyNoFix = "other nodes of the domain do not fit that opset",
      .faults = {Fault::Kind::OtherOpsetForm},
      .onFault = check,
  };
}

} // namespace onnxlint::rules::other_opset_form
