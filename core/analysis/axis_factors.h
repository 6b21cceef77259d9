#pragma once

#include "core/analysis/facts.h"

namespace onnxlint {

/// A value's shape, with each axis that an earlier Reshape merged taken apart again, in the order of memory. Axes of 1
/// are left out. After `x[batch, tokens, 8].reshape(-1, 8) @ w[8, 4]` it is `[batch, tokens, 4]`.
Shape factorsOf(const Value &value, const Instance &facts);

/// The same for one axis. A Tile counts as a merge, with its repeats first.
Shape factorsOf(const Value &value, size_t axis, const Instance &facts);

/// Whether `after` only splits and merges neighbours of `before`, so that every axis keeps its meaning.
bool onlyRegroups(ArrayRef<Dim> before, ArrayRef<Dim> after);

/// An order of all of `parts` in which runs of them multiply to the `groups`, with as few changes as it can find.
std::optional<SmallVector<int64_t>> orderThatGroups(ArrayRef<Dim> parts, ArrayRef<Dim> groups);

} // namespace onnxlint
