#include "passes/traced_sizes/reshape_reading.h"

#include <cmath>

namespace onnxlint::traced {
namespace {

/// How much less likely each feature makes a reading. Keeping an axis, regrouping static axes and merging axes into a
/// -1 or a computed entry are free.
constexpr int kNewAxisOfOne = 1, kSplitOff = 1, kMergedDynamicAxis = 2, kSplitOfDynamicAxis = 3, kTinyExample = 3,
              kTracedAtOne = 6;

bool isLiteral(Dim entry) { return entry.isConstant() && entry.offset() > 1; }

/// Whether two sizes differ by no more than rounding, as `2 * (n // 2)` and `n` do.
bool areNearlyEqual(Dim a, Dim b) {
  if (a == b || !a.isSymbolic() || symbolsOf(a) != symbolsOf(b))
    return a == b;
  auto large = [](const Atom &axis) { return int64_t{4096} + 256 * (axis.id % 16); };
  std::optional<int64_t> x = evaluate(a, large), y = evaluate(b, large);
  return x && y && std::abs(static_cast<double>(*x) / static_cast<double>(*y) - 1) < 0.02;
}

/// The product of the static factors of these sizes, up to the first dynamic one.
template <class Sizes> Dim staticPrefix(const Sizes &sizes) {
  Dim total = 1;
  for (Dim size : sizes) {
    if (size.isSymbolic())
      break;
    total = total * size;
  }
  return total;
}

/// Whether `total` is a product of `count` sizes of at least 4.
bool splitsIntoUsualSizes(int64_t total, int count) {
  constexpr int64_t kSmallestUsualSize = 4, kLargestTried = 256;
  if (count <= 1)
    return count == 0 || total >= kSmallestUsualSize;
  for (int64_t size = kSmallestUsualSize; size <= std::min(total, kLargestTried); ++size)
    if (total % size == 0 && splitsIntoUsualSizes(total / size, count - 1))
      return true;
  return false;
}

/// Cuts source and target into matching groups, from the front. In a group with a dynamic axis, one entry takes that
/// axis and the others are literal: `[batch, 16]` becomes `[2 * batch, 8]`, and `[width]` becomes `[width // 2, 2]`.
class Regrouping {
public:
  Regrouping(ArrayRef<Dim> source, ArrayRef<Dim> target, const Example &example)
      : source_(source), target_(target), example_(example), reading_(target) {
    search(0, 0, 0);
  }

  SmallVector<Shape, 1> result() const {
    if (effortLeft_ <= 0)
      return {};
    return llvm::is_contained(best_, Shape(target_)) ? SmallVector<Shape, 1>{Shape(target_)} : best_;
  }

private:
  struct Group {
    size_t firstAxis, firstEntry;
    ArrayRef<Dim> axes, entries;
  };

  void search(size_t axis, size_t entry, int cost) {
    if (--effortLeft_ <= 0 || cost > bestCost_)
      return;
    if (axis == source_.size() && entry == target_.size())
      return finish(cost);
    if (axis < source_.size() && source_[axis] == 1) {
      if (entry < target_.size() && target_[entry] == 1)
        search(axis + 1, entry + 1, cost);
      search(axis + 1, entry, cost);
    }
    // Of several leading ones, the first is the batch.
    if (entry < target_.size() && target_[entry] == 1)
      search(axis, entry + 1, cost + kNewAxisOfOne * (entry == 0 ? 3 : 1));
    for (size_t axes = 1; axis + axes <= source_.size(); ++axes)
      for (size_t entries = 1; entry + entries <= target_.size(); ++entries)
        if (axes == 1 || (source_[axis] != 1 && source_[axis + axes - 1] != 1))
          tryGroup({axis, entry, source_.slice(axis, axes), target_.slice(entry, entries)}, cost);
  }

  void searchAfter(const Group &group, int cost) {
    search(group.firstAxis + group.axes.size(), group.firstEntry + group.entries.size(), cost);
  }

  void tryGroup(const Group &group, int cost) {
    // A 1 is in a group of its own.
    if (group.entries.size() > 1 && llvm::is_contained(group.entries, Dim(1)))
      return;
    size_t others = group.entries.size() - llvm::count_if(group.entries, isLiteral);
    Dim whole = product(group.axes);
    // With no dynamic axis, or with several entries that are computed, the group must fit as it is.
    if (whole.isConstant() || others > 1) {
      Dim stated = product(group.entries);
      bool hasRest = llvm::is_contained(group.entries, Dim(-1));
      Dim rest = exactDiv(whole, -stated);
      if (hasRest ? rest.known() && (others == 1 || (group.axes.size() == 1 && rest != 1))
                  : areNearlyEqual(whole, stated))
        searchAfter(group, cost);
      return;
    }
    for (auto [index, entry] : llvm::enumerate(group.entries))
      if (others == 0 || !isLiteral(entry))
        tryDynamicEntry(group, whole, index, cost);
  }

  void tryDynamicEntry(const Group &group, Dim whole, size_t index, int cost) {
    Dim entry = group.entries[index], before = product(group.entries.take_front(index)),
        after = product(group.entries.drop_front(index + 1));
    // Literals come out of the static axes on their side, unless the group splits a single axis.
    if (group.axes.size() > 1 && (!exactDiv(staticPrefix(group.axes), before).known() ||
                                  !exactDiv(staticPrefix(llvm::reverse(group.axes)), after).known()))
      return;
    Dim size = floorDiv(whole, before * after);
    bool isExact = exactDiv(whole, before * after).known();
    // A slice may have cut the axis down to this very number.
    if (entry == -1 || areNearlyEqual(size, entry) || (entry.isConstant() && size.range().high == entry.offset()))
      return searchAfter(group, cost + (isExact || entry != -1 ? 0 : kSplitOff));
    auto [part, number] = frozenPart(size, entry);
    if (!part.isSymbolic() || !number.isConstant() || number.offset() < 1 || (!isExact && symbolsOf(size).size() > 1) ||
        !example_.allows(part, number.offset()))
      return;

    auto literals = static_cast<int>(group.entries.size()) - 1;
    cost += isExact ? kSplitOff * literals : kSplitOfDynamicAxis * literals * literals;
    // A batch comes before its heads, and a count of windows before their smaller size. Any other split of a dynamic
    // axis ties with its mirror image.
    if (literals > 0 && (index > 0 || (!isExact && after.offset() >= entry.offset())))
      ++cost;
    // Beside a -1, as in [n, -1], merging two axes is as usual as keeping one.
    auto merged = static_cast<int>(llvm::count_if(group.axes, [](Dim axis) { return axis.isSymbolic(); })) - 1;
    if (!llvm::is_contained(target_, Dim(-1)))
      cost += kMergedDynamicAxis * merged + (merged > 0 && group.firstAxis == 0 ? 1 : 0);
    if (entry.isConstant())
      cost += costOfExample(group.axes, product(group.entries));
    reading_[group.firstEntry + index] = size;
    searchAfter(group, cost);
    reading_[group.firstEntry + index] = entry;
  }

  /// Nothing if the axes can hold this many elements without one of them, other than a batch, being tiny.
  int costOfExample(ArrayRef<Dim> axes, Dim total) const {
    int unknownAxes = 0;
    for (Dim axis : axes)
      if (std::optional<int64_t> known = example_.valueOf(axis))
        total = floorDiv(total, *known);
      else if (!axis.asSymbol() || axis.asSymbol()->axis != 0)
        ++unknownAxes;
    if (splitsIntoUsualSizes(total.offset(), unknownAxes))
      return 0;
    return total == 1 ? kTracedAtOne : kTinyExample;
  }

  void finish(int cost) {
    if (llvm::is_contained(best_, reading_) && cost == bestCost_)
      return;
    // Each entry is possible on its own, but they must be so together.
    Example together = example_.partFor(product(source_));
    for (auto [size, entry] : llvm::zip_equal(reading_, target_))
      if (auto [part, number] = frozenPart(size, entry); size != entry && !together.learn(part, number.offset()))
        return;
    if (std::exchange(bestCost_, cost) != cost)
      best_.clear();
    best_.push_back(reading_);
  }

  ArrayRef<Dim> source_, target_;
  const Example &example_;
  Shape reading_;
  SmallVector<Shape, 1> best_;
  int bestCost_ = INT_MAX, effortLeft_ = 5'000;
};

} // namespace

SmallVector<Shape, 1> readTarget(ArrayRef<Dim> source, ArrayRef<Dim> target, const Example &example) {
  auto isKnown = [](Dim size) { return size.known() && size != 0; };
  if (!llvm::all_of(source, isKnown) || !llvm::all_of(target, isKnown))
    return {};
  return Regrouping(source, target, example).result();
}

Shape withCopiedAxes(ArrayRef<Dim> source, ArrayRef<Dim> target) {
  Shape resolved(target);
  for (auto [entry, size] : llvm::zip(resolved, source))
    if (entry == 0)
      entry = size;
  return resolved;
}

std::pair<Dim, Dim> frozenPart(Dim reading, Dim entry) {
  return entry.isSymbolic() ? cancelCommonFactors(reading, entry) : std::pair(reading, entry);
}

} // namespace onnxlint::traced
