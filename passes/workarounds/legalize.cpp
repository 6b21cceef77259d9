#include "passes/workarounds/legalize.h"
#include "core/ops/onnx_bridge.h"
#include "core/ops/schema_table.h"
#include "core/target/judges.h"
#include "passes/opset/conversion.h"
#include "passes/opset/offers.h"
#include "passes/workarounds/equivalents.h"

namespace onnxlint {

namespace {

/// The node to be worked around. A workaround knows no target: it asks whether the forms that it would make are legal.
struct Illegal {
  RuleContext &context;
  Diagnostic &diagnostic;
  const Node &node;
  const Form &form;
  function_ref<bool(const Form &)> isLegal;

  const Schema &schema() const { return *form.schema; }
  /// Whether no choice of types would help.
  bool isMissingAltogether() const {
    return node.op->inDefaultDomain && !isLegal(Form::atAnyTypes(schema(), form.opset));
  }
};

/// Says whether it offered a fix.
using Workaround = bool (*)(const Illegal &);

/// Casts the operands of `first` to another type. Other constraints of the same type, such as a scale's, follow one by
/// one until the form is legal.
bool computeInType(const Illegal &illegal, size_t first, ElemType to, Safety safety) {
  const Schema &schema = illegal.schema();
  DataType from = illegal.form.types[first];
  Form trial = illegal.form;
  SmallVector<size_t, 2> changed;
  for (size_t constraint = first; constraint < trial.types.size(); ++constraint) {
    if (trial.types[constraint] != from || !schema.constraints[constraint].allowed.contains(to) ||
        operandsBoundBy(illegal.node, schema, constraint).empty())
      continue;
    trial.types[constraint].elem = to;
    changed.push_back(constraint);
    if (!illegal.isLegal(trial))
      continue;
    std::vector<Edit> edits;
    for (size_t each : changed)
      edits.push_back(computeIn(illegal.context, illegal.node, schema, each, from.elem, to));
    illegal.diagnostic.fix(safety, str("compute it in {0} and cast back to {1}", to, from.elem),
                           inSequence(std::move(edits)));
    return true;
  }
  return false;
}

template <bool MustBeExact> bool useStandIn(const Illegal &illegal) {
  for (auto [constraint, type] : llvm::enumerate(illegal.form.types)) {
    if (!type.isTensor() || operandsBoundBy(illegal.node, illegal.schema(), constraint).empty())
      continue;
    for (ElemType to : standInsFor(type.elem)) {
      bool isExact = computesExactlyIn(illegal.context, illegal.node, illegal.schema(), constraint, type.elem, to);
      if (to != type.elem && (isExact || !MustBeExact) && computeInType(illegal, constraint, to, safeIf(isExact)))
        return true;
    }
  }
  return false;
}

bool useComparisons(const Illegal &illegal) {
  ElemType elem = illegal.context.operandFact(illegal.node, 0).elem();
  auto isLegalOnElem = [&](StringRef name) {
    const Schema *schema = schemas::standard("", name, illegal.form.opset);
    if (!schema)
      return false;
    Form form = Form::atAnyTypes(*schema, illegal.form.opset);
    form.types[schema->inputs.back().constraint] = DataType::tensor(elem);
    return illegal.isLegal(form);
  };
  std::optional<Retyping> equivalent =
      isBounding(illegal.node) ? planEquivalent(illegal.context, illegal.node, elem) : std::nullopt;
  if (!equivalent || !equivalent->isExact || !llvm::all_of(std::array{"Greater", "Less", "Where"}, isLegalOnElem))
    return false;
  offerRetypings(illegal.diagnostic, {std::move(*equivalent)});
  return true;
}

/// Where ONNX has a definition for this opset, a runtime has tried that already. The next round judges the new nodes.
bool useDefinition(const Illegal &illegal) {
  if (!illegal.schema().hasBody || !illegal.isMissingAltogether() ||
      bridge::hasBodyFor(illegal.schema(), illegal.form.opset))
    return false;
  opset::NodePlan plan =
      illegal.context.get<opset::Conversions>().planExpansion(illegal.node, illegal.schema(), illegal.form.opset);
  if (plan.edit)
    illegal.diagnostic.fix(Safety::Safe, "replace it by its definition", plan.edit);
  return plan.edit != nullptr;
}

/// Runtimes add kernels for each version of an operator separately, and sometimes late.
bool useOlderOpset(const Illegal &illegal) {
  int since = illegal.schema().since;
  if (illegal.context.settings.opset || !illegal.isMissingAltogether())
    return false;
  return llvm::any_of(schemas::standardHistory("", illegal.schema().name),
                      [&](const Schema *older) {
                        return older->since < since && illegal.isLegal(Form::atAnyTypes(*older, older->since));
                      }) &&
         offerConversion(illegal.context, illegal.diagnostic, since - 1);
}

} // namespace

void offerWorkaround(RuleContext &context, Diagnostic &diagnostic, const Node &node, const Form &form) {
  // No workaround can be written for an older opset.
  constexpr int64_t kOldestOpset = 7;
  if (form.opset < kOldestOpset && node.op->inDefaultDomain) {
    offerConversion(context, diagnostic, kOldestOpset);
    return;
  }
  if (node.hasSubgraphs)
    return;
  auto isLegal = [&judges = context.get<Judges>()](const Form &trial) { return judges.allow(trial); };
  Illegal illegal{context, diagnostic, node, form, isLegal};
  for (Workaround workaround :
       std::array<Workaround, 5>{useStandIn<true>, useComparisons, useDefinition, useOlderOpset, useStandIn<false>})
    if (workaround(illegal))
      return;
}

} // namespace onnxlint
