#include "core/lint/rule.h"
#include "passes/opset/conversion.h"
#include "passes/opset/offers.h"

namespace onnxlint::rules::operator_too_new {
namespace {

void check(const Node &node, RuleContext &context) {
  const Resolution &resolution = context.operators.resolve(node);
  if (resolution.status != Resolution::Status::TooNew)
    return;
  const Schema &schema = *resolution.schema;
  Diagnostic &diagnostic = context.report(node, "{0} does not exist at opset {1}; it came with opset {2}", *node.op,
                                          resolution.opset, schema.since);
  diagnostic.help(str("export with {{opset}{0} or later", schema.since));
  if (!node.op->inDefaultDomain)
    return offerImport(context, diagnostic, node.function(), schema.domain, schema.since);
  if (offerConversion(context, diagnostic, schema.since))
    return;
  if (opset::NodePlan plan = context.get<opset::Conversions>().planNode(node, schema.since, resolution.opset);
      plan.edit)
    diagnostic.fix(Safety::Safe, "replace it with older operators", std::move(plan.edit));
}

} // namespace

Rule rule() {
  return {
      .name = "operator-too-new",
      .fixes = Fixes::Sometimes,
      .summary = "An operator is newer than the imported opset.",
      .doc = R"md(
Raising the number alone would break other nodes. The safe fix converts the whole model or, if the target or another
node forbids that, replaces the node by simpler operators.
)md",
      .whyNoFix = "other nodes of the domain do not fit the newer opset",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::operator_too_new
