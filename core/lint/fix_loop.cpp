#include "core/lint/fix_loop.h"

#include "core/analysis/weight_scan.h"
#include "core/ir/verifier.h"
#include "core/lint/excerpt.h"
#include "core/lint/gate.h"
#include "core/support/limits.h"

namespace onnxlint {
namespace {

/// The fixes of the earliest phase or, if that has a model-wide fix, the findings that share the first one.
std::vector<Diagnostic *> chooseFixes(std::deque<Diagnostic> &diagnostics, Safety allowed) {
  bool hasError =
      llvm::any_of(diagnostics, [](const Diagnostic &entry) { return entry.finding.severity == Severity::Error; });
  std::vector<Diagnostic *> chosen;
  for (Diagnostic &diagnostic : diagnostics) {
    // In a broken model, what looks unused may be what a repair needs.
    if (!diagnostic.finding.fix || diagnostic.finding.fix->safety > allowed ||
        (hasError && diagnostic.phase == FixPhase::Tidiness))
      continue;
    if (!chosen.empty() && diagnostic.phase < chosen.front()->phase)
      chosen.clear();
    if (chosen.empty() || diagnostic.phase == chosen.front()->phase)
      chosen.push_back(&diagnostic);
  }
  if (auto wide = llvm::find_if(chosen, [](const Diagnostic *entry) { return entry->isModelWide; });
      wide != chosen.end()) {
    const Diagnostic *first = *wide;
    llvm::erase_if(chosen, [&](const Diagnostic *entry) {
      return !entry->isModelWide || entry->finding.fix->title != first->finding.fix->title;
    });
  }
  return chosen;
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

/// Says whether anything changed.
bool applyFixes(Model &model, ArrayRef<Diagnostic *> fixes, bool describe, std::vector<Finding> &applied) {
  auto producers =
      llvm::to_vector<0>(llvm::map_range(fixes, [](Diagnostic *fix) { return producersFor(fix->anchor); }));
  Rewriter rewriter(model);
  // The graph text that each edit left.
  DenseMap<const Edit *, std::vector<std::string>> done;
  for (auto [diagnostic, read] : llvm::zip_equal(fixes, producers)) {
    const Edit *edit = (diagnostic->isModelWide ? fixes.front() : diagnostic)->edit.get();
    if (!done.contains(edit)) {
      if (!diagnostic->isModelWide && isStale(diagnostic->anchor, read, rewriter))
        continue;
      Rewriter::Journal journal;
      rewriter.recordIn(describe ? &journal : nullptr);
      (*edit)(rewriter);
      rewriter.recordIn(nullptr);
      done[edit] = describeEdit(model, journal);
    }
    applied.emplace_back(std::move(diagnostic->finding)).afterFix = done[edit];
  }
  return rewriter.changed();
}

/// Tells a long chain of faults, each of which shows once the one before is mended, from fixes that undo or feed each
/// other.
class Progress {
public:
  explicit Progress(const Model &model) {
    for (const Function *function : model.functions)
      originalNodes_[function] = function->nodeCount;
  }

  /// False once too many rounds have mended nothing but earlier fixes.
  bool record(ArrayRef<Diagnostic *> fixes) {
    bool isNew = false;
    for (const Diagnostic *fix : fixes) {
      const Anchor &anchor = fix->anchor;
      const void *place = anchor.declaration ? static_cast<const void *>(anchor.declaration) : anchor.node;
      if (!anchor.node || anchor.node->id < originalNodes_.lookup(anchor.graph->function))
        isNew |= mended_.insert({fix->finding.rule, place ? place : anchor.value}).second;
    }
    idleRounds_ += isNew ? 0 : 1;
    return ++rounds_ <= limits::kFixRounds && idleRounds_ <= limits::kIdleFixRounds;
  }

private:
  DenseMap<const Function *, uint32_t> originalNodes_;
  DenseSet<std::pair<const Rule *, const void *>> mended_;
  unsigned rounds_ = 0, idleRounds_ = 0;
};

} // namespace

Error fixUntilStable(Model &model, AnalysisManager &analyses, const LintOptions &options, Safety allowed,
                     FixResult &result) {
  Progress progress(model);
  std::optional<Gate> gate;
  while (true) {
    Linter linter(analyses, options, true);
    if (!gate)
      result.initial = linter.findings();
    std::vector<Diagnostic *> fixes = chooseFixes(linter.diagnostics, allowed);
    if (fixes.empty()) {
      result.remaining = linter.findings();
      result.fatal = std::move(linter.fatal);
      return gate ? gate->check(analyses, result.fatal) : Error::success();
    }
    if (!gate)
      gate.emplace(analyses, linter.fatal);
    if (!progress.record(fixes))
      return failure(
          str("the fixes do not settle; --unfixable={0} applies the others", fixes.front()->finding.rule->name));
    Timings::Scope timer(analyses.timings(), "apply fixes");
    if (!applyFixes(model, fixes, options.describeGraph, result.applied))
      return failure(str("the fix for {0} changed nothing", result.applied.back().rule->name));
    analyses.invalidate(PreservedAnalyses::none().preserve<WeightScan>());
    Timings::Scope verifying(analyses.timings(), "verify");
    if (Error error = verify(model))
      return failure(str("after the fix for {0}, {1}", result.applied.back().rule->name, toString(std::move(error))));
  }
}

} // namespace onnxlint
