#pragma once

#include "core/lint/linter.h"

namespace onnxlint {

/// Refuses a change that brings in a fault, however many faults the model had before.
///
/// Mending one fault can also uncover another: nothing is known of the values after a node that fails, so nothing is
/// reported there. The gate therefore remembers where the first lint could not see, and excuses only what lies there.
class Gate {
public:
  /// From the model before the change.
  Gate(AnalysisManager &analyses, ArrayRef<Linter::Fatal> fatal);

  /// A fault that the change brought in; null if there is none.
  const Linter::Fatal *findNew(AnalysisManager &analyses, ArrayRef<Linter::Fatal> fatal) const;

  static std::string describe(const Linter::Fatal &fault) {
    return str("would bring in a fault ({0}: {1})", fault.rule->name, fault.message);
  }

private:
  /// A rule, and a node, a value or null. Values outlive the nodes that a fix replaces, and the other way round.
  DenseSet<std::pair<const Rule *, const void *>> known_;
  llvm::SetVector<const Node *> uncheckedNodes_;
  llvm::SetVector<const Value *> uncheckedValues_;
  /// Inlining copies the faults of a function to new nodes.
  DenseSet<const Rule *> rulesInFunctions_;
  uint32_t mainNodeCount_;
};

} // namespace onnxlint
