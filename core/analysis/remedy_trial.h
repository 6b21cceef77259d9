#pragma once

#include "core/analysis/shape_analysis.h"

namespace onnxlint {

/// Holds the remedies that set or remove an attribute against the model's declarations. If Conv's `kernel_shape` is
/// dropped in favour of its weight and the declared result then stops fitting, the weight may be what is wrong.
class RemedyTrial {
public:
  static constexpr StringRef kName = "remedy-trial";
  explicit RemedyTrial(AnalysisManager &analyses);

  /// A declaration after the node that the remedies would make false; null if there is none.
  const Declaration *contradiction(const Node &node) const { return contradictions_.lookup(&node); }
  /// For a node with two attributes that contradict each other: whether the declarations fit just one of them.
  bool decidesBetweenRivals(const Node &node) const {
    return contradictions_.contains(&node) != rivalContradictions_.contains(&node);
  }
  /// With several such nodes, a declaration after two of them cannot tell which is to blame.
  bool hasOneRivalry() const { return rivalries_ == 1; }
  /// For a node of the main function whose operands' shapes an earlier fault hides: the remedy for its missing
  /// attribute, once the earlier ones are applied. This lets one round mend a whole chain.
  Remedy supplyAfterOthers(const Node &node) const { return supplied_.lookup(&node); }

private:
  DenseMap<const Node *, Remedy> supplied_;
  DenseMap<const Node *, const Declaration *> contradictions_, rivalContradictions_;
  size_t rivalries_ = 0;
};

} // namespace onnxlint
