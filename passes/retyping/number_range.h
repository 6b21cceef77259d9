#pragma once

#include "core/analysis/facts.h"

#include <cmath>

namespace onnxlint::retyping {

/// What the elements of a tensor may be. The default is any real number.
struct NumberRange {
  double low = -INFINITY, high = INFINITY;
  /// Every element is an integer, so none is NaN.
  bool isWhole = false;

  static NumberRange of(ElemType elem);
  /// From a constant's elements or from known sizes, and otherwise from the type.
  static NumberRange of(const Fact &fact);
  /// An axis is taken to be short enough for any type of 32 bits or more.
  static NumberRange ofSizes() { return {0, 0x1p24, true}; }

  /// Whether `elem` holds each number in the range exactly.
  bool fitsIn(ElemType elem) const;
  double magnitude() const { return std::max(-low, high); }
};

NumberRange hull(NumberRange a, NumberRange b);
NumberRange operator-(NumberRange a);
NumberRange operator+(NumberRange a, NumberRange b);
NumberRange operator*(NumberRange a, NumberRange b);

/// The elements of a constant, unless it is large or has integers that a double would round.
std::optional<SmallVector<double>> exactNumbers(const Tensor &constant);

/// Whether elements of type `from` in this range keep their value as `to`. `constant` holds them, if it is not null.
bool convertsExactly(ElemType from, NumberRange range, const Tensor *constant, ElemType to);

} // namespace onnxlint::retyping
