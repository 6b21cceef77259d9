#include "core/analysis/symbolic/small_cases.h"

#include <cmath>

namespace onnxlint {

namespace {

/// Counts through the smallest sizes of the axes, about `budget` combinations, until `isFound`.
bool anyCombination(ArrayRef<const Atom *> axes, double budget, AxisSizes &sizes, function_ref<bool()> isFound) {
  if (axes.empty())
    return isFound();
  int64_t count = std::llround(std::pow(budget, 1.0 / static_cast<double>(axes.size())));
  int64_t lowest = sizeOf(*axes.front()).range().low;
  for (int64_t size = lowest; size < lowest + count; ++size) {
    sizes[axes.front()] = size;
    if (anyCombination(axes.drop_front(), budget / static_cast<double>(count), sizes, isFound))
      return true;
  }
  return false;
}

} // namespace

bool existsSmallCase(Dim small, ArrayRef<Dim> sizes, ArrayRef<Requirement> requirements,
                     function_ref<bool(ArrayRef<int64_t>)> matter) {
  constexpr double kOwnCases = 4096, kOtherCases = 256;
  constexpr int kEffort = 20'000;
  SmallVector<const Atom *, 4> own = symbolsOf(small), others;
  auto isTried = [&](const Atom *axis) { return llvm::is_contained(own, axis) || llvm::is_contained(others, axis); };
  for (Dim size : sizes)
    llvm::copy_if(symbolsOf(size), std::back_inserter(others), std::not_fn(isTried));
  std::vector<Requirement> relevant;
  llvm::copy_if(requirements, std::back_inserter(relevant),
                [&](const Requirement &need) { return llvm::all_of(need.symbols(), isTried); });

  AxisSizes axisSizes;
  auto sizeOf = [&](const Atom &axis) { return axisSizes.lookup(&axis); };
  int effort = 0;
  auto matters = [&] {
    ++effort;
    SmallVector<int64_t, 12> values;
    for (Dim size : sizes)
      if (std::optional<int64_t> value = evaluate(size, sizeOf))
        values.push_back(*value);
    return values.size() == sizes.size() && matter(values) &&
           llvm::all_of(relevant, [&](const Requirement &need) { return need.holds(sizeOf, false); });
  };
  return anyCombination(own, kOwnCases, axisSizes, [&] {
    return effort < kEffort && evaluate(small, sizeOf).value_or(1) <= 0 &&
           anyCombination(others, kOtherCases, axisSizes, matters);
  });
}

} // namespace onnxlint
