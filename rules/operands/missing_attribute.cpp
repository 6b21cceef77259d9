#include "core/analysis/remedy_trial.h"
#include "core/lint/rule.h"
#include "passes/retyping/casts.h"

namespace onnxlint::rules::missing_attribute {
namespace {

void check(const Fault &fault, RuleContext &context) {
  const Node &node = *fault.node;
  auto isMisspelling = [&](const Attribute &attribute) {
    return !fault.schema->attribute(attribute.name) && !nearestName(attribute.name, ArrayRef(fault.attribute)).empty();
  };
  if (llvm::any_of(node.attributes, isMisspelling))
    return;
  Diagnostic &diagnostic = context.report(fault, "{0}", fault.message);
  Remedy remedy = fault.remedy;
  if (!remedy.changesAttribute() && infoOf(*node.op).supplyAttribute)
    remedy = context.get<RemedyTrial>().supplyAfterOthers(node);
  std::optional<std::pair<int64_t, Safety>> choice;
  if (remedy.changesAttribute())
    choice.emplace(remedy.values.front(), safeIf(remedy.isCertain));
  if (ElemType expected = node.is("Cast") ? expectedElem(context, node.result()) : ElemType::Undefined;
      isKnown(expected))
    choice.emplace(static_cast<int64_t>(expected), safeIf(isSurelyExpected(context, node.result(), expected)));
  if (choice)
    diagnostic.fix(choice->second, str("set {0} to {1}", fault.attribute, choice->first),
                   [&node, name = fault.attribute, value = choice->first](Rewriter &rewriter) {
                     rewriter.setAttribute(node, rewriter.intAttribute(name, value));
                   });
}

} // namespace

Rule rule() {
  return {
      .name = "missing-attribute",
      .fixes = Fixes::Sometimes,
      .summary = "A node lacks a required attribute.",
      .doc = "Runtimes refuse the model. The safe fix fills in Concat's `axis` or Cast's `to` when the types and "
             "shapes leave one value. Choosing the axis by the names of the sizes is a guess.",
      .help = "set the attribute when building the node",
      .whyNoFix = "more than one value would fit",
      .faults = {Fault::Kind::MissingAttribute},
      .onFault = check,
  };
}

} // namespace onnxlint::rules::missing_attribute
