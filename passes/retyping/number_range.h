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
  static NumberRange ofAxisSizes() { return {0, 0x1p24, true}; }
  static NumberRange ofElementCounts() { return {0, 0x1p40, true}; }
  static NumberRange of(Dim size);

  /// Whether `elem` holds each number in the range exactly.
  bool fitsIn(ElemType elem) const;
  double magnitude() const { return std::max(-low, high); }
};

NumberRange hull(NumberRange a, NumberRange b);
NumberRange operator-(NumberRange a);
NumberRange operator+(NumberRange a, NumberRange b);
NumberRange operator*(NumberRange a, NumberRange b);

/// What is known of a value's elements.
struct Numbers {
  ElemType elem = ElemType::Undefined;
  NumberRange range;
  /// They come from float arithmetic, whose last digit depends on the precision.
  bool isRounded = false;
  /// The type that a framework would have given them, if a valid node before may have lost something by keeping to
  /// its own: float after a Div of integers.
  ElemType disputedAs = ElemType::Undefined;
};

inline bool isFloatOrDouble(ElemType elem) { return elem == ElemType::Float || elem == ElemType::Double; }

/// The elements of a constant, unless it is large or has integers that a double would round.
std::optional<SmallVector<double>> exactNumbers(const Tensor &constant);

/// Whether elements of type `from` in this range keep their value as `to`. `constant` holds them, if it is not null.
bool keepsValues(ElemType from, NumberRange range, const Tensor *constant, ElemType to);

} // namespace onnxlint::retyping
