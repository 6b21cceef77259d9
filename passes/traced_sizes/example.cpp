#include "passes/traced_sizes/example.h"

#include "core/analysis/symbolic/solver.h"

#include <llvm/ADT/Sequence.h>

namespace onnxlint::traced {
namespace {

constexpr Interval kAnySize{1, int64_t{1} << 24};
constexpr size_t kMostOpenEquations = 16;

} // namespace

bool Example::learn(Dim size, int64_t number) {
  if (!dependsOnInputsAlone(size))
    return false;
  if (std::optional<int64_t> known = valueOf(size))
    return known == number;
  Example next = partFor(size);
  next.suspect(size);
  if (!next.add(size, number))
    return false;
  for (auto [axis, bounds] : next.bounds_)
    bounds_[axis] = bounds;
  open_ = std::move(next.open_);
  version_ += next.version_;
  return true;
}

Example Example::partFor(Dim size) const {
  Example part;
  part.open_ = open_;
  auto copyBounds = [&](Dim of) {
    for (const Atom *axis : symbolsOf(of))
      if (auto found = bounds_.find(axis); found != bounds_.end())
        part.bounds_.insert(*found);
  };
  copyBounds(size);
  for (const Equation &equation : open_)
    copyBounds(equation.size);
  return part;
}

void Example::suspect(Dim size) {
  for (const Atom *axis : symbolsOf(size))
    if (axis->kind == Atom::Kind::InputAxis && bounds_.try_emplace(axis, kAnySize).second)
      ++version_;
}

std::optional<int64_t> Example::valueOf(Dim size) const {
  if (!size.isSymbolic())
    return size.constant();
  // Sizes are monotonic in the axes, so one that is the same at both bounds is the same between them.
  auto atBound = [&](Dim dim, int64_t Interval::*bound) {
    bool isBounded = true;
    std::optional<int64_t> value = evaluate(dim, [&](const Atom &axis) {
      auto found = bounds_.find(&axis);
      isBounded &= found != bounds_.end();
      return isBounded ? found->second.*bound : 1;
    });
    return isBounded ? value : std::nullopt;
  };
  if (std::optional<int64_t> low = atBound(size, &Interval::low); low == atBound(size, &Interval::high))
    return low;
  return open_.empty() ? std::nullopt : simplified(size).constant();
}

bool Example::allows(Dim size, int64_t number) const {
  std::optional<int64_t> known = valueOf(size);
  return known ? known == number : partFor(size).learn(size, number);
}

bool Example::concerns(Dim size) const {
  return llvm::any_of(symbolsOf(size), [&](const Atom *axis) { return bounds_.contains(axis); });
}

Dim Example::simplified(Dim size) const {
  size = rewrite(size, [&](const Atom &atom) {
    Interval bounds = bounds_.lookup(&atom);
    return bounds.low == bounds.high ? std::optional<Dim>(bounds.low) : std::nullopt;
  });
  for (const Equation &equation : open_)
    if (Dim rest = exactDiv(size, equation.size); rest.known())
      size = rest * equation.number;
  return size;
}

bool Example::add(Dim size, int64_t number) {
  size = simplified(size);
  if (!size.isSymbolic())
    return size == number;
  if (SmallVector<const Atom *, 4> axes = symbolsOf(size); axes.size() == 1) {
    if (!narrow(*axes.front(), size, number))
      return false;
    SmallVector<Equation, 2> earlier = std::exchange(open_, {}), solvable;
    for (const Equation &equation : earlier)
      (simplified(equation.size) == equation.size ? open_ : solvable).push_back(equation);
    return llvm::all_of(solvable, [&](const Equation &equation) { return add(equation.size, equation.number); });
  }
  if (solve({Requirement::Relation::Equal, size, number}).kind == Verdict::Kind::Never)
    return false;
  if (open_.size() == kMostOpenEquations)
    return true;
  auto [reduced, value] = cancelCommonFactors(size, number);
  // Knowing height * width turns an equation for batch * height * width into one for the batch.
  SmallVector<Equation, 2> earlier = std::exchange(open_, {{reduced, value.offset()}}), solvable;
  for (const Equation &equation : earlier)
    (exactDiv(equation.size, reduced).known() ? solvable : open_).push_back(equation);
  ++version_;
  return llvm::all_of(solvable, [&](const Equation &equation) { return add(equation.size, equation.number); });
}

bool Example::narrow(const Atom &axis, Dim size, int64_t number) {
  Interval &bounds = bounds_[&axis];
  auto at = [&](int64_t length) { return evaluate(size, [&](const Atom &) { return length; }).value_or(INT64_MAX); };
  bool grows = at(bounds.low) <= at(bounds.high);
  auto lengths = llvm::seq(bounds.low, bounds.high + 1);
  auto first = llvm::partition_point(lengths, [&](int64_t n) { return grows ? at(n) < number : at(n) > number; });
  auto end = std::partition_point(first, lengths.end(), [&](int64_t n) { return at(n) == number; });
  if (first == end)
    return false;
  version_ += first != lengths.begin() || end != lengths.end() ? 1 : 0;
  bounds = {*first, *std::prev(end)};
  return true;
}

} // namespace onnxlint::traced
