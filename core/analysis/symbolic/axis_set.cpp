#include "core/analysis/symbolic/axis_set.h"
#include "core/analysis/symbolic/dim_text.h"
#include "core/support/text.h"

#include <llvm/ADT/Sequence.h>
#include <numeric>

namespace onnxlint {

namespace {

/// Longer than the period of any stack of strides in real use.
constexpr int64_t kLongestPeriod = 4096;

/// 1 if it never falls as the axis grows, -1 if it never rises, 0 for a constant; nothing if its form does not show it.
std::optional<int> trendOf(Dim dim) {
  int trend = 0;
  auto join = [&](std::optional<int> part) {
    bool agrees = part && *part * trend >= 0;
    trend = agrees && *part != 0 ? *part : trend;
    return agrees;
  };
  auto trendOfAtom = [](const Atom &atom) -> std::optional<int> {
    if (atom.isSymbol())
      return 1;
    if (atom.kind == Atom::Kind::FloorDiv)
      return atom.arguments[1].isConstant() ? trendOf(atom.arguments[0]) : std::nullopt;
    std::optional<int> first = trendOf(atom.arguments.front());
    auto agrees = [&](Dim argument) { return argument.isConstant() || trendOf(argument) == first; };
    return llvm::all_of(atom.arguments, agrees) ? first : std::nullopt;
  };
  for (const Term &term : dim.sum() ? dim.sum()->terms : ArrayRef<Term>())
    for (const Atom *atom : term.factors) {
      std::optional<int> part = trendOfAtom(*atom);
      // A product follows its factors only while none is negative.
      if (!part || (term.factors.size() > 1 && atom->ranges[0].low < 0) || !join(term.coefficient > 0 ? *part : -*part))
        return std::nullopt;
    }
  return trend;
}

/// A step of the axis over which the expression always grows alike: 8 for `n - 4 * (n // 8)`. It has one if it only
/// adds, and divides by numbers.
std::optional<int64_t> periodOf(Dim dim) {
  int64_t period = 1;
  for (const Term &term : dim.sum() ? dim.sum()->terms : ArrayRef<Term>()) {
    const Atom &atom = *term.factors.front();
    if (term.factors.size() == 1 && atom.isSymbol())
      continue;
    if (term.factors.size() > 1 || atom.kind != Atom::Kind::FloorDiv || !atom.arguments[1].isConstant())
      return std::nullopt;
    std::optional<int64_t> inner = periodOf(atom.arguments[0]);
    if (!inner || atom.arguments[1].offset() > kLongestPeriod)
      return std::nullopt;
    period = std::lcm(period, *inner * atom.arguments[1].offset());
    if (period > kLongestPeriod)
      return std::nullopt;
  }
  return period;
}

/// Moves the ends onto members, and shortens the period.
AxisSet normalized(AxisSet set) {
  if (!llvm::is_contained(set.remainders, true))
    set.high = 0;
  std::vector<bool> &mask = set.remainders;
  for (size_t period = 1; period < mask.size(); ++period)
    if (mask.size() % period == 0 && std::equal(mask.begin() + period, mask.end(), mask.begin()))
      mask.resize(period);
  while (!set.isEmpty() && !set.contains(set.low))
    ++set.low;
  while (!set.isEmpty() && set.high < AxisSet::kUnbounded && !set.contains(set.high))
    --set.high;
  if (set.low >= set.high)
    mask = {true};
  return set.isEmpty() ? AxisSet{1, 0} : set;
}

} // namespace

std::optional<AxisSet> AxisSet::meeting(const Requirement &need) {
  assert(need.relation != Requirement::Relation::Broadcast && need.symbols().size() <= 1);
  bool isBound = need.relation == Requirement::Relation::AtMost;
  Dim excess = need.relation == Requirement::Relation::Divisible ? mod(need.left, need.right) : need.left - need.right;
  if (!excess.known())
    return std::nullopt;
  auto at = [&](int64_t size) { return evaluate(excess, [&](const Atom &) { return size; }); };

  if (std::optional<int64_t> period = periodOf(excess); period && at(*period) && at(*period) == at(2 * *period)) {
    AxisSet set{.remainders = {}};
    for (int64_t size = *period; size < 2 * *period; ++size)
      set.remainders.push_back(isBound ? at(size) <= 0 : at(size) == 0);
    return normalized(set);
  }
  std::optional<int> trend = trendOf(excess);
  if (!trend)
    return std::nullopt;
  // An expression that overflows has left every bound behind.
  auto rising = [&](int64_t size) { return at(size) ? std::clamp<int64_t>(*at(size), -1, 1) * *trend : 1; };
  auto firstAbove = [&](int64_t limit) {
    return *llvm::partition_point(llvm::seq<int64_t>(1, kUnbounded + 1),
                                  [&](int64_t size) { return rising(size) <= limit; });
  };
  return normalized(
      {isBound && *trend > 0 ? 1 : firstAbove(-1), isBound && *trend < 0 ? kUnbounded : firstAbove(0) - 1});
}

std::optional<AxisSet> AxisSet::intersectedWith(const AxisSet &other) const {
  size_t period = std::lcm(remainders.size(), other.remainders.size());
  if (period > kLongestPeriod)
    return std::nullopt;
  AxisSet both{std::max(low, other.low), std::min(high, other.high), {}};
  for (size_t size = 0; size < period; ++size)
    both.remainders.push_back(remainders[size % remainders.size()] && other.remainders[size % other.remainders.size()]);
  return normalized(both);
}

std::vector<std::string> AxisSet::describe(Dim axis) const {
  if (isEmpty())
    return {"False"};
  if (low == high)
    return {str("{0} == {1}", axis, low)};
  SmallVector<int64_t> kept, lost;
  for (int64_t remainder = 0; remainder < std::ssize(remainders); ++remainder)
    (remainders[remainder] ? kept : lost).push_back(remainder);
  std::vector<std::string> lines;
  // The remainders may imply the lower bound.
  bool statesLow = low > normalized({.remainders = remainders}).low;
  if (high < kUnbounded)
    lines.push_back(statesLow ? str("{0} <= {1} <= {2}", low, axis, high) : str("{0} <= {1}", axis, high));
  else if (statesLow)
    lines.push_back(str("{0} >= {1}", axis, low));
  if (kept.size() == 1 && !lost.empty())
    lines.push_back(str("{0} % {1} == {2}", axis, remainders.size(), kept.front()));
  else if (lost.size() == 1)
    lines.push_back(str("{0} % {1} != {2}", axis, remainders.size(), lost.front()));
  else if (!lost.empty())
    lines.push_back(str("{0} % {1} in ({2})", axis, remainders.size(), joined(kept)));
  return lines;
}

} // namespace onnxlint
