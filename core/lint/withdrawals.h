#pragma once

#include "core/lint/rule.h"

namespace onnxlint {

/// Names a finding in a way that holds when the same model is read again and changed alike.
using FindingKey = uint64_t;
FindingKey keyOf(const Diagnostic &diagnostic);

/// A repair that went wrong, after which the model must be dropped.
struct Setback {
  /// One edit, with the findings that it repairs.
  struct Suspect {
    const Rule *rule;
    SmallVector<FindingKey, 1> findings;
  };
  /// Follows "the fix was withdrawn, since".
  std::string reason;
  std::vector<Suspect> suspects;
  /// Otherwise at least one is.
  bool areAllAtFault = false;
};

/// Makes each fix a transaction, at no cost to a repair that goes well: after a setback the model is read again, and
/// repaired without the fix that caused it.
///
/// A setback names the fixes of one round. If there are several, the next attempt applies them in two rounds, so its
/// setback names half as many. Of 1,000 fixes, the one at fault is thus found in 10 attempts.
class Withdrawals {
public:
  /// Every call withdraws or splits something, so the attempts come to an end.
  void learn(const Setback &setback);

  /// Takes away a withdrawn fix, and says why.
  void applyTo(Diagnostic &diagnostic) const;
  /// Only fixes of one batch share a round.
  unsigned batchOf(const Diagnostic &diagnostic) const {
    return batches_.empty() ? 0 : batches_.lookup(keyOf(diagnostic));
  }

private:
  unsigned setbacks_ = 0;
  DenseMap<FindingKey, unsigned> batches_;
  DenseMap<FindingKey, std::string> reasons_;
  DenseMap<const Rule *, std::string> reasonsByRule_;
};

} // namespace onnxlint
