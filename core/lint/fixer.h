#pragma once

#include "core/lint/gate.h"
#include "core/pass/pass_manager.h"

namespace onnxlint {

/// Fixing as a pass. Each round lints and applies fixes, and the pass manager verifies and repeats it. The last round
/// finds nothing to apply, and ends in the gate.
class Fixer {
public:
  Fixer(const LintOptions &options, Safety allowed) : options_(options), allowed_(allowed) {}

  /// It refers to this object, and is for one run.
  Pass pass();
  /// After the run has failed: the fixes that may be at fault. `error` is what the pass manager returned.
  Setback setbackFor(Error error);

  /// What the model had before any fix, and what it has now.
  std::vector<Finding> initial, remaining;
  std::vector<Finding> applied;
  /// Of the model as it is now.
  std::vector<Linter::Fatal> fatal;

private:
  /// A round, and a place in it.
  using EditIndex = std::pair<size_t, size_t>;
  struct Round {
    std::vector<Setback::Suspect> edits;
    /// For each edit: the first fix of the original model that it goes back to, which may be itself.
    std::vector<EditIndex> roots;
    /// It mended only what earlier fixes made or touched.
    bool isIdle = true;
  };

  Error runRound(Rewriter &rewriter, AnalysisManager &analyses);
  std::vector<Diagnostic *> choose(std::deque<Diagnostic> &diagnostics) const;
  Error apply(Rewriter &rewriter, ArrayRef<Diagnostic *> fixes);
  std::optional<EditIndex> rootOfMaker(const Anchor &anchor);
  Error checkProgress();
  Error checkGate(AnalysisManager &analyses);
  Error fail(Setback setback);

  const LintOptions &options_;
  Safety allowed_;
  std::optional<Gate> gate_;
  std::vector<Round> rounds_;
  /// For each fatal finding of the latest lint, by its rule and place: how many rounds had run when it appeared.
  DenseMap<std::pair<const Rule *, const void *>, size_t> appearedAfter_;
  DenseMap<const Function *, uint32_t> originalNodes_;
  /// The faults of the original model that have had a fix: a rule and place, an operand and an attribute.
  using Site = std::tuple<std::pair<const Rule *, const void *>, size_t, StringRef>;
  DenseMap<Site, EditIndex> mended_;
  /// By function: from which id on its nodes were made by edits of which root.
  DenseMap<const Function *, std::map<uint32_t, EditIndex>> makers_;
  std::optional<Setback> setback_;
};

} // namespace onnxlint
