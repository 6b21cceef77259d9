#pragma once

#include "core/analysis/facts.h"

namespace onnxlint {

/// A value whose elements are those of one of the model's inputs, at most scaled and shifted by constants.
struct InputTrace {
  const Value *input;
  /// What is added, if that is all that happens, and to every element of the input.
  std::optional<double> offset;
};
std::optional<InputTrace> traceToInput(const Value *value, const Instance &facts);

/// The value before the nodes that only reshape, transpose, convert or requantise it.
const Value *beforeLayoutChanges(const Value *value);

/// Whether it is an output, or a few such nodes make one of it.
bool reachesOutput(const Value *value);

} // namespace onnxlint
