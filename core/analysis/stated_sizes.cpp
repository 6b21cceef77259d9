#include "core/analysis/stated_sizes.h"

#include "core/support/text.h"

namespace onnxlint {

std::vector<RangedAxis> rangedAxes(const ShapeAnalysis &shapes, const Settings &settings) {
  std::vector<RangedAxis> axes;
  if (settings.dimRanges.empty())
    return axes;
  for (const Atom *symbol : shapes.inputAxes())
    for (const std::string &name : {positionalAxisName(*symbol->source, symbol->axis), symbol->name.str()})
      if (auto range = settings.dimRanges.find(name); range != settings.dimRanges.end()) {
        axes.push_back({symbol, range->second.first, range->second.second});
        break;
      }
  return axes;
}

ShapeAnalysis::Assumptions assumingFedValues(const AxisSizes &sizes, const Settings &settings) {
  ShapeAnalysis::Assumptions assumptions = assumingSizes(sizes);
  for (const auto &[name, range] : settings.ranges)
    if (range.low == range.high && std::abs(range.low) <= INT32_MAX)
      assumptions.values[name] = static_cast<int64_t>(range.low);
  return assumptions;
}

std::string describeSizes(const ShapeAnalysis &shapes, const AxisSizes &sizes) {
  SmallVector<std::string> texts;
  for (const Atom *axis : shapes.inputAxes())
    if (sizes.contains(axis))
      texts.push_back(str("{0} = {1}", sizeOf(*axis), sizes.lookup(axis)));
  return joined(texts);
}

} // namespace onnxlint
