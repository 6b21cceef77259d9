#include "core/analysis/symbolic/solver.h"

#include <llvm/ADT/Sequence.h>

#include <numeric>

namespace onnxlint {
namespace {

using Kind = Verdict::Kind;
using Relation = Requirement::Relation;

/// Longer than the period of any stack of strides in real use.
constexpr int64_t kWindow = 640;
constexpr int64_t kFarSize = int64_t{1} << 22;

/// By its range, or because no whole sizes give 0: `2 * n + 1` is odd.
bool provablyNonZero(Dim difference, Empty empty) {
  if (!difference.range(empty).contains(0))
    return true;
  assert(difference.isSymbolic());
  uint64_t common = 0;
  for (const Term &term : difference.sum()->terms)
    common = std::gcd(common, term.coefficient == INT64_MIN ? 1 : std::abs(term.coefficient));
  return difference.offset() % static_cast<int64_t>(common) != 0;
}

/// Classifies an equation in one axis that has floors or extrema, by trying small sizes and a window of huge ones.
/// `2 * (n // 2) - n` has roots however large n is, so it limits n. `n // 32 - 7` has none out there, and bisection
/// finds its last root, 255.
Verdict sampleOneAxis(Dim difference, Dim axis) {
  auto at = [&](int64_t size) { return evaluate(difference, [&](const Atom &) { return size; }); };
  auto isRoot = [&](int64_t size) { return at(size) == 0; };
  auto near = llvm::seq<int64_t>(1, kWindow), far = llvm::seq(kFarSize, kFarSize + kWindow);
  if (!at(kFarSize))
    return {};
  if (llvm::any_of(far, isRoot))
    return {llvm::all_of(near, isRoot) && llvm::all_of(far, isRoot) ? Kind::Silent : Kind::Limited};
  bool endsPositive = at(kFarSize) > 0;
  auto all = llvm::seq<int64_t>(1, kFarSize);
  int64_t crossing =
      *llvm::partition_point(all, [&](int64_t size) { return endsPositive ? at(size) <= 0 : at(size) >= 0; }) - 1;
  if (crossing > 0 && isRoot(crossing)) {
    constexpr int64_t kWidestPin = 64;
    bool isRange = crossing > kWidestPin && isRoot(crossing - kWidestPin) && isRoot(1);
    return {isRange ? Kind::Limited : Kind::Pinned, axis, crossing};
  }
  auto root = llvm::find_if(near, isRoot);
  return {Kind::Pinned, axis, root == near.end() ? std::nullopt : std::optional(*root)};
}

/// Tries the kinds of equation from the simplest on:
///
///     n + 1 = n          never            the difference cannot be 0
///     min(n, 512) = n    limited          it holds while a slice stays within its table
///     4 * n = 32         pinned at 8      linear in one axis
///     n // 2 = 5         by sampling      any other function of one axis
///     h * w = 140        pinned at 140    a growing size against a number
///     total = past + n   tied             different axes on the two sides
Verdict solveEqual(Dim left, Dim right) {
  if (left == right || !(left - right).known())
    return {};
  bool fromInputs = dependsOnInputsAlone(left) && dependsOnInputsAlone(right);
  // A data-dependent factor may really be 0.
  auto [a, b] = fromInputs ? cancelCommonFactors(left, right) : std::pair(left, right);
  Dim difference = a - b;
  if (!difference.isSymbolic())
    return {difference.known() ? Kind::Never : Kind::Silent};
  if (provablyNonZero(difference, Empty::Allowed))
    return {Kind::Never};
  if (!fromInputs)
    return {};
  SmallVector<const Atom *, 4> symbols = symbolsOf(difference);
  assert(!symbols.empty());
  Dim axis = sizeOf(*symbols.front());
  if (provablyNonZero(difference, Empty::Excluded)) {
    bool fitsEmptyAxis =
        symbols.size() == 1 && a != 0 && b != 0 && evaluate(difference, [](const Atom &) { return 0; }) == 0;
    return fitsEmptyAxis ? Verdict{Kind::Pinned, axis, 0} : Verdict{Kind::Never};
  }
  if (unclamped(difference) == 0)
    return {Kind::Limited};
  if (Dim slope = exactDiv(difference - difference.offset(), axis); slope.isConstant())
    return {Kind::Pinned, axis, floorDiv(-Dim(difference.offset()), slope).constant()};
  if (symbols.size() == 1)
    return sampleOneAxis(difference, axis);
  if (a.isConstant() || b.isConstant()) {
    auto [subject, size] = a.isConstant() ? std::pair(b, a) : std::pair(a, b);
    bool growsWithAxes =
        subject.range().low >= 0 && evaluate(subject, [](const Atom &) { return 1 << 15; }) > size.offset();
    return growsWithAxes ? Verdict{Kind::Pinned, subject, size.constant()} : Verdict{Kind::Tied};
  }
  return {symbolsOf(a) == symbolsOf(b) ? Kind::Limited : Kind::Tied};
}

/// Sizes that cannot be equal may still broadcast, if one of them can be 1.
Verdict solveBroadcast(Dim left, Dim right) {
  Verdict equal = solveEqual(left, right);
  if (equal.kind != Kind::Never && equal.kind != Kind::Pinned)
    return equal;
  for (Dim side : {left, right}) {
    Verdict one = solveEqual(side, 1);
    if (one.kind == Kind::Silent || one.kind == Kind::Limited || one.kind == Kind::Tied)
      return {dependsOnInputsAlone(left) && dependsOnInputsAlone(right) ? Kind::Conditional : Kind::Silent};
    if (one.kind == Kind::Pinned && one.size && (equal.kind == Kind::Never || !equal.size))
      equal = one;
  }
  return equal;
}

Verdict solveAtMost(Dim left, Dim right) {
  Dim slack = right - left;
  if (!slack.known() || slack.range().low >= 0)
    return {};
  if (slack.range(Empty::Allowed).high < 0)
    return {Kind::Never};
  return {dependsOnInputsAlone(slack) ? Kind::Limited : Kind::Silent};
}

Verdict solveDivisible(Dim left, Dim right) {
  if (left.isSymbolic() && dependsOnInputsAlone(left) && dependsOnInputsAlone(right))
    std::tie(left, right) = cancelCommonFactors(left, right);
  Dim remainder = mod(left, right);
  if (!remainder.known() || remainder == 0)
    return {};
  if (remainder.isConstant())
    return {Kind::Never};
  // A few divisors aside, only the whole fits.
  if (left.isConstant() && dependsOnInputsAlone(right))
    return solveEqual(left, right).kind == Kind::Pinned ? solveEqual(left, right) : Verdict{Kind::Limited};
  return {dependsOnInputsAlone(remainder) ? Kind::Limited : Kind::Silent};
}

/// Fixes one axis at a time, going back when a requirement can no longer be met.
class SizeSearch {
public:
  SizeSearch(ArrayRef<const Atom *> axes, ArrayRef<Requirement> requirements, unsigned variant) : variant_(variant) {
    // An axis that other axes determine goes last, where a search finds its one size.
    auto isDetermined = [&](const Atom *axis) {
      return llvm::any_of(requirements, [&](const Requirement &need) {
        return need.relation <= Relation::Broadcast &&
               (need.left.asSymbol() == axis) != (need.right.asSymbol() == axis) &&
               (!need.left.asSymbol() || !need.right.asSymbol());
      });
    };
    for (const Atom *axis : axes)
      steps_.push_back({axis});
    std::stable_partition(steps_.begin(), steps_.end(), [&](const Step &step) { return !isDetermined(step.axis); });
    for (const Requirement &requirement : requirements) {
      SmallVector<const Atom *, 4> symbols = requirement.symbols();
      auto last = llvm::find_if(llvm::reverse(steps_),
                                [&](const Step &step) { return llvm::is_contained(symbols, step.axis); });
      if (last != steps_.rend())
        last->decided.push_back(&requirement);
    }
  }

  std::optional<AxisSizes> run(bool strictly) {
    constexpr int64_t kLargestTried = 4096;
    constexpr int kEffort = 300'000;
    AxisSizes sizes;
    auto sizeOf = [&](const Atom &axis) { return sizes.lookup(&axis); };
    std::vector<int64_t> attempts(steps_.size());
    size_t depth = 0;
    for (int effort = 0; depth < steps_.size(); ++effort) {
      if (effort > kEffort || (depth == 0 && attempts[0] > kLargestTried))
        return std::nullopt;
      if (attempts[depth] > kLargestTried) {
        attempts[depth--] = 0;
        continue;
      }
      // Upwards from a size that differs between axes, then the sizes below it.
      int64_t first = 2 + variant_ + static_cast<int64_t>(depth % 8) * (3 + 2 * variant_),
              size = first + attempts[depth]++;
      sizes[steps_[depth].axis] = size <= kLargestTried ? size : first - (size - kLargestTried);
      if (llvm::all_of(steps_[depth].decided, [&](const Requirement *need) { return need->holds(sizeOf, strictly); }))
        ++depth;
    }
    return sizes;
  }

private:
  struct Step {
    const Atom *axis;
    /// The requirements whose last axis this is.
    std::vector<const Requirement *> decided;
  };
  std::vector<Step> steps_;
  int64_t variant_;
};

} // namespace

bool Requirement::holds(function_ref<int64_t(const Atom &)> sizeOf, bool strictly) const {
  std::optional<int64_t> a = evaluate(left, sizeOf), b = evaluate(right, sizeOf);
  if (!a || !b)
    return false;
  switch (relation) {
  case Relation::Equal: return a == b;
  case Relation::Broadcast: return a == b || (!strictly && (a == 1 || b == 1));
  case Relation::AtMost: return a <= b;
  default: return mod(*a, *b) == 0;
  }
}

SmallVector<const Atom *, 4> Requirement::symbols() const {
  SmallVector<const Atom *, 4> all = symbolsOf(left);
  for (const Atom *symbol : symbolsOf(right))
    if (!llvm::is_contained(all, symbol))
      all.push_back(symbol);
  return all;
}

Verdict solve(const Requirement &requirement) {
  switch (requirement.relation) {
  case Relation::Equal: return solveEqual(requirement.left, requirement.right);
  case Relation::Broadcast: return solveBroadcast(requirement.left, requirement.right);
  case Relation::AtMost: return solveAtMost(requirement.left, requirement.right);
  default: return solveDivisible(requirement.left, requirement.right);
  }
}

Dim unclamped(Dim dim, function_ref<void(Dim, int64_t)> onClamp) {
  return rewrite(dim, [&](const Atom &atom) -> std::optional<Dim> {
    if (atom.kind != Atom::Kind::Min || atom.arguments.size() != 2 || !atom.arguments[1].isConstant())
      return std::nullopt;
    Dim inner = unclamped(atom.arguments[0], onClamp);
    if (onClamp)
      onClamp(inner, atom.arguments[1].offset());
    return inner;
  });
}

std::optional<AxisSizes> findSizes(ArrayRef<const Atom *> axes, ArrayRef<Requirement> requirements, unsigned variant) {
  constexpr size_t kLargestProblem = 1 << 20;
  if (axes.size() * requirements.size() > kLargestProblem)
    return std::nullopt;
  SizeSearch search(axes, requirements, variant);
  std::optional<AxisSizes> sizes = search.run(true);
  return sizes ? sizes : search.run(false);
}

} // namespace onnxlint
