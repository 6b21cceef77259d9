#include "core/families/families.h"

#include <cmath>

namespace onnxlint::families {
namespace {

/// Sets each element of the result from the elements that are reduced into it.
void reduceElements(Evaluation &op, ArrayRef<int64_t> axes, function_ref<double(ArrayRef<double>)> reduceGroup) {
  const Array &source = op.in(0);
  // Runtimes differ on a reduction of nothing, and on whether one over no axes still squares.
  declineUnless(source.count() > 0 && !(axes.empty() && op.intAttribute("noop_with_empty_axes")));
  SmallVector<bool> isReduced(source.rank(), axes.empty());
  for (int64_t axis : axes)
    isReduced[axisOf(source, axis)] = true;
  SmallVector<Offsets, 4> kept, reduced;
  for (auto [offsets, goes] : llvm::zip_equal(plainOffsets(source), isReduced))
    (goes ? reduced : kept).push_back(offsets);
  int64_t next = 0;
  SmallVector<double> group;
  forEachOffset(kept, [&](int64_t start) {
    group.clear();
    forEachOffset(reduced, [&](int64_t offset) { group.push_back(source.number(start + offset)); });
    op.out().setNumber(next++, reduceGroup(group));
  });
}

double itself(double value) { return value; }
double squared(double value) { return value * value; }

template <double (*Term)(double), double (*Finish)(double) = itself, bool Averages = false>
void evaluateTotal(Evaluation &op) {
  declineUnless(op.out().holdsFloats() || Finish == itself);
  reduceElements(op, op.list(1, "axes"), [&](ArrayRef<double> group) {
    Total total;
    for (double value : group)
      total.add(Term(value));
    // Some runtimes multiply by the reciprocal of the count.
    if (Averages && op.out().holdsFloats())
      op.approximates();
    return Finish(op.valueOf(total)) / (Averages ? static_cast<double>(group.size()) : 1);
  });
}

void evaluateReduceProd(Evaluation &op) {
  reduceElements(op, op.list(1, "axes"), [&](ArrayRef<double> group) {
    Total total{.sum = 1, .magnitude = 1};
    for (double factor : group) {
      total.sum *= factor;
      total.magnitude *= std::max(std::abs(factor), 1.0);
      total.isWhole &= std::floor(factor) == factor;
    }
    return op.valueOf(total);
  });
}

/// The position of the first largest or smallest element.
template <bool IsMax, class Range> int64_t placeOfExtreme(const Range &group) {
  declineUnless(llvm::none_of(group, [](double value) { return std::isnan(value); }));
  return (IsMax ? llvm::max_element(group) : llvm::min_element(group)) - group.begin();
}

template <bool IsMax> void evaluateReduceExtreme(Evaluation &op) {
  reduceElements(op, op.list(1, "axes"), [](ArrayRef<double> group) { return group[placeOfExtreme<IsMax>(group)]; });
}

template <bool IsMax> void evaluateArgExtreme(Evaluation &op) {
  bool takesLast = op.intAttribute("select_last_index") != 0;
  reduceElements(op, op.intAttribute("axis"), [&](ArrayRef<double> group) {
    return static_cast<double>(takesLast ? std::ssize(group) - 1 - placeOfExtreme<IsMax>(llvm::reverse(group))
                                         : placeOfExtreme<IsMax>(group));
  });
}

} // namespace

ArrayRef<Entry> reductionValues() {
  static constexpr Entry kEntries[] = {
      evaluates("ReduceSum", evaluateTotal<itself>),
      evaluates("ReduceMean", evaluateTotal<itself, itself, true>),
      evaluates("ReduceL1", evaluateTotal<::fabs>),
      evaluates("ReduceL2", evaluateTotal<squared, ::sqrt>),
      evaluates("ReduceSumSquare", evaluateTotal<squared>),
      evaluates("ReduceProd", evaluateReduceProd),
      evaluates("ReduceMax", evaluateReduceExtreme<true>),
      evaluates("ReduceMin", evaluateReduceExtreme<false>),
      evaluates("ArgMax", evaluateArgExtreme<true>),
      evaluates("ArgMin", evaluateArgExtreme<false>),
  };
  return kEntries;
}

} // namespace onnxlint::families
