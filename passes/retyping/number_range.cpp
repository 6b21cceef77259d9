#include "passes/retyping/number_range.h"

#include "core/support/limits.h"

namespace onnxlint::retyping {
namespace {

/// From here on, a double skips integers.
constexpr double kLargestExactInteger = 0x1p53;

} // namespace

NumberRange NumberRange::of(Dim size) {
  auto number = static_cast<double>(size.offset());
  if (size.isConstant())
    return {number, number, true};
  if (!size.known())
    return ofElementCounts();
  bool isProduct = size.sum()->terms.front().factors.size() > 1;
  double longest = (isProduct ? ofElementCounts() : ofAxisSizes()).high;
  Interval bounds = size.range(Empty::Allowed);
  auto low = static_cast<double>(bounds.low), high = static_cast<double>(bounds.high);
  return {bounds.low == INT64_MIN ? std::min(-longest, high) : low,
          bounds.high == INT64_MAX ? std::max(longest, low) : high, true};
}

NumberRange NumberRange::of(ElemType elem) {
  if (!isInteger(elem) && elem != ElemType::Bool)
    return {};
  double count = std::ldexp(1, static_cast<int>(traits(elem).digits));
  return {traits(elem).kind == ElemClass::Signed ? -count : 0, count - 1, true};
}

NumberRange NumberRange::of(const Fact &fact) {
  std::optional<NumberRange> range;
  auto add = [&](NumberRange element) { range = hull(range.value_or(element), element); };
  if (std::optional<SmallVector<double>> numbers = fact.constant ? exactNumbers(*fact.constant) : std::nullopt) {
    for (double number : *numbers)
      add(std::isfinite(number) ? NumberRange{number, number, std::floor(number) == number} : NumberRange{});
  } else if (fact.hasValues && fact.denominator == 1 &&
             llvm::all_of(fact.values, [](Dim size) { return size.known(); })) {
    for (Dim size : fact.values)
      add(of(size));
  }
  return range.value_or(of(fact.elem()));
}

bool NumberRange::fitsIn(ElemType elem) const {
  if (!isWhole || !isPlainNumber(elem))
    return false;
  double limit = std::ldexp(1, static_cast<int>(traits(elem).digits));
  if (isFloat(elem))
    return magnitude() <= limit;
  // The bounds of a 64-bit range are rounded, so one that reaches the limit may lie just past it.
  return high < limit && (traits(elem).kind == ElemClass::Signed ? low >= -limit && low > -0x1p63 : low >= 0);
}

NumberRange hull(NumberRange a, NumberRange b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), a.isWhole && b.isWhole};
}

NumberRange operator-(NumberRange a) { return {-a.high, -a.low, a.isWhole}; }

NumberRange operator+(NumberRange a, NumberRange b) {
  return a.isWhole && b.isWhole ? NumberRange{a.low + b.low, a.high + b.high, true} : NumberRange{};
}

NumberRange operator*(NumberRange a, NumberRange b) {
  if (!a.isWhole || !b.isWhole || std::isinf(a.magnitude()) || std::isinf(b.magnitude()))
    return {};
  auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high, true};
}

std::optional<SmallVector<double>> exactNumbers(const Tensor &constant) {
  std::optional<SmallVector<double>> numbers = readNumbers(constant, limits::kInspectedElements);
  auto mayBeRounded = [](double number) { return std::abs(number) >= kLargestExactInteger; };
  return numbers && isInteger(constant.elem) && llvm::any_of(*numbers, mayBeRounded) ? std::nullopt : numbers;
}

bool keepsValues(ElemType from, NumberRange range, const Tensor *constant, ElemType to) {
  if (widensExactly(from, to) || range.fitsIn(to))
    return true;
  std::optional<SmallVector<double>> numbers = constant && isPlainNumber(to) ? exactNumbers(*constant) : std::nullopt;
  return numbers && llvm::all_of(*numbers, [&](double number) {
           return roundTo(to, number) == number || (std::isnan(number) && isFloat(to));
         });
}

} // namespace onnxlint::retyping
