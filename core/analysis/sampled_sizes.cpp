#include "core/analysis/sampled_sizes.h"

namespace onnxlint {

SampledSizes::SampledSizes(AnalysisManager &analyses) {
  const auto &shapes = analyses.get<ShapeAnalysis>();
  std::vector<Requirement> requirements = shapes.requirements();
  for (unsigned variant : {1, 30})
    if (std::optional<AxisSizes> sizes = findSizes(shapes.inputAxes(), requirements, variant))
      samples_.push_back(std::move(*sizes));
}

bool SampledSizes::differ(Dim a, Dim b) const {
  if (a == b || !dependsOnInputsAlone(a) || !dependsOnInputsAlone(b))
    return false;
  return llvm::any_of(samples_, [&](const AxisSizes &sizes) {
    return evaluate(a - b, [&](const Atom &axis) { return sizes.lookup(&axis); }).value_or(0) != 0;
  });
}

} // namespace onnxlint
