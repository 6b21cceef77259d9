#pragma once

#include "core/ir/builder.h"

namespace onnxlint::traced {

/// A formula for the elements of a constant that holds at any size of some of its axes. A repeated value, a range of
/// positions, a grid of coordinates, a causal mask and an identity matrix have one; a weight has none.
struct ConstantPattern {
  /// Along this axis each element differs from the one before it by -1, 0 or 1.
  struct Ramp {
    size_t axis = 0;
    /// The last element stays as the axis grows, as in `arange(1 - n, 1)`.
    bool isFixedAtEnd = false;
    /// Shaped like `corner`.
    SmallVector<double> steps;
  };

  const Tensor *tensor = nullptr;
  /// The elements at the fixed end of each growing axis. Empty if those axes have one element, so that it is `tensor`.
  SmallVector<double> corner;
  SmallVector<int64_t> cornerShape;
  SmallVector<Ramp, 2> ramps;
  /// In place of all that, for a matrix: the values below, on and above its diagonal.
  SmallVector<double, 3> band;

  /// Makes the tensor at other sizes, each a 1-D tensor of one element. Needs opset 9.
  const Value *build(Builder &builder, ArrayRef<const Value *> sizes) const;
};

/// Nothing unless the elements determine how the tensor grows along these axes.
std::optional<ConstantPattern> findPattern(const Tensor &tensor, ArrayRef<size_t> axes);

/// Whether the tensor is repeated along the axis, counts along it, or is a triangle or diagonal across it.
bool isRegularAlong(const Tensor &tensor, size_t axis);
/// The same, but not merely repeated.
bool variesByPosition(const Tensor &tensor, size_t axis);

} // namespace onnxlint::traced
