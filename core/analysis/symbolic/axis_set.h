#pragma once

#include "core/analysis/symbolic/solver.h"

namespace onnxlint {

/// Sizes of one axis: those within an interval that leave one of some remainders.
struct AxisSet {
  /// No size is taken to be larger.
  static constexpr int64_t kUnbounded = int64_t{1} << 40;

  int64_t low = 1, high = kUnbounded;
  /// By the remainder of a size after division by the length of this.
  std::vector<bool> remainders{true};

  /// The sizes that meet a requirement on one axis, if that is provably such a set. Not for Broadcast.
  static std::optional<AxisSet> meeting(const Requirement &need);
  /// Nothing if the period would be too long to state.
  std::optional<AxisSet> intersectedWith(const AxisSet &other) const;

  bool contains(int64_t size) const { return size >= low && size <= high && remainders[size % std::ssize(remainders)]; }
  bool isEmpty() const { return low > high; }
  bool operator==(const AxisSet &) const = default;
  /// Python expressions that together say the same.
  std::vector<std::string> describe(Dim axis) const;
};

} // namespace onnxlint
