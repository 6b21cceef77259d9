#pragma once

#include "core/pass/pass_manager.h"
#include "passes/simplify/known_values.h"

/// The steps of `simplify`. Each keeps the values for every input on which the model ran. They edit the main graph and
/// its subgraphs, which must be sorted and have unique names, and leave what they make unused to be removed after them.
namespace onnxlint::simplify {

struct Round {
  Rewriter &rewriter;
  AnalysisManager &analyses;
  const KnownValues &known;

  /// Those that exist now, each before the nodes of its subgraphs.
  std::vector<const Node *> nodes() const;
  /// Replaces a node by a Constant for each result that has a tensor. The others must be unused.
  void replaceByConstants(const Node &node, ArrayRef<const Tensor *> tensors) const;
  /// Makes everything that reads the node's first result read `value`, as far as the names of outputs allow.
  void bypass(const Node &node, const Value &value) const;
};

using Step = Error (*)(const Round &);

Error inlineUsefulCalls(const Round &round), inlineDecidedBranches(const Round &round),
    foldSmallConstants(const Round &round), foldLargeConstants(const Round &round), foldTargets(const Round &round),
    spellOutDisputedSizes(const Round &round), padDisputedPoolsExactly(const Round &round),
    removeNoOps(const Round &round), mergeChains(const Round &round), shareConstants(const Round &round),
    shareNodes(const Round &round);

/// Runs the steps until they change nothing, and removes what each leaves unused.
Pass passOf(StringRef name, StringRef summary, std::vector<Step> steps);

} // namespace onnxlint::simplify
