#pragma once

#include "core/analysis/symbolic/axis_set.h"

namespace onnxlint {

/// Python expressions over the axes' names. Any sizes from 1 up that meet the requirements make them all true.
std::vector<std::string> describeRequirements(ArrayRef<Requirement> requirements);
/// The same, as one expression; empty if nothing is to be said.
std::string describeTogether(ArrayRef<Requirement> requirements);

} // namespace onnxlint
