#include "core/families/range.h"

namespace onnxlint {
namespace {

bool isSameSample(const Sample &a, const Sample &b) {
  auto same = [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  return same(a.value, b.value) && same(a.exact, b.exact) && a.isVague == b.isVague;
}

auto interestOf(const Sample &sample) {
  return std::tuple(!sample.isFinite(), sample.loss != nullptr, sample.value == 0, std::abs(sample.value));
}

} // namespace

void Grounds::add(const Grounds &other) {
  hasMore |= other.hasMore;
  areStated &= other.areStated;
  for (const Value *input : other.inputs) {
    auto *place = llvm::find_if(inputs, [&](const Value *entry) { return !entry || entry == input; });
    if (input && place != inputs.end())
      *place = input;
    hasMore |= input && place == inputs.end();
  }
}

Range Range::uniform(const Sample &sample) {
  Range range{.samples = {sample}, .layout = Layout::Uniform};
  if (!std::isnan(sample.value))
    range.low = range.high = sample.value;
  return range;
}

Range Range::holding(ArrayRef<double> numbers, ElemType elem) {
  double lowest = INFINITY, highest = -INFINITY, smallest = INFINITY;
  bool hasNan = false, areWhole = true;
  for (double number : numbers) {
    lowest = std::min(lowest, number);
    highest = std::max(highest, number);
    smallest = std::abs(number) < std::abs(smallest) ? number : smallest;
    hasNan |= std::isnan(number);
    areWhole = areWhole && std::floor(number) == number;
  }
  if (lowest > highest)
    return hasNan ? uniform(Sample::of(NAN, false)) : Range();
  // Every large float is whole, a mask's filler too.
  bool areCounts = !isFloat(elem) ||
                   (areWhole && std::max(-lowest, highest) <= std::ldexp(1, static_cast<int>(traits(elem).digits)));
  if (lowest == highest && !hasNan)
    return uniform(Sample::of(lowest, areCounts));
  Range range = between(lowest, highest);
  for (double number : {lowest, std::clamp(smallest, lowest, highest), highest, hasNan ? NAN : highest})
    range.add(Sample::of(number, areCounts));
  return range;
}

Range Range::ofType(ElemType elem) {
  const ElemTraits &type = traits(elem);
  double span = std::ldexp(1, static_cast<int>(type.bits));
  switch (type.kind) {
  case ElemClass::Bool: return between(0, 1);
  case ElemClass::Unsigned: return between(0, span - 1);
  case ElemClass::Signed: return between(-span / 2, span / 2 - 1);
  default: return {};
  }
}

void Range::add(const Sample &sample) {
  if (llvm::any_of(samples, [&](const Sample &other) { return isSameSample(sample, other); }))
    return;
  if (samples.size() < kMostSamples)
    return samples.push_back(sample);
  Sample &dullest = *std::ranges::min_element(samples, {}, interestOf);
  if (interestOf(dullest) < interestOf(sample))
    dullest = sample;
}

Range Range::rearranged() const {
  Range result = *this;
  result.layout = isUniform() ? Layout::Uniform : Layout::Scattered;
  result.pattern = nullptr;
  return result;
}

Range Range::part() const { return isUniform() ? *this : between(low, high); }

Range eitherOf(const Range &a, const Range &b) {
  if (a.isUniform() && b.isUniform() && isSameSample(a.samples.front(), b.samples.front()))
    return a;
  return Range::between(std::min(a.low, b.low), std::max(a.high, b.high));
}

Range bothOf(const Range &a, const Range &b) {
  Range result = eitherOf(a, b);
  for (const Sample &sample : llvm::concat<const Sample>(a.samples, b.samples))
    result.add(sample);
  return result;
}

} // namespace onnxlint
