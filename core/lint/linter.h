#pragma once

#include "core/lint/excerpt.h"
#include "core/lint/withdrawals.h"

namespace onnxlint {

struct LintOptions {
  std::vector<const Rule *> rules;
  /// The rules that were not selected. They report nothing, but still guard the fixes of the others.
  std::vector<const Rule *> unselected;
  DenseMap<const Rule *, Severity> severities;
  DenseSet<const Rule *> unfixable;
  /// Findings that it accepts are dropped, and not fixed.
  std::function<bool(const Finding &)> isSuppressed;
  bool describeGraph = false;
  const Withdrawals *withdrawals = nullptr;
};

/// Runs every rule in one walk over the model. Errors come first; the order is otherwise that of the model.
class Linter {
public:
  /// With `findsEveryFault`, `fatal` does not depend on which rules are selected.
  Linter(AnalysisManager &analyses, const LintOptions &options, bool findsEveryFault = false);

  /// Valid until the model changes, except for their findings.
  std::deque<Diagnostic> diagnostics;
  std::vector<Finding> findings() const;

  struct Fatal {
    const Rule *rule;
    Anchor anchor;
    std::string message;
    /// Only the assumed target objects.
    bool isForRuntimeOnly;
  };
  /// What stops the model from loading or running, whatever the user suppressed or made less severe.
  std::vector<Fatal> fatal;

private:
  void visit(const Instance &instance);
  ArrayRef<const Rule *> rulesFor(const Operator &op);
  void mergeInstances(const Function &function, size_t first);
  void excuseUncalledFunctions();
  void reviewFixes();
  void doubtWhatFollowsInvalidNodes();
  void finish(Diagnostic &diagnostic);

  const LintOptions &options_;
  RuleContext context_;
  UseCounts useCounts_;
  std::vector<const Rule *> rules_, graphRules_;
  std::array<SmallVector<const Rule *, 1>, Fault::kKindCount> faultRules_;
  std::vector<std::optional<SmallVector<const Rule *, 4>>> nodeRules_;
};

} // namespace onnxlint
