#pragma once

#include "core/analysis/symbolic/dim.h"

namespace onnxlint::traced {

/// What is known of the example that a model was traced with: the size that each dynamic input axis had in it.
///
/// Knowledge comes as equations. `height // 2 = 5` leaves the height at 10 or 11, and `height * width = 140` waits
/// until another equation tells its factors apart.
class Example {
public:
  /// False, with nothing learnt, if that contradicts what is known or the size depends on data.
  bool learn(Dim size, int64_t number);
  /// Notes that constants may stand for the axes of this size, without knowing the numbers.
  void suspect(Dim size);

  /// Nothing unless the equations determine it.
  std::optional<int64_t> valueOf(Dim size) const;
  bool allows(Dim size, int64_t number) const;
  /// Whether anything has been learnt or suspected of one of its axes.
  bool concerns(Dim size) const;
  /// A copy of just what bears on this size, to try equations on.
  Example partFor(Dim size) const;
  /// Grows with each new piece of knowledge.
  unsigned version() const { return version_; }

private:
  struct Equation {
    Dim size;
    int64_t number;
  };

  bool add(Dim size, int64_t number);
  bool narrow(const Atom &axis, Dim size, int64_t number);
  /// Puts in the axes and products whose numbers are known.
  Dim simplified(Dim size) const;

  DenseMap<const Atom *, Interval> bounds_;
  /// Those with several unknown axes.
  SmallVector<Equation, 2> open_;
  unsigned version_ = 0;
};

} // namespace onnxlint::traced
