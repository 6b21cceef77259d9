#pragma once

#include "core/analysis/shape_analysis.h"

namespace onnxlint {

/// An axis for which `--dim` gives a range.
struct RangedAxis {
  const Atom *symbol;
  int64_t low, high;
};
std::vector<RangedAxis> rangedAxes(const ShapeAnalysis &shapes, const Settings &settings);

/// These sizes, and the value of each switch that the user feeds only one.
ShapeAnalysis::Assumptions assumingFedValues(const AxisSizes &sizes, const Settings &settings);
/// `batch = 1, tokens = 0`
std::string describeSizes(const ShapeAnalysis &shapes, const AxisSizes &sizes);

} // namespace onnxlint
