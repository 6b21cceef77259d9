#pragma once

#include "core/analysis/symbolic/dim.h"

namespace onnxlint {

/// What a shape function needs of two sizes.
struct Requirement {
  enum class Relation : uint8_t {
    Equal,
    /// Equal, or either is 1.
    Broadcast,
    AtMost,
    /// The left is a multiple of the right.
    Divisible,
  };

  Relation relation;
  Dim left, right;

  /// With `strictly`, sizes do not count as broadcasting merely because one happens to be 1.
  bool holds(function_ref<int64_t(const Atom &)> sizeOf, bool strictly) const;
  SmallVector<const Atom *, 4> symbols() const;
};

struct Verdict {
  enum class Kind : uint8_t {
    /// Always true, or nothing can be said.
    Silent,
    /// Proved false.
    Never,
    /// True only while `subject` is `size`, or close to it.
    Pinned,
    /// True only while one axis follows others.
    Tied,
    /// True for a bounded range or a residue class.
    Limited,
    /// True for some sizes, in none of these ways.
    Conditional,
  };

  Kind kind = Kind::Silent;
  Dim subject;
  /// Nothing if a search found no size at all.
  std::optional<int64_t> size;
};

Verdict solve(const Requirement &requirement);

/// Takes each `min(x, limit)` to be `x`, as it is while a slice stays within its table.
Dim unclamped(Dim dim, function_ref<void(Dim clamped, int64_t limit)> onClamp = nullptr);

using AxisSizes = DenseMap<const Atom *, int64_t>;
/// Searches for sizes that meet every requirement, unequal where possible. Each `variant` starts elsewhere.
std::optional<AxisSizes> findSizes(ArrayRef<const Atom *> axes, ArrayRef<Requirement> requirements, unsigned variant);

} // namespace onnxlint
