#include "core/analysis/liveness.h"
#include "core/lint/rule.h"
#include "core/ops/onnx_bridge.h"
#include "core/ops/schema_table.h"
#include "passes/kernels.h"
#include "passes/opset/conversion.h"
#include "rules/shared/opsets.h"
#include "rules/shared/retyping.h"

namespace onnxlint::rules::missing_kernel {
namespace {

bool offerStandIn(RuleContext &context, Diagnostic &diagnostic, const Node &node, const Schema &schema,
                  const Kernels::Binding &binding, bool mustBeExact) {
  for (auto [constraint, type] : llvm::enumerate(binding))
    for (ElemType to : type.isTensor() && !operandsBoundBy(node, schema, constraint).empty() ? standInsFor(type.elem)
                                                                                             : ArrayRef<ElemType>()) {
      // Other constraints of the same type, such as a scale's, usually have to follow.
      Kernels::Binding trial = binding;
      std::vector<Edit> edits;
      for (size_t other = constraint;
           other < trial.size() && (edits.empty() || !context.get<Kernels>().has(schema, trial)); ++other)
        if (trial[other] == type && schema.constraints[other].allowed.contains(to) &&
            !operandsBoundBy(node, schema, other).empty()) {
          trial[other].elem = to;
          edits.push_back(computeIn(context, node, schema, other, type.elem, to));
        }
      bool isExact = computesExactlyIn(context, node, schema, constraint, type.elem, to);
      // An operator without kernels runs by its definition, which takes float.
      bool isDefined = to == ElemType::Float && schema.hasBody && !context.get<Kernels>().hasAny(schema);
      if (to == type.elem || edits.empty() || (mustBeExact && !isExact) ||
          !(isDefined || context.get<Kernels>().has(schema, trial)))
        continue;
      diagnostic.fix(safeIf(isExact), str("compute it in {0} and cast back to {1}", to, type.elem),
                     inSequence(std::move(edits)));
      return true;
    }
  return false;
}

void offerWorkaround(RuleContext &context, Diagnostic &diagnostic, const Node &node, const Resolution &resolution,
                     const Kernels::Binding &binding) {
  const Schema &schema = *resolution.schema;
  const auto &kernels = context.get<Kernels>();
  if (resolution.opset < 7 && node.op->inDefaultDomain) {
    offerConversion(context, diagnostic, 7);
    return;
  }
  if (node.hasSubgraphs || offerStandIn(context, diagnostic, node, schema, binding, true))
    return;
  if (std::optional<Retyping> equivalent = planEquivalent(context, node, context.operandFact(node, 0).elem());
      equivalent && equivalent->isExact) {
    offerRetypings(diagnostic, {std::move(*equivalent)});
    return;
  }
  if (schema.hasBody && node.op->inDefaultDomain && !kernels.hasAny(schema) &&
      !bridge::hasBodyFor(schema, resolution.opset))
    if (opset::NodePlan plan = context.get<opset::Conversions>().planExpansion(node, schema, resolution.opset);
        plan.edit) {
      diagnostic.fix(Safety::Safe, "replace it by its definition", std::move(plan.edit));
      return;
    }
  // Runtimes add kernels for each version of an operator separately, and sometimes late.
  SmallVector<const Schema *> history = schemas::standardHistory("", schema.name);
  if (!context.settings.opset && node.op->inDefaultDomain && !kernels.hasAny(schema))
    for (const Schema *older : llvm::reverse(history))
      if (older->since < schema.since && kernels.hasAny(*older) &&
          offerConversion(context, diagnostic, schema.since - 1))
        return;
  offerStandIn(context, diagnostic, node, schema, binding, false);
}

void check(const Node &node, RuleContext &context) {
  const Target &target = context.settings.target;
  const Resolution &resolution = context.operators.resolve(node);
  if (!target.checksRuntime() || resolution.status > Resolution::Status::Runtime || resolution.schema->deprecated)
    return;
  const Schema &schema = *resolution.schema;
  const auto &kernels = context.get<Kernels>();
  std::optional<Kernels::Binding> binding = Kernels::bind(node, schema, context.instance());
  if (!binding || kernels.canRun(node, resolution, *binding, context.instance()))
    return;
  if (resolution.opset > target.runtime().highestOpset(schema.domain).value_or(INT32_MAX) ||
      !context.get<Liveness>().isCalled(node.function()) || context.settings.declaresCustom(schema.domain, schema.name))
    return;
  SmallVector<DataType> types;
  llvm::copy_if(*binding, std::back_inserter(types),
                [&](DataType type) { return type.known() && !llvm::is_contained(types, type); });
  Diagnostic &diagnostic =
      context.blockRuntime(kernels.hasAny(schema) || (schema.hasBody && !types.empty())
                               ? context.report(node, "{0} has no CPU kernel for {1} on {2}", target.runtimeName(),
                                                *node.op, joined(types, " with "))
                               : context.report(node, "{0} has no CPU kernel for {1} at opset {2}",
                                                target.runtimeName(), *node.op, resolution.opset));
  for (auto [constraint, type] : llvm::enumerate(*binding))
    if (TypeSet taken = kernels.typesFor(schema, constraint);
        type.known() && !taken.members().empty() && !taken.contains(type))
      diagnostic.label(str("it has kernels for {0}", taken));
  offerWorkaround(context, diagnostic, node, resolution, *binding);
}

} // namespace

Rule rule() {
  return {
      .name = "missing-kernel",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Target,
      .summary = "ONNX Runtime's CPU provider cannot run a valid node on its types.",
      .doc = R"md(
The runtime refuses the model with "Could not find an implementation". Float16 nodes that it wraps in casts, and
operators that it replaces by their definition, are allowed for. The fix rewrites the node or computes it in another
type. It is safe when the result is exact, and unsafe when it rounds, as from double to float.
)md",
      .help = "export in float32, and give NumPy constants dtype=np.float32; for another provider, use --target onnx",
      .whyNoFix = "no kernel of the operator can stand in",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::missing_kernel
