// Each requirement becomes a clause of alternatives, since sizes broadcast if they are equal or either is 1. What is
// required of one axis alone is summed up in an AxisSet, and an alternative that this rules out is dropped:
//
//     Conv needs            h >= 3
//     Add needs             2 * (h // 2) == h  or  h == 1
//     together              h >= 4, h % 2 == 0
//
// Every step keeps the meaning or weakens it.

#include "core/analysis/symbolic/requirement_text.h"
#include "core/analysis/symbolic/dim_text.h"
#include "core/support/text.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringSet.h>
#include <map>
#include <random>

namespace onnxlint {

namespace {

using Clause = SmallVector<Requirement, 3>;

/// Without the factors that both sides share, if those cannot be 0.
Requirement reduced(const Requirement &need) {
  auto [left, right] = cancelCommonFactors(need.left, need.right);
  bool isPositive = exactDiv(need.left, left).range().low > 0;
  return need.relation != Requirement::Relation::AtMost && isPositive ? Requirement{need.relation, left, right} : need;
}

/// `min(n, 512) == n` is `n <= 512`.
Requirement asBound(const Requirement &need) {
  for (auto [side, other] : {std::pair(need.left, need.right), {need.right, need.left}})
    if (const Atom *least = (side - side.offset()).asAtom(); need.relation == Requirement::Relation::Equal && least &&
                                                             least->kind == Atom::Kind::Min &&
                                                             least->arguments.size() == 2)
      for (size_t index : {0, 1})
        if (least->arguments[index] + side.offset() == other)
          return {Requirement::Relation::AtMost, other, least->arguments[1 - index] + side.offset()};
  return need;
}

/// Tries small, odd and huge sizes. Leaving out what never fails loses nothing, and spares the reader `0 <= n % 7`.
bool canFail(const Clause &clause) {
  constexpr int kTrials = 300;
  constexpr std::array<uint32_t, 5> kScales{3, 8, 20, 1000, 1 << 24};
  // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): reports must repeat.
  std::minstd_rand random;
  for (int trial = 0; trial < kTrials; ++trial) {
    AxisSizes sizes;
    auto sizeOf = [&](const Atom &axis) {
      return sizes
          .try_emplace(&axis,
                       1 + random() % kScales[trial % 2 ? trial / 2 % kScales.size() : random() % kScales.size()])
          .first->second;
    };
    if (llvm::none_of(clause, [&](const Requirement &need) { return need.holds(sizeOf, false); }))
      return true;
  }
  return false;
}

/// With each term on the side where it is positive.
std::string describeBound(Dim slack) {
  Dim larger = std::max<int64_t>(slack.offset(), 0);
  for (const Term &term : slack.sum() ? slack.sum()->terms : ArrayRef<Term>())
    larger = term.coefficient > 0 ? larger + slack.sum()->context->fromTerms({term}, 0) : larger;
  Dim smaller = larger - slack;
  return smaller.isConstant() ? str("{0} >= {1}", larger, smaller) : str("{0} <= {1}", smaller, larger);
}

std::string describeRelation(const Requirement &need) {
  auto operand = [](Dim dim) { return str(dim.isConstant() || dim.asSymbol() ? "{0}" : "({0})", dim); };
  if (need.relation == Requirement::Relation::Divisible)
    return str("{0} % {1} == 0", operand(need.left), operand(need.right));
  if (need.relation == Requirement::Relation::AtMost && (need.right - need.left).known())
    return describeBound(need.right - need.left);
  if (need.relation == Requirement::Relation::AtMost)
    return str("{0} <= {1}", need.left, need.right);
  bool swaps = need.left.isConstant() || (need.right.asSymbol() && !need.left.asSymbol());
  return swaps ? str("{0} == {1}", need.right, need.left) : str("{0} == {1}", need.left, need.right);
}

class Summary {
public:
  explicit Summary(ArrayRef<Requirement> requirements) {
    using enum Requirement::Relation;
    for (const Requirement &need : requirements) {
      if (need.relation != Broadcast)
        clauses_.push_back({asBound(reduced(need))});
      else
        clauses_.push_back(
            {asBound(reduced({Equal, need.left, need.right})), {Equal, need.left, 1}, {Equal, need.right, 1}});
    }
    // A clause that narrows an axis can settle others.
    for (size_t before = 0; before != clauses_.size();) {
      before = clauses_.size();
      std::vector<Clause> open;
      for (Clause &clause : clauses_)
        if (!absorb(clause))
          open.push_back(std::move(clause));
      clauses_ = std::move(open);
    }
  }

  std::vector<std::string> lines() const {
    std::vector<std::string> all;
    for (const auto &[id, entry] : sets_)
      llvm::append_range(all, entry.second.describe(sizeOf(*entry.first)));
    // Of bounds that differ only in a number, the tightest.
    llvm::MapVector<const Sum *, Dim> slacks;
    std::vector<std::string> others;
    for (const Clause &clause : llvm::make_filter_range(clauses_, canFail)) {
      Dim slack = clause.front().right - clause.front().left;
      if (clause.size() > 1 || clause.front().relation != Requirement::Relation::AtMost || !slack.known())
        others.push_back(
            joined(llvm::map_range(clause, [&](const Requirement &need) { return describe(need); }), " or "));
      else if (Dim &tightest = slacks[slack.sum()]; !tightest.known() || slack.offset() < tightest.offset())
        tightest = slack;
    }
    llvm::append_range(all, llvm::map_range(llvm::make_second_range(slacks), describeBound));
    llvm::append_range(all, others);
    llvm::StringSet<> seen;
    llvm::erase_if(all, [&](const std::string &line) { return !seen.insert(line).second; });
    return all;
  }

private:
  AxisSet setOf(const Atom *axis) const { return sets_.contains(axis->id) ? sets_.at(axis->id).second : AxisSet(); }

  /// For a requirement on one axis: the sizes that meet it, among those that are left.
  std::optional<AxisSet> narrowed(const Requirement &need) const {
    std::optional<AxisSet> own = need.symbols().size() == 1 ? AxisSet::meeting(need) : std::nullopt;
    return own ? own->intersectedWith(setOf(need.symbols().front())) : std::nullopt;
  }

  std::string describe(const Requirement &need) const {
    std::optional<AxisSet> set = need.symbols().size() == 1 ? AxisSet::meeting(need) : std::nullopt;
    return set ? joined(set->describe(sizeOf(*need.symbols().front())), " and ") : describeRelation(need);
  }

  /// Whether `need` adds no case to the other alternatives of its clause. It must say that a size is 1.
  bool isIdle(const Requirement &need, const Clause &clause) const {
    constexpr int64_t kMostTried = 1024;
    if (need.symbols().empty() || !need.left.range().contains(1))
      return true;
    std::optional<AxisSet> set = narrowed(need);
    if (!set)
      return isCoveredByBound(need, clause.front());
    const Atom *axis = need.symbols().front();
    auto isCovered = [&](int64_t size) {
      auto sizeOf = [&](const Atom &) { return size; };
      auto isOfAxis = [&](const Requirement &other) {
        return other.symbols().size() == 1 && other.symbols().front() == axis;
      };
      auto rulesOut = [&](const Clause &other) {
        return !other.empty() && llvm::all_of(other, [&](const Requirement &part) {
          return isOfAxis(part) && !part.holds(sizeOf, false);
        });
      };
      return !set->contains(size) || llvm::any_of(clauses_, rulesOut) ||
             llvm::any_of(clause, [&](const Requirement &other) {
               return &other != &need && isOfAxis(other) && other.holds(sizeOf, false);
             });
    };
    return set->isEmpty() ||
           (set->high - set->low < kMostTried && llvm::all_of(llvm::seq_inclusive(set->low, set->high), isCovered));
  }

  /// Beside `n <= 512`, neither `n == 1` nor `min(n, 512) == 1` adds a case.
  static bool isCoveredByBound(const Requirement &isOne, const Requirement &bound) {
    return bound.relation == Requirement::Relation::AtMost && bound.right.range().low > 1 &&
           (isOne.left == bound.left || isOne.left == min(bound.left, bound.right));
  }

  /// Drops idle alternatives, and takes a clause that is left with one condition on one axis into that axis's set.
  bool absorb(Clause &clause) {
    for (size_t index = clause.size(); index-- > 1;)
      if (isIdle(clause[index], clause))
        clause.erase(clause.begin() + index);
    auto isNeverMet = [&](const Requirement &need) {
      return solve(need).kind == Verdict::Kind::Never || narrowed(need).value_or(AxisSet()).isEmpty();
    };
    if (clause.size() > 1 && isNeverMet(clause.front()))
      clause.erase(clause.begin());
    if (llvm::any_of(clause, [&](const Requirement &need) {
          return need.symbols().size() == 1 && narrowed(need) == setOf(need.symbols().front());
        }))
      return true;
    std::optional<AxisSet> set = clause.size() == 1 ? narrowed(clause.front()) : std::nullopt;
    if (!set || set->isEmpty())
      return false;
    const Atom *axis = clause.front().symbols().front();
    sets_[axis->id] = {axis, *set};
    return true;
  }

  std::vector<Clause> clauses_;
  /// By the axis's id, which is its order among the inputs.
  std::map<uint32_t, std::pair<const Atom *, AxisSet>> sets_;
};

} // namespace

std::vector<std::string> describeRequirements(ArrayRef<Requirement> requirements) {
  return Summary(requirements).lines();
}

std::string describeTogether(ArrayRef<Requirement> requirements) {
  std::vector<std::string> lines = describeRequirements(requirements);
  auto grouped = [&](const std::string &line) {
    return lines.size() > 1 && StringRef(line).contains(" or ") ? "(" + line + ")" : line;
  };
  return joined(llvm::map_range(lines, grouped), " and ");
}

} // namespace onnxlint
