#include "core/lint/rule.h"

namespace onnxlint {

StringRef severityName(Severity severity) {
  constexpr std::array<StringRef, 3> kNames{"info", "warning", "error"};
  return kNames[static_cast<size_t>(severity)];
}

Anchor::Anchor(const Fault &fault) : Anchor(*fault.node, fault.attribute) {
  if (fault.kind == Fault::Kind::ResultType) {
    value = node->result(fault.operand.value_or(0));
  } else if (fault.operand && !node->attribute(fault.attribute)) {
    operand = fault.operand;
    value = node->operand(*fault.operand);
  }
}

Edit inSequence(std::vector<Edit> edits) {
  return [edits = std::move(edits)](Rewriter &rewriter) {
    for (const Edit &edit : edits)
      edit(rewriter);
  };
}

Diagnostic &Diagnostic::note(std::string text) {
  finding.notes.push_back(std::move(text));
  return *this;
}

Diagnostic &Diagnostic::help(std::string text) {
  finding.help = std::move(text);
  return *this;
}

Diagnostic &Diagnostic::label(std::string text) {
  finding.label = std::move(text);
  return *this;
}

Diagnostic &Diagnostic::severity(Severity level) {
  finding.severity = level;
  return *this;
}

Diagnostic &Diagnostic::concerns(const Target &target) {
  if (StringRef name = target.description().name; !llvm::is_contained(finding.targets, name))
    finding.targets.push_back(name.str());
  return *this;
}

Diagnostic &Diagnostic::fix(Safety safety, std::string title, Edit apply) {
  return fixTogether(safety, std::move(title), std::make_shared<Edit>(std::move(apply)));
}

Diagnostic &Diagnostic::fixTogether(Safety safety, std::string title, std::shared_ptr<const Edit> shared) {
  finding.fix = {std::move(title), safety};
  finding.whyNoFix.clear();
  edit = std::move(shared);
  return *this;
}

Diagnostic &Diagnostic::fixModel(FixIdentity fixIdentity, Safety safety, std::string title, Edit apply) {
  isModelWide = true;
  identity = {fixIdentity.subject ? fixIdentity.subject : finding.rule, fixIdentity.variant};
  return fix(safety, std::move(title), std::move(apply));
}

Diagnostic &Diagnostic::makeGuess(StringRef reason) {
  if (finding.fix && std::exchange(finding.fix->safety, Safety::Unsafe) == Safety::Safe)
    note(("the fix is a guess: " + reason).str());
  return *this;
}

Diagnostic &Diagnostic::inPhase(FixPhase when) {
  phase = when;
  return *this;
}

Diagnostic &Diagnostic::noFix(std::string reason) {
  finding.fix.reset();
  finding.whyNoFix = std::move(reason);
  return *this;
}

RuleContext::RuleContext(AnalysisManager &analyses, std::deque<Diagnostic> &diagnostics)
    : analyses(analyses), model(analyses.model()), settings(analyses.settings()), shapes(analyses.get<ShapeAnalysis>()),
      operators(analyses.get<OperatorAnalysis>()), diagnostics_(diagnostics), instance_(&shapes.main()) {}

Diagnostic &RuleContext::add(const Anchor &anchor, std::string message) {
  return diagnostics_.emplace_back(Diagnostic{.finding = {rule_, rule_->severity, std::move(message)},
                                              .anchor = anchor,
                                              .instance = instance_,
                                              .phase = rule_->phase});
}

Diagnostic &RuleContext::block(Diagnostic &diagnostic, const Target &target) const {
  Finding &finding = diagnostic.finding;
  bool isStated = !settings.targets.stated.empty();
  bool blocksAnother = !finding.targets.empty() && finding.severity == Severity::Error;
  finding.blocksRuntime = !isStated;
  return diagnostic.concerns(target).severity(
      blocksAnother || (isStated && settings.targets.isMeasured(target)) ? Severity::Error : Severity::Warning);
}

Diagnostic &RuleContext::rate(Diagnostic &diagnostic, const Oddity &oddity) const {
  const Operator *op = diagnostic.anchor.node ? diagnostic.anchor.node->op : nullptr;
  diagnostic.severity(Severity::Warning);
  for (const Target &target : settings.targets.all()) {
    if (!target.refuses(oddity, op))
      continue;
    if (oddity.breaksSpecification && settings.targets.stated.empty())
      return diagnostic.severity(Severity::Error);
    block(diagnostic, target);
  }
  return diagnostic;
}

std::string describe(const Node &node) {
  if (!node.name.empty())
    return str("node \"{0}\"", node.name);
  return node.result() ? str("the {0} that gives \"{1}\"", *node.op, node.result()->name) : str("a {0} node", *node.op);
}

} // namespace onnxlint
