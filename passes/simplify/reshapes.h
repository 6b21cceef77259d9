#pragma once

#include "passes/simplify/known_values.h"

namespace onnxlint::simplify {

/// A constant target with which a Reshape of `source` gives what the node gives, in every run in which the node runs.
std::optional<SmallVector<int64_t>> constantTarget(const KnownValues &known, const Node &node, const Value &source);

} // namespace onnxlint::simplify
