#include "passes/traced_sizes/seen_sizes.h"

#include <cmath>

namespace onnxlint::traced {
namespace {

/// The neighbouring factors whose product is this size. A static one at either end may be taken in part: in
/// `[batch, 8, width]`, the size `4 * width` is made of 4 and the width.
Shape runMaking(Dim size, ArrayRef<Dim> factors) {
  Shape withPartOfPrevious;
  for (size_t first = 0; first < factors.size(); ++first) {
    Shape run;
    Dim rest = size;
    for (Dim factor : factors.drop_front(first)) {
      run.push_back(rest.isConstant() && exactDiv(factor, rest).isConstant() ? rest : factor);
      rest = exactDiv(rest, run.back());
      if (rest == 1)
        return run;
      if (first > 0 && rest.isConstant() && exactDiv(factors[first - 1], rest).isConstant()) {
        withPartOfPrevious = {rest};
        withPartOfPrevious.append(run);
      }
    }
  }
  return withPartOfPrevious;
}

} // namespace

void SeenSizes::addShape(ArrayRef<Dim> shape) {
  constexpr size_t kRemembered = 8;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    Dim size = shape[axis].withOrigin(0);
    if (!size.isSymbolic() || !dependsOnInputsAlone(size) || !example_.concerns(size))
      continue;
    for (int64_t position : {axis, axis - std::ssize(shape)}) {
      Shape &recent = recentByAxis_[position];
      llvm::erase(recent, size);
      recent.insert(recent.begin(), size);
      recent.truncate(std::min(recent.size(), kRemembered));
    }
    if (std::optional<int64_t> number = example_.valueOf(size); number && *number < INT32_MAX)
      for (const Atom *symbol : symbolsOf(size))
        axesByNumber_[*number].insert(symbol);
  }
}

Shape SeenSizes::recentAt(size_t axis, size_t rank) const {
  auto position = static_cast<int64_t>(axis);
  Shape sizes = recentByAxis_.lookup(position - static_cast<int64_t>(rank));
  for (Dim size : recentByAxis_.lookup(position))
    if (!llvm::is_contained(sizes, size))
      sizes.push_back(size);
  return sizes;
}

ArrayRef<const Atom *> SeenSizes::axesTracedAt(int64_t number) const {
  auto found = number > 0 && number < INT32_MAX ? axesByNumber_.find(number) : axesByNumber_.end();
  return found == axesByNumber_.end() ? ArrayRef<const Atom *>() : found->second.getArrayRef();
}

void SeenSizes::addMerges(ArrayRef<Dim> source, ArrayRef<Dim> result) {
  Shape factors = unmerged(source);
  llvm::erase(factors, Dim(1));
  for (Dim size : result)
    if (Shape run = size.isSymbolic() ? runMaking(size, factors) : Shape(); run.size() > 1)
      merges_[{size.sum(), size.offset()}] = std::move(run);
}

Shape SeenSizes::unmerged(ArrayRef<Dim> shape) const {
  Shape factors;
  for (Dim size : shape)
    if (auto found = merges_.find({size.sum(), size.offset()}); found != merges_.end())
      llvm::append_range(factors, found->second);
    else
      factors.push_back(size);
  return factors;
}

bool isScaleFor(double number, int64_t length) {
  // Wide enough for a number that was rounded to float16.
  constexpr double kTolerance = 1e-3;
  auto isNear = [&](double power) {
    return std::abs(std::abs(number) / std::pow(static_cast<double>(length), power) - 1) < kTolerance;
  };
  return llvm::any_of(std::array{1.0, -1.0, 0.5, -0.5}, isNear);
}

} // namespace onnxlint::traced
