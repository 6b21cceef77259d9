#include "core/analysis/liveness.h"
#include "core/lint/rule.h"
#include "core/target/judges.h"
#include "passes/workarounds/legalize.h"

namespace onnxlint::rules::missing_kernel {
namespace {

void check(const Node &node, RuleContext &context) {
  const Resolution &resolution = context.operators.resolve(node);
  if (resolution.status > Resolution::Status::Runtime || resolution.schema->deprecated)
    return;
  const Schema &schema = *resolution.schema;
  auto factOf = [&](const Value &value) { return context.fact(&value); };
  std::optional<TypeBinding> types = bindTypes(node, schema, factOf);
  if (!types)
    return;
  Form form{&schema, resolution.opset, std::move(*types)};
  for (const auto &[target, judge] : context.get<Judges>().all()) {
    Legality legality = target->description().reportsItself ? Legality{} : judge->ofNode(node, form, factOf);
    if (!legality.isIllegal() || resolution.opset > target->highestOpset(schema.domain).value_or(INT32_MAX) ||
        !context.get<Liveness>().isCalled(node.function()) ||
        context.settings.declaresCustom(schema.domain, schema.name))
      continue;
    offerWorkaround(context, context.block(context.report(node, "{0}", legality.reason).label(legality.label), *target),
                    node, form);
  }
}

} // namespace

Rule rule() {
  return {
      .name = "missing-kernel",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Target,
      .summary = "A target cannot run a valid node on its types.",
      .doc = R"md(
ONNX Runtime refuses the model with "Could not find an implementation". Float16 nodes that it wraps in casts, and
operators that it replaces by their definition, are allowed for. The fix rewrites the node or computes it in another
type. It takes the first form that every target can run. It is safe when the result is exact, and unsafe when it rounds,
as from double to float.
)md",
      .help = "export in float32, and give NumPy constants dtype=np.float32; for another provider, use --target onnx",
      .whyNoFix = "no kernel of the operator can stand in",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::missing_kernel
