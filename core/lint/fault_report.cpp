#include "core/lint/fault_report.h"
#include "core/analysis/misnamed_axes.h"
#include "core/analysis/remedy_trial.h"
#include <llvm/ADT/StringExtras.h>

namespace onnxlint {

namespace {

const Value *reshaped(Builder &builder, const Value *value, const Tensor *constant, ArrayRef<int64_t> dims) {
  if (!constant || constant->external)
    return builder.op("Reshape", {value, builder.ints(dims)});
  Arena &arena = builder.rewriter().arena();
  return builder.constant(arena.make(Tensor{
      .elem = constant->elem, .dims = arena.copy(dims), .payloads = constant->payloads, .strings = constant->strings}));
}

void offerRemedy(const Fault &fault, RuleContext &context, Diagnostic &diagnostic) {
  const Remedy &remedy = fault.remedy;
  const Node &node = *fault.node;
  StringRef name = fault.attribute;
  size_t index = fault.operand.value_or(0);
  Safety safety = safeIf(remedy.isCertain);
  std::string role = fault.schema->input(index) ? fault.schema->input(index)->name : "";
  auto changeAttribute = [&](std::string title) {
    const auto &trial = context.get<RemedyTrial>();
    const Declaration *declared = trial.contradiction(node);
    StringRef changed = name;
    if (!fault.rival.empty() && trial.decidesBetweenRivals(node)) {
      changed = declared ? fault.rival : name;
      title =
          str("remove the attribute {0}, since the declared shapes follow {1}", changed, declared ? name : fault.rival);
      safety = std::min(declared ? Safety::Unsafe : safety, safeIf(trial.hasOneRivalry()));
    } else if (declared) {
      diagnostic.noFix(str("to {0} would contradict the declared shape of \"{1}\"", title, declared->value->name));
      return;
    }
    diagnostic.fix(safety, std::move(title), [=, &node](Rewriter &rewriter) {
      rewriter.setAttributes(node, remedy.appliedTo(node.attributes, changed, rewriter.arena()));
    });
  };
  switch (remedy.kind) {
  case Remedy::Kind::None: return;
  case Remedy::Kind::SetInt: return changeAttribute(str("set {0} to {1}", name, joined(remedy.values)));
  case Remedy::Kind::SetInts: return changeAttribute(str("set {0} to {1}", name, listed(remedy.values)));
  case Remedy::Kind::SetString: return changeAttribute(str("set {0} to \"{1}\"", name, remedy.text));
  case Remedy::Kind::SetStrings:
    return changeAttribute(str("set {0} to {1}", name, listed(llvm::split(remedy.text, ' '))));
  case Remedy::Kind::RemoveAttribute: return changeAttribute(str("remove the attribute {0}", name));
  case Remedy::Kind::ReshapeOperand:
    diagnostic.fix(safety, str("reshape {0} to {1}", role, listed(remedy.values)),
                   [=, &node, constant = context.operandFact(node, index).constant](Rewriter &rewriter) {
                     wrapOperand(rewriter, node, index, [&](Builder &builder, const Value *value) {
                       return reshaped(builder, value, constant, remedy.values);
                     });
                   });
    return;
  case Remedy::Kind::SqueezeOperand:
    diagnostic.fix(
        safety, str("drop the axes {0} of {1}", listed(remedy.values), role), [=, &node](Rewriter &rewriter) {
          wrapOperand(rewriter, node, index,
                      [&](Builder &builder, const Value *value) { return builder.squeeze(value, remedy.values); });
        });
    return;
  case Remedy::Kind::SetOperand:
    diagnostic.fix(safety, str("set {0} to {1}", role, listed(remedy.values)), [=, &node](Rewriter &rewriter) {
      wrapOperand(rewriter, node, index, [&](Builder &builder, const Value *) { return builder.ints(remedy.values); });
    });
    return;
  case Remedy::Kind::OmitOperand:
    diagnostic.fix(
        safety, str("drop {0}", role),
        [=, &node, isOptional = fault.schema->input(index)->arity == Schema::Arity::Optional](Rewriter &rewriter) {
          wrapOperand(rewriter, node, index, [&](Builder &builder, const Value *) {
            return isOptional ? nullptr : builder.numbers(ElemType::Float, int64_t{0}, {});
          });
        });
  }
}

} // namespace

Diagnostic *describeFault(const Fault &fault, RuleContext &context) {
  bool needsEqualAxes = fault.restsOnAxisNames && !context.get<MisnamedAxes>().failsAnyway(*fault.node);
  if (needsEqualAxes && !context.get<MisnamedAxes>().axes.empty())
    return nullptr;
  Diagnostic &diagnostic = context.report(fault, "{0}", fault.message);
  if (fault.oddity && !fault.mayNotHappen && !needsEqualAxes)
    context.rate(diagnostic, *fault.oddity);
  if (fault.mayNotHappen || needsEqualAxes)
    diagnostic.severity(Severity::Warning);
  if (needsEqualAxes)
    diagnostic.note("it can run only if axes that share a name are fed different sizes");
  offerRemedy(fault, context, diagnostic);
  return &diagnostic;
}

void reportFault(const Fault &fault, RuleContext &context) { describeFault(fault, context); }

} // namespace onnxlint
