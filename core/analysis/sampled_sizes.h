#pragma once

#include "core/analysis/shape_analysis.h"

namespace onnxlint {

/// Compares sizes at inputs that meet the model's constraints, so that a constraint is not mistaken for a fault.
class SampledSizes {
public:
  static constexpr StringRef kName = "sampled-sizes";
  explicit SampledSizes(AnalysisManager &analyses);

  /// False if it cannot be told.
  bool differ(Dim a, Dim b) const;

private:
  SmallVector<AxisSizes, 2> samples_;
};

} // namespace onnxlint
