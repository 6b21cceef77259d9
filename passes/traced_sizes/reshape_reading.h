#pragma once

#include "passes/traced_sizes/example.h"

namespace onnxlint::traced {

/// Reads a Reshape's target as a regrouping of its input's axes, and tells what each entry was before tracing made it a
/// constant: from `[batch, 4, length]`, the target `[3, 2, 2, 10]` was `[batch, 2, 2, length]`.
///
/// Returns the simplest readings: none if no regrouping fits, and several if the file does not decide between them. A
/// target that needs no frozen size to be explained is its own reading. It must have no 0 that copies an axis.
SmallVector<Shape, 1> readTarget(ArrayRef<Dim> source, ArrayRef<Dim> target, const Example &example);

/// The target with each 0 that copies an axis replaced by that axis.
Shape withCopiedAxes(ArrayRef<Dim> source, ArrayRef<Dim> target);

/// The size that a frozen entry holds and the number that it holds for it. They differ from the two arguments if the
/// entry is frozen in part: `10 * batch`, read as `length * batch`, gives `length` and 10.
std::pair<Dim, Dim> frozenPart(Dim reading, Dim entry);

} // namespace onnxlint::traced
