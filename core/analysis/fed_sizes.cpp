#include "core/analysis/fed_sizes.h"
#include "core/analysis/feed.h"
#include "core/analysis/stated_sizes.h"
#include "core/analysis/symbolic/dim_text.h"
#include "core/analysis/symbolic/requirement_text.h"
#include "core/support/text.h"

#include <llvm/ADT/SetVector.h>

namespace onnxlint {

namespace {

void forEachFedAxis(const FeedMatch &feed, const ShapeAnalysis &shapes,
                    function_ref<void(const Declaration &, size_t axis, Dim size, int64_t fed)> visit) {
  for (const auto &[fed, input] : feed.matched)
    if (ArrayRef<Dim> shape = shapes.main()[input->value].shape; fed->shape && fed->shape->size() == shape.size())
      for (auto [axis, entry, size] : llvm::enumerate(*fed->shape, shape))
        if (std::optional<int64_t> number = fedSize(entry); number && size.isSymbolic())
          visit(*input, axis, size, *number);
}

/// Each symbol takes the size of the first axis that it stands for.
AxisSizes bindSymbols(const FeedMatch &feed, const ShapeAnalysis &shapes) {
  AxisSizes sizes;
  forEachFedAxis(feed, shapes, [&](const Declaration &, size_t, Dim size, int64_t fed) {
    if (size.asSymbol())
      sizes.try_emplace(size.asSymbol(), fed);
  });
  return sizes;
}

std::optional<FedSizes::Breach> findBreach(const ShapeAnalysis &shapes, const AxisSizes &sizes) {
  // The requirements are derived for inputs that are not empty.
  auto isBroken = [&](const Requirement &need) {
    return llvm::all_of(need.symbols(), [&](const Atom *axis) { return sizes.lookup(axis) > 0; }) &&
           !need.holds([&](const Atom &axis) { return sizes.lookup(&axis); }, false);
  };
  auto describe = [&](const Node *node, ArrayRef<Requirement> alternatives) {
    llvm::SetVector<const Atom *> axes;
    for (const Requirement &need : alternatives)
      for (const Atom *axis : need.symbols())
        axes.insert(axis);
    auto sizeText = [&](const Atom *axis) { return str("{0} = {1}", sizeOf(*axis), sizes.lookup(axis)); };
    return FedSizes::Breach{
        node, joined(llvm::map_range(axes, sizeText)),
        joined(llvm::map_range(alternatives, [](const Requirement &need) { return describeTogether(need); }), " or ")};
  };
  for (const Instance &instance : shapes.instances()) {
    for (const Constraint &constraint : instance.constraints)
      if (isBroken(constraint.requirement))
        return describe(constraint.node, constraint.requirement);
    for (const auto &[branches, node] : instance.choices) {
      SmallVector<Requirement, 2> broken;
      for (const std::vector<Requirement> &needs : branches)
        if (auto first = llvm::find_if(needs, isBroken); first != needs.end())
          broken.push_back(*first);
      if (broken.size() == branches.size())
        return describe(node, broken);
    }
  }
  return std::nullopt;
}

/// Infers again with numbers for the axes. This decides an empty axis, and sizes that no expression could follow.
std::optional<FedSizes::Breach> tryFedSizes(AnalysisManager &analyses, const AxisSizes &sizes) {
  const auto &usual = analyses.get<ShapeAnalysis>();
  ShapeAnalysis concrete(analyses, assumingFedValues(sizes, analyses.settings()));
  std::vector<const Fault *> faults = newFailures(concrete, usual);
  if (faults.empty())
    return std::nullopt;
  return FedSizes::Breach{faults.front()->node, describeSizes(usual, sizes), "", faults.front()->message};
}

} // namespace

std::optional<int64_t> fedSize(StringRef entry) {
  int64_t number = 0;
  return entry.getAsInteger(10, number) || number < 0 ? std::nullopt : std::optional(number);
}

FedSizes::FedSizes(AnalysisManager &analyses) {
  const auto &feed = analyses.get<FeedMatch>();
  sizes = bindSymbols(feed, analyses.get<ShapeAnalysis>());
  if (!sizes.empty())
    findFaults(analyses);
  for (const RangedAxis &axis : rangedAxes(analyses.get<ShapeAnalysis>(), analyses.settings()))
    sizes.try_emplace(axis.symbol, axis.high);
}

void FedSizes::findFaults(AnalysisManager &analyses) {
  const auto &feed = analyses.get<FeedMatch>();
  const ShapeAnalysis &named = exactShapes(analyses);
  AxisSizes byName = bindSymbols(feed, named);
  forEachFedAxis(feed, named, [&](const Declaration &input, size_t axis, Dim size, int64_t fed) {
    if (!llvm::all_of(symbolsOf(size), [&](const Atom *symbol) { return byName.contains(symbol); }))
      return;
    if (int64_t declared = evaluate(size, [&](const Atom &symbol) { return byName.lookup(&symbol); }).value_or(fed);
        declared != fed)
      contradictions.push_back({&input, axis, fed, declared});
  });
  // A runtime takes each axis as it comes, whatever it is called.
  const ShapeAnalysis &actual = contradictions.empty() ? named : analyses.get<UntiedShapeAnalysis>();
  breach = findBreach(actual, bindSymbols(feed, actual));
  if (!breach && contradictions.empty())
    breach = tryFedSizes(analyses, sizes);
}

} // namespace onnxlint
