#include "core/lint/rule.h"
#include "rules/shared/declarations.h"
#include "rules/shared/retyping.h"

#include <llvm/ADT/Sequence.h>

namespace onnxlint::rules::missing_attribute {
namespace {

/// Whether the operands of a Concat could be joined along this axis. Sizes that only have other names may be equal.
bool canJoinAlong(const RuleContext &context, const Node &node, size_t axis) {
  ArrayRef<Dim> first = context.operandFact(node, 0).shape;
  return llvm::all_of(node.operands, [&](const Use &use) {
    ArrayRef<Dim> shape = context.fact(use.value).shape;
    return shape.size() == first.size() && llvm::all_of(llvm::seq(first.size()), [&](size_t other) {
             return other == axis || (shape[other] - first[other]).constant().value_or(0) == 0;
           });
  });
}

bool fitsDeclaredResult(const RuleContext &context, const Node &node, size_t axis) {
  Shape joined(context.operandFact(node, 0).shape);
  for (const Use &use : node.operands.drop_front())
    joined[axis] = joined[axis] + context.fact(use.value).shape[axis];
  return !node.result() || llvm::all_of(node.result()->declarations(), [&](const Declaration &declaration) {
    return fitsDeclaration({.ranked = true, .shape = joined}, declaration);
  });
}

/// The one axis that the shapes leave or, as a guess, the one along which the operands' sizes have other names.
std::optional<std::pair<int64_t, Safety>> concatAxis(const RuleContext &context, const Node &node) {
  ArrayRef<Dim> first = context.operandFact(node, 0).shape;
  SmallVector<size_t> axes;
  llvm::copy_if(llvm::seq(first.size()), std::back_inserter(axes),
                [&](size_t axis) { return canJoinAlong(context, node, axis); });
  if (axes.size() > 1)
    llvm::erase_if(axes, [&](size_t axis) { return !fitsDeclaredResult(context, node, axis); });
  Safety safety = safeIf(axes.size() == 1);
  if (axes.size() > 1)
    llvm::erase_if(axes, [&](size_t axis) {
      return llvm::all_of(node.operands,
                          [&](const Use &use) { return context.fact(use.value).shape[axis] == first[axis]; });
    });
  return axes.size() == 1 ? std::optional(std::pair<int64_t, Safety>(axes.front(), safety)) : std::nullopt;
}

void check(const Fault &fault, RuleContext &context) {
  const Node &node = *fault.node;
  auto isMisspelling = [&](const Attribute &attribute) {
    return !fault.schema->attribute(attribute.name) && !nearestName(attribute.name, ArrayRef(fault.attribute)).empty();
  };
  if (llvm::any_of(node.attributes, isMisspelling))
    return;
  Diagnostic &diagnostic = context.report(fault, "{0}", fault.message);
  auto choice = node.is("Concat") ? concatAxis(context, node) : std::nullopt;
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
