#pragma once

// What is known of the numbers in a tensor. Bounds say what *may* be there. Samples say what *is* there, for the input
// that is being followed, and only they can be the ground of a finding.

#include "core/ir/model.h"

#include <cmath>

namespace onnxlint {

/// The step at which a number went wrong.
struct Loss {
  enum class Kind : uint8_t {
    /// The operation has no finite result, as for 0 / 0.
    Undefined,
    /// A zero was meant to cancel what is infinite or NaN.
    ZeroTimesNonFinite,
    // From here on, the result's type is at fault.
    Overflow,
    Underflow,
    /// A count that a float cannot hold.
    Inexact,
    Wrap,
  };
  Kind kind;
  const Node *node;
  ElemType elem;
  /// What the node was given, if that is known.
  std::array<std::optional<double>, 2> operands;
  /// What it computed, and what was stored.
  double computed, stored;
  /// For ZeroTimesNonFinite, which operand is the zero.
  size_t zeroOperand = 0;

  bool isOfType() const { return kind >= Kind::Overflow; }
};

/// A number that some element holds.
struct Sample {
  double value = 0;
  /// What it would be had no type been too narrow. NaN if that is unknown.
  double exact = 0;
  const Loss *loss = nullptr;
  /// It comes from integers alone, so its last digit matters.
  bool isCount = false;
  /// It is NaN or an infinity, and no more is known.
  bool isVague = false;

  static Sample of(double value, bool isCount) { return {.value = value, .exact = value, .isCount = isCount}; }
  bool isFinite() const { return std::isfinite(value); }
  bool isNan() const { return std::isnan(value) && !isVague; }
};

/// The first few of the witness's inputs that some samples rest on.
struct Grounds {
  std::array<const Value *, 4> inputs{};
  bool hasMore = false;
  /// The user said of them all that such numbers are fed.
  bool areStated = true;

  bool empty() const { return !inputs.front(); }
  void add(const Grounds &other);
};

struct Range {
  static constexpr size_t kMostSamples = 4;
  enum class Layout : uint8_t {
    Scattered,
    /// Every element is the one sample.
    Uniform,
    /// The two samples alternate along every axis, as on a chessboard.
    Alternating,
  };

  /// Of the elements that are not NaN.
  double low = -INFINITY, high = INFINITY;
  SmallVector<Sample, kMostSamples> samples;
  Layout layout = Layout::Scattered;
  /// Ranges that have the same hold their samples at the same positions, in order.
  const Value *pattern = nullptr;
  Grounds grounds;
  /// It comes of NaN or infinity. Without this, an element that no sample shows is taken to be finite.
  bool mayHoldNonFinite = false;

  static Range between(double low, double high) { return {.low = low, .high = high}; }
  static Range uniform(const Sample &sample);
  /// With the lowest, the highest and the nearest to 0 of these numbers as samples, and NaN if that is one.
  static Range holding(ArrayRef<double> numbers, ElemType elem);
  static Range ofType(ElemType elem);

  bool isUniform() const { return layout == Layout::Uniform; }
  bool isBounded() const { return std::isfinite(low) && std::isfinite(high); }
  bool saysNothing() const { return samples.empty() && !mayHoldNonFinite && low == -INFINITY && high == INFINITY; }
  /// The number that every element is.
  std::optional<double> only() const { return isUniform() ? std::optional(samples.front().value) : std::nullopt; }
  double width() const { return high - low; }

  /// When there is no room, it displaces a sample that tells less.
  void add(const Sample &sample);
  /// The same elements, in other places.
  Range rearranged() const;
  /// Some of the elements.
  Range part() const;
};

/// Of a tensor that has elements of one or the other.
Range eitherOf(const Range &a, const Range &b);
/// Of a tensor that has all the elements of both.
Range bothOf(const Range &a, const Range &b);

} // namespace onnxlint
