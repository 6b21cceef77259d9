#pragma once

#include "core/analysis/shape_analysis.h"

namespace onnxlint::traced {

/// Pools whose window was the whole of the traced input, as in `avg_pool2d(x, x.shape[2:])`.
class FrozenGlobalPools {
public:
  static constexpr StringRef kName = "frozen-global-pools";
  explicit FrozenGlobalPools(AnalysisManager &analyses);

  /// The pool that would meet this requirement at every size if it gave one element. Null if there is none.
  const Node *causeOf(const Requirement &pin) const;

private:
  const Instance &facts_;
  std::vector<const Node *> candidates_;
};

} // namespace onnxlint::traced
