#include "core/lint/fixer.h"
#include "core/analysis/weight_scan.h"
#include "core/support/limits.h"

#include <llvm/ADT/ScopeExit.h>

namespace onnxlint {

namespace {

std::pair<const Rule *, const void *> placeOf(const Rule *rule, const Anchor &anchor) {
  const void *place = anchor.declaration ? static_cast<const void *>(anchor.declaration) : anchor.node;
  return {rule, place ? place : anchor.value};
}

/// The nodes whose results a fix may have captured through its anchor.
SmallVector<const Node *, 2> producersFor(const Anchor &anchor) {
  SmallVector<const Node *, 2> producers;
  for (const Use &use : anchor.node ? anchor.node->operands : ArrayRef<Use>())
    if (use.value && use.value->producer)
      producers.push_back(use.value->producer);
  return producers;
}

bool isStale(const Anchor &anchor, ArrayRef<const Node *> producers, const Rewriter &rewriter) {
  if (anchor.declaration)
    return rewriter.touched(anchor.declaration);
  bool readsErased = llvm::any_of(producers, [](const Node *producer) { return !producer->graph; });
  return readsErased || (anchor.node ? rewriter.touched(anchor.node) : rewriter.touched(anchor.value));
}

} // namespace

Pass Fixer::pass() {
  auto run = [this](Rewriter &rewriter, AnalysisManager &analyses) -> Expected<PreservedAnalyses> {
    if (Error error = runRound(rewriter, analyses))
      return error;
    return PreservedAnalyses::none().preserve<WeightScan>();
  };
  return {.name = "fix", .summary = "Apply the fixes of the rules", .run = run, .repeats = true};
}

Error Fixer::runRound(Rewriter &rewriter, AnalysisManager &analyses) {
  Linter linter(analyses, options_, true);
  fatal = std::move(linter.fatal);
  std::vector<Diagnostic *> fixes = choose(linter.diagnostics);
  if (fixes.empty())
    remaining = linter.findings();
  if (rounds_.empty()) {
    initial = linter.findings();
    if (fixes.empty())
      return Error::success();
    gate_.emplace(analyses, fatal);
    for (const Function *function : analyses.model().functions)
      originalNodes_[function] = function->nodeCount;
  }
  auto earlier = std::exchange(appearedAfter_, decltype(appearedAfter_)());
  for (const Linter::Fatal &fault : fatal) {
    auto known = earlier.find(placeOf(fault.rule, fault.anchor));
    appearedAfter_.try_emplace(placeOf(fault.rule, fault.anchor),
                               known == earlier.end() ? rounds_.size() : known->second);
  }
  if (fixes.empty())
    return checkGate(analyses);
  if (Error error = apply(rewriter, fixes))
    return error;
  return checkProgress();
}

/// The fixes of the earliest phase or, if that has a model-wide fix, the findings that share the first one.
std::vector<Diagnostic *> Fixer::choose(std::deque<Diagnostic> &diagnostics) const {
  bool hasError =
      llvm::any_of(diagnostics, [](const Diagnostic &entry) { return entry.finding.severity == Severity::Error; });
  std::vector<Diagnostic *> chosen;
  for (Diagnostic &diagnostic : diagnostics) {
    // In a broken model, what looks unused may be what a repair needs.
    if (!diagnostic.finding.fix || diagnostic.finding.fix->safety > allowed_ ||
        (hasError && diagnostic.phase == FixPhase::Tidiness))
      continue;
    if (!chosen.empty() && comesBefore(diagnostic.phase, chosen.front()->phase))
      chosen.clear();
    if (chosen.empty() || diagnostic.phase == chosen.front()->phase)
      chosen.push_back(&diagnostic);
  }
  if (auto wide = llvm::find_if(chosen, std::mem_fn(&Diagnostic::isModelWide)); wide != chosen.end())
    llvm::erase_if(chosen, [identity = (*wide)->identity](const Diagnostic *entry) {
      return !entry->isModelWide || entry->identity != identity;
    });
  else if (const Withdrawals *withdrawals = options_.withdrawals; withdrawals && !chosen.empty())
    llvm::erase_if(chosen, [&, batch = withdrawals->batchOf(*chosen.front())](const Diagnostic *entry) {
      return withdrawals->batchOf(*entry) != batch;
    });
  return chosen;
}

Error Fixer::apply(Rewriter &rewriter, ArrayRef<Diagnostic *> fixes) {
  struct Planned {
    FindingKey key;
    SmallVector<const Node *, 2> producers;
    /// Nothing for a node that a fix made.
    std::optional<Site> site;
    std::optional<EditIndex> root;
  };
  // An edit may erase what a later anchor points at.
  auto plans = llvm::to_vector<0>(llvm::map_range(fixes, [&](const Diagnostic *fix) {
    const Anchor &anchor = fix->anchor;
    Planned plan{keyOf(*fix), producersFor(anchor)};
    if (!anchor.node || anchor.node->id < originalNodes_.lookup(anchor.graph->function))
      plan.site = {placeOf(fix->finding.rule, anchor), anchor.operand.value_or(SIZE_MAX), anchor.attribute};
    if (auto earlier = plan.site ? mended_.find(*plan.site) : mended_.end(); earlier != mended_.end())
      plan.root = earlier->second;
    else if (!plan.site)
      plan.root = rootOfMaker(anchor);
    return plan;
  }));
  Round &round = rounds_.emplace_back();
  // For each edit made: its place in the round, and the graph text that it left.
  DenseMap<const Edit *, std::pair<size_t, std::vector<std::string>>> done;
  for (auto [diagnostic, plan] : llvm::zip_equal(fixes, plans)) {
    const Edit *edit = (diagnostic->isModelWide ? fixes.front() : diagnostic)->edit.get();
    if (!done.contains(edit)) {
      if (!diagnostic->isModelWide && isStale(diagnostic->anchor, plan.producers, rewriter))
        continue;
      Rewriter::Journal journal;
      rewriter.recordIn(options_.describeGraph ? &journal : nullptr);
      auto stopRecording = llvm::make_scope_exit([&] { rewriter.recordIn(nullptr); });
      round.roots.push_back(plan.root.value_or(EditIndex(rounds_.size() - 1, round.edits.size())));
      round.edits.push_back({diagnostic->finding.rule});
      if (const Graph *graph = diagnostic->anchor.graph)
        makers_[graph->function][graph->function->nodeCount] = round.roots.back();
      try {
        (*edit)(rewriter);
      } catch (const Rewriter::Stale &) {
        // In a round of its own it may well work.
        round.edits.back().findings.push_back(plan.key);
        return fail({"it edits a node that is gone", round.edits});
      }
      done[edit] = {round.edits.size() - 1, describeEdit(rewriter.model(), journal)};
    }
    if (plan.site && mended_.try_emplace(*plan.site, round.roots[done[edit].first]).second)
      round.isIdle = false;
    round.edits[done[edit].first].findings.push_back(plan.key);
    applied.emplace_back(std::move(diagnostic->finding)).afterFix = done[edit].second;
  }
  return rewriter.changed() ? Error::success() : fail({"it changed nothing", round.edits, true});
}

std::optional<Fixer::EditIndex> Fixer::rootOfMaker(const Anchor &anchor) {
  const std::map<uint32_t, EditIndex> &makers = makers_[anchor.graph->function];
  auto later = makers.upper_bound(anchor.node->id);
  return later == makers.begin() ? std::nullopt : std::optional(std::prev(later)->second);
}

/// Tells a long chain of faults, each of which shows once the one before is mended, from fixes that undo or feed each
/// other. What is withdrawn is the fixes that set those going, so that no half of a circle is left in the model.
Error Fixer::checkProgress() {
  if (rounds_.size() <= limits::kFixRounds &&
      llvm::count_if(rounds_, std::mem_fn(&Round::isIdle)) <= limits::kIdleFixRounds)
    return Error::success();
  llvm::SetVector<EditIndex> roots;
  for (const Round &round : ArrayRef(rounds_).take_back(limits::kIdleFixRounds / 2))
    if (round.isIdle || &round == &rounds_.back())
      roots.set_union(round.roots);
  Setback setback{.reason = "the fixes would never come to an end", .areAllAtFault = true};
  for (auto [round, place] : roots)
    setback.suspects.push_back(rounds_[round].edits[place]);
  return fail(std::move(setback));
}

Error Fixer::checkGate(AnalysisManager &analyses) {
  const Linter::Fatal *fault = gate_->findNew(analyses, fatal);
  if (!fault)
    return Error::success();
  size_t after = appearedAfter_.lookup(placeOf(fault->rule, fault->anchor));
  return fail({"it " + Gate::describe(*fault), rounds_[std::max<size_t>(after, 1) - 1].edits});
}

Error Fixer::fail(Setback setback) { return failure(setback_.emplace(std::move(setback)).reason); }

Setback Fixer::setbackFor(Error error) {
  std::string message = toString(std::move(error));
  assert(!rounds_.empty() && "only an edit can make the pass fail");
  return setback_.value_or(Setback{message, rounds_.back().edits});
}

} // namespace onnxlint
