#pragma once

#include "core/analysis/shape_analysis.h"

namespace onnxlint {

/// Input axes whose name claims a size that the graph does not let them have.
class MisnamedAxes {
public:
  static constexpr StringRef kName = "misnamed-axes";
  explicit MisnamedAxes(AnalysisManager &analyses);

  struct Entry {
    const Value *input;
    unsigned axis;
    /// The size that it must have, over the other axes' names.
    Dim needed;
    const Node *node;
  };
  std::vector<Entry> axes;

  /// For a node that fails when axes of one name are equal: whether it fails when they are free, too.
  bool failsAnyway(const Node &node) const { return !sharesNames_ || failing_.contains(&node); }

private:
  bool sharesNames_ = false;
  DenseSet<const Node *> failing_;
};

} // namespace onnxlint
