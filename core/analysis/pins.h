#pragma once

// A pin is a requirement that holds at one size of an axis only, such as `batch = 2`.

#include "core/analysis/shape_analysis.h"

namespace onnxlint {

/// The constraints of every instance that hold at one size only.
std::vector<std::pair<const Instance *, const Constraint *>> pinsOf(const ShapeAnalysis &shapes);
/// The side of a requirement that is a constant, and the other.
std::pair<Dim, Dim> constantAndOther(const Requirement &requirement);

/// The static axis of an input that causes a pin, if one does.
std::optional<Origin> staticInputBehind(const Origins &origins, const Requirement &pin);

} // namespace onnxlint
