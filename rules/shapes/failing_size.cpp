#include "core/analysis/stated_sizes.h"
#include "core/analysis/symbolic/requirement_text.h"
#include "core/lint/rule.h"

#include <set>

namespace onnxlint::rules::failing_size {
namespace {

using Sizes = SmallVector<int64_t, 4>;

/// Finds the sizes that are worth inferring the model at. Inference at plain numbers has the last word.
class Suspects {
public:
  explicit Suspects(ArrayRef<RangedAxis> axes) : axes_(axes) {}

  /// Expressions say least of the ends, and of an empty axis.
  void addEnds() {
    for (const Sizes &corner : corners()) {
      add(corner);
      for (auto [index, axis] : llvm::enumerate(axes_))
        for (int64_t size = axis.low; size <= std::min(axis.high, axis.low + kFirstSizes); ++size)
          add(with(corner, index, size));
      Sizes opposite = corners()[corner == corners().front() ? 1 : 0];
      for (size_t index = 0; index < axes_.size(); ++index)
        add(with(corner, index, opposite[index]));
    }
  }

  /// The first size of each axis that breaks the requirement, with the others at their ends.
  void addBreaches(const Requirement &need) {
    SmallVector<const Atom *, 4> symbols = need.symbols();
    if (!llvm::all_of(symbols, [&](const Atom *symbol) { return positionOf(*symbol) < axes_.size(); }))
      return;
    for (const Sizes &corner : corners())
      for (const Atom *symbol : symbols) {
        size_t index = positionOf(*symbol);
        Sizes sizes = corner;
        auto breaksAt = [&](int64_t size) {
          sizes[index] = size;
          return !need.holds([&](const Atom &axis) { return sizes[positionOf(axis)]; }, false);
        };
        if (std::optional<int64_t> size = firstBreach(axes_[index], breaksAt))
          add(with(corner, index, *size), &need);
      }
  }

  struct Suspect {
    Sizes sizes;
    const Requirement *need;
  };
  std::vector<Suspect> all;

private:
  static constexpr int64_t kFirstSizes = 5;

  /// A requirement on multiples breaks within a few thousand sizes, and a bound at the far end.
  static std::optional<int64_t> firstBreach(const RangedAxis &axis, function_ref<bool(int64_t)> breaksAt) {
    constexpr int64_t kLongestPeriod = 4096;
    int64_t good = std::max<int64_t>(axis.low, 1), bad = axis.high;
    for (int64_t end = good + std::min(bad - good, kLongestPeriod); good <= end; ++good)
      if (breaksAt(good))
        return good;
    if (--good >= bad || !breaksAt(bad))
      return std::nullopt;
    while (bad - good > 1) {
      int64_t middle = good + (bad - good) / 2;
      (breaksAt(middle) ? bad : good) = middle;
    }
    return bad;
  }

  size_t positionOf(const Atom &symbol) const {
    return llvm::find_if(axes_,
                         [&](const RangedAxis &axis) {
                           return axis.symbol->source == symbol.source && axis.symbol->axis == symbol.axis;
                         }) -
           axes_.begin();
  }
  std::array<Sizes, 2> corners() const {
    return {Sizes(llvm::map_range(
                axes_,
                [](const RangedAxis &axis) { return std::min<int64_t>(std::max<int64_t>(axis.low, 1), axis.high); })),
            Sizes(llvm::map_range(axes_, std::mem_fn(&RangedAxis::high)))};
  }
  static Sizes with(Sizes sizes, size_t index, int64_t size) {
    sizes[index] = size;
    return sizes;
  }
  void add(const Sizes &sizes, const Requirement *need = nullptr) {
    if (seen_.insert(sizes).second)
      all.push_back({sizes, need});
  }

  ArrayRef<RangedAxis> axes_;
  std::set<Sizes> seen_;
};

void check(RuleContext &context) {
  constexpr size_t kMostAnalyses = 96;
  std::vector<RangedAxis> axes = rangedAxes(context.shapes, context.settings);
  if (axes.empty())
    return;
  const ShapeAnalysis &exact = exactShapes(context.analyses);
  std::vector<Requirement> needs = exact.requirements();
  for (const Choice &choice : exact.main().choices)
    for (const std::vector<Requirement> &branch : choice.branches)
      llvm::append_range(needs, branch);
  Suspects suspects(axes);
  for (const Requirement &need : needs)
    suspects.addBreaches(need);
  suspects.addEnds();

  // A loop that was unrolled fails at another node for each size.
  constexpr size_t kMostFindings = 8;
  DenseSet<const Node *> reported;
  for (const auto &[sizes, need] : ArrayRef(suspects.all).take_front(kMostAnalyses)) {
    AxisSizes bound;
    for (auto [axis, size] : llvm::zip_equal(axes, sizes))
      bound[axis.symbol] = size;
    ShapeAnalysis tried(context.analyses, assumingFedValues(bound, context.settings));
    for (const Fault *fault : newFailures(tried, context.shapes)) {
      if (reported.size() == kMostFindings)
        return;
      if (!reported.insert(fault->node).second)
        continue;
      Diagnostic &diagnostic =
          context.report(*fault->node, "{0} fails at {1}", *fault->node->op, describeSizes(context.shapes, bound))
              .note(fault->message);
      if (need)
        diagnostic.note("the model needs " + describeTogether(*need));
      if (fault->restriction && context.settings.targets.stated.empty())
        diagnostic.severity(Severity::Warning);
      diagnostic.finding.witness = {.sizes = assumingSizes(bound).sizes, .fails = true};
    }
  }
}

} // namespace

Rule rule() {
  return {
      .name = "failing-size",
      .summary = "The model fails at a size within a range that --dim states.",
      .doc = R"md(
`--dim sequence=1:512 --dim past=0:511` says which sizes callers use, in any combination. Every requirement that the graph makes of those axes
is searched for a size that breaks it. The shapes are then inferred at that size, and at the first sizes and the ends of each range, 0 included.
A requirement that also involves an axis with no stated size is not decided. `--fix` leaves the axis dynamic.
)md",
      .help = "narrow the range to what --summary shows, or pad or cut the input to such a size",
      .whyNoFix = "the file does not say what should happen at that size",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::failing_size
