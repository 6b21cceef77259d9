#include "core/lint/linter.h"

#include "core/analysis/downstream.h"
#include "core/analysis/liveness.h"
#include "core/lint/exporter.h"

#include <llvm/ADT/StringExtras.h>

namespace onnxlint {
namespace {

bool namesOperator(const Rule &rule, const Operator &op) {
  return rule.operators.empty() || llvm::is_contained(llvm::split(rule.operators, ' '), op.name);
}

} // namespace

Linter::Linter(AnalysisManager &analyses, const LintOptions &options, bool findsEveryFault)
    : options_(options), context_(analyses, diagnostics), rules_(options.rules),
      nodeRules_(analyses.model().operatorCount) {
  if (findsEveryFault)
    llvm::copy_if(options.unselected, std::back_inserter(rules_),
                  [](const Rule *rule) { return rule->severity == Severity::Error || rule->mayRaiseErrors; });
  for (const Rule *rule : rules_) {
    if (rule->onGraph)
      graphRules_.push_back(rule);
    for (Fault::Kind kind : rule->faults)
      faultRules_[static_cast<size_t>(kind)].push_back(rule);
    if (rule->onModel) {
      Timings::Scope timer(analyses.timings(), rule->name);
      context_.rule_ = rule;
      rule->onModel(context_);
    }
  }
  Timings::Scope timer(analyses.timings(), "rules on nodes");
  for (const Function *function : context_.model.functions) {
    size_t first = diagnostics.size();
    for (const Instance *instance : context_.shapes.instancesOf(*function))
      visit(*instance);
    mergeInstances(*function, first);
  }
  excuseUncalledFunctions();
  for (const Diagnostic &diagnostic : diagnostics)
    if (const Finding &finding = diagnostic.finding;
        findsEveryFault && (finding.severity == Severity::Error || finding.blocksRuntime))
      fatal.push_back({finding.rule, diagnostic.anchor, finding.message, finding.blocksRuntime});
  if (rules_.size() > options.rules.size())
    llvm::erase_if(diagnostics,
                   [&](const Diagnostic &entry) { return llvm::is_contained(options.unselected, entry.finding.rule); });
  if (options.withdrawals)
    for (Diagnostic &diagnostic : diagnostics)
      options.withdrawals->applyTo(diagnostic);
  reviewFixes();
  doubtWhatFollowsInvalidNodes();
  for (Diagnostic &diagnostic : diagnostics)
    finish(diagnostic);
  if (options.isSuppressed)
    llvm::erase_if(diagnostics, [&](const Diagnostic &diagnostic) { return options.isSuppressed(diagnostic.finding); });
}

ArrayRef<const Rule *> Linter::rulesFor(const Operator &op) {
  auto &rules = nodeRules_[op.id];
  if (!rules)
    llvm::copy_if(rules_, std::back_inserter(rules.emplace()),
                  [&](const Rule *rule) { return rule->onNode && namesOperator(*rule, op); });
  return *rules;
}

void Linter::visit(const Instance &instance) {
  context_.instance_ = &instance;
  forEachGraph(*instance.function->body, [&](const Graph &graph) {
    for (const Rule *rule : graphRules_) {
      Timings::Scope timer(context_.analyses.timings(), rule->name);
      context_.rule_ = rule;
      rule->onGraph(graph, context_);
    }
    for (const Node &node : graph.nodes)
      for (const Rule *rule : rulesFor(*node.op))
        // A rule for certain operators reads their attributes, which a reference hides.
        if (rule->operators.empty() || !hasReferences(node.attributes)) {
          context_.rule_ = rule;
          rule->onNode(node, context_);
        }
  });
  // What a dead branch would do is beside the point; a rule of its own asks whether it stops the load.
  for (const Fault &fault : llvm::make_filter_range(instance.faults, std::not_fn(&Fault::isInDeadBranch)))
    for (const Rule *rule : faultRules_[static_cast<size_t>(fault.kind)]) {
      size_t first = diagnostics.size();
      context_.rule_ = rule;
      rule->onFault(fault, context_);
      for (Diagnostic &diagnostic : llvm::drop_begin(diagnostics, first))
        if (diagnostic.hasFix() && !diagnostic.isModelWide && !fault.attribute.empty() &&
            hasReferences(fault.node->attributes))
          diagnostic.noFix("the node takes an attribute from its callers");
    }
}

void Linter::mergeInstances(const Function &function, size_t first) {
  size_t instanceCount = context_.shapes.instancesOf(function).size();
  if (instanceCount < 2)
    return;
  using Key = std::tuple<const void *, const void *, const void *, const void *, size_t, StringRef>;
  struct Seen {
    size_t index, agreeing = 0, reporting = 0;
  };
  DenseMap<Key, Seen> seen;
  size_t kept = first;
  for (size_t index = first; index < diagnostics.size(); ++index) {
    const Anchor &anchor = diagnostics[index].anchor;
    const void *subject = anchor.declaration ? static_cast<const void *>(anchor.declaration) : anchor.value;
    Key key{diagnostics[index].finding.rule,   anchor.graph,    anchor.node, subject,
            anchor.operand.value_or(SIZE_MAX), anchor.attribute};
    auto [entry, isNew] = seen.try_emplace(key, Seen{kept});
    if (isNew)
      std::swap(diagnostics[kept++], diagnostics[index]);
    const Finding &original = diagnostics[entry->second.index].finding,
                  &repeat = isNew ? original : diagnostics[index].finding;
    ++entry->second.reporting;
    entry->second.agreeing += original.fix && repeat.fix && original.fix->title == repeat.fix->title &&
                              original.fix->safety == repeat.fix->safety;
  }
  diagnostics.resize(kept);
  for (const auto &[key, entry] : seen) {
    Diagnostic &diagnostic = diagnostics[entry.index];
    if (!diagnostic.hasFix() || diagnostic.isModelWide || entry.agreeing >= instanceCount)
      continue;
    // A fault in one call can hide the types of the next.
    const Node *node = diagnostic.anchor.node;
    size_t hidden = llvm::count_if(context_.shapes.instancesOf(function), [&](const Instance *instance) {
      return node && instance != diagnostic.instance && llvm::any_of(node->operands, [&](const Use &use) {
               return use.value && !(*instance)[use.value].type.known() && !(*instance)[use.value].absent;
             });
    });
    if (entry.agreeing == entry.reporting && entry.agreeing + hidden >= instanceCount)
      diagnostic.makeGuess("the types in other calls of the function are not known");
    else
      diagnostic.noFix(kCallsDiffer.str());
  }
}

/// A runtime may never look at the nodes of a function that nothing calls.
void Linter::excuseUncalledFunctions() {
  if (context_.model.localFunctions().empty() || !context_.shapes.recursions().empty())
    return;
  for (Diagnostic &diagnostic : diagnostics)
    if (const Node *node = diagnostic.anchor.node;
        node && diagnostic.finding.severity == Severity::Error && !context_.get<Liveness>().isCalled(node->function()))
      context_.rate(diagnostic, oddity::kFaultInUncalledFunction);
}

void Linter::reviewFixes() {
  context_.instance_ = &context_.shapes.main();
  for (const Rule *rule : llvm::concat<const Rule *const>(options_.rules, options_.unselected)) {
    std::vector<Diagnostic *> fixable;
    if (rule->reviewFixes)
      llvm::copy_if(llvm::make_pointer_range(diagnostics), std::back_inserter(fixable),
                    [](const Diagnostic *entry) { return entry->hasFix(); });
    if (!fixable.empty())
      rule->reviewFixes(fixable, context_);
  }
}

// Inference reads a node whose types, form or operand are wrong in the likeliest way, and carries on. Until the node is
// mended, a fix that declares or casts to what follows from that reading would overwrite the evidence for another.
void Linter::doubtWhatFollowsInvalidNodes() {
  std::vector<Diagnostic *> reliant;
  DenseSet<const Node *> mended;
  for (Diagnostic &diagnostic : diagnostics) {
    if (!diagnostic.hasFix() || diagnostic.finding.fix->safety != Safety::Safe ||
        options_.unfixable.contains(diagnostic.finding.rule))
      continue;
    const PhaseTraits &phase = traitsOf(diagnostic.phase);
    if (!comesBefore(FixPhase::Types, diagnostic.phase))
      mended.insert(diagnostic.anchor.node);
    else if (diagnostic.anchor.declaration ? phase.declaresInferred : phase.buildsOnInferred)
      reliant.push_back(&diagnostic);
  }
  std::vector<const Node *> open;
  for (const Instance &instance : context_.shapes.instances())
    for (const Fault &fault : instance.faults)
      if ((fault.kind <= Fault::Kind::OperandTypesDiffer || (fault.restriction && fault.operand)) &&
          !mended.contains(fault.node))
        open.push_back(fault.node);
  if (reliant.empty() || open.empty())
    return;
  Downstream guessed(context_.analyses, open);
  for (Diagnostic *diagnostic : reliant)
    if (const Anchor &anchor = diagnostic->anchor;
        anchor.declaration ? diagnostic->isModelWide || guessed.contains(anchor.value) : guessed.contains(anchor.node))
      diagnostic->makeGuess("an invalid node must be mended first");
}

void Linter::finish(Diagnostic &diagnostic) {
  Finding &finding = diagnostic.finding;
  const Rule &rule = *finding.rule;
  if (auto chosen = options_.severities.find(&rule); chosen != options_.severities.end())
    finding.severity = chosen->second;
  if (finding.help.empty())
    finding.help = rule.help;
  if (StringRef(finding.help).contains('{'))
    finding.help = inWordsOf(exporterOf(context_.model), finding.help);
  if (finding.fix && options_.unfixable.contains(&rule))
    diagnostic.noFix("the rule is set as unfixable");
  bool addsNodes = traitsOf(diagnostic.phase).addsNodes && !diagnostic.isModelWide;
  if (finding.fix && addsNodes && diagnostic.anchor.graph && diagnostic.anchor.graph->function->opset().value_or(7) < 7)
    diagnostic.noFix("the model must be converted to opset 7 or later first");
  if (!finding.fix && finding.whyNoFix.empty())
    finding.whyNoFix = rule.whyNoFix;
  constexpr size_t kShownCalls = 4;
  size_t calls = 0;
  for (const Instance *inner = diagnostic.instance; inner->callSite && calls++ < kShownCalls; inner = inner->caller)
    diagnostic.note(str("in function {0}, as called by {1}", inner->function->name, describe(*inner->callSite)));
  describeAnchor(diagnostic, context_.shapes, options_.describeGraph ? &useCounts_ : nullptr);
}

std::vector<Finding> Linter::findings() const {
  std::vector<Finding> all;
  all.reserve(diagnostics.size());
  for (Severity severity : {Severity::Error, Severity::Warning, Severity::Info})
    for (const Diagnostic &diagnostic : diagnostics)
      if (diagnostic.finding.severity == severity)
        all.push_back(diagnostic.finding);
  return all;
}

} // namespace onnxlint
