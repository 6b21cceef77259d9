#include "core/families/families.h"

#include <numbers>

namespace onnxlint::families {
namespace {

Range rangeOfUnary(RangeContext &op, function_ref<double(double)> function) {
  return op.pointwise(op.operand(0), [&](double x, double, double) { return function(x); });
}

template <double (*Function)(double)> Range unaryRange(RangeContext &op) { return rangeOfUnary(op, Function); }

/// For a function that is not monotone.
Range boundedBy(double low, double high, Range range) {
  if (!range.isUniform())
    std::tie(range.low, range.high) = std::pair(low, high);
  return range;
}

template <double (*Function)(double)> Range waveRange(RangeContext &op) {
  return boundedBy(-1, 1, rangeOfUnary(op, Function));
}

/// Gelu and its like multiply x by a gate between 0 and 1, and dip a little below 0.
template <double (*Gate)(double)> Range gatedRange(RangeContext &op) {
  constexpr double kDeepestDip = -0.375;
  return boundedBy(op.in(0).low < 0 ? kDeepestDip : 0, std::max(op.in(0).high, 0.0),
                   rangeOfUnary(op, [](double x) { return x * Gate(x); }));
}

/// Combines the operands from left to right.
Range rangeOfBinary(RangeContext &op, function_ref<double(double, double)> function) {
  // Before opset 7, `axis` aligns the operands in another way.
  if (op.attribute("axis"))
    return {};
  if (op.node.operands.size() == 2 && op.node.operand(0) == op.node.operand(1) && op.node.is("Mul"))
    return rangeOfUnary(op, [](double x) { return x * x; });
  Range range = op.in(0);
  for (size_t index = 1; index < op.node.operands.size(); ++index)
    range = op.pointwise({{range, index == 1 ? &op.fact(0) : nullptr}, op.operand(index)},
                         [&](double a, double b, double) { return function(a, b); });
  return range;
}

template <template <class> class Operator> Range binaryRange(RangeContext &op) {
  return rangeOfBinary(op, Operator<double>());
}

/// What is computed from an arbitrary integer is arbitrary too.
template <template <class> class Operator> Range comparisonRange(RangeContext &op) {
  bool areFloats = isFloat(op.fact(0).elem());
  return rangeOfBinary(
      op, [&](double a, double b) { return areFloats || !std::isnan(a + b) ? Operator<double>()(a, b) : NAN; });
}

template <bool IsMax> Range extremeRange(RangeContext &op) {
  return rangeOfBinary(op, [](double a, double b) { return std::isnan(b) || (IsMax ? a < b : b < a) ? b : a; });
}

Range divRange(RangeContext &op) {
  bool truncates = !isFloat(op.result.elem());
  return rangeOfBinary(op, [&](double a, double b) { return truncates ? std::trunc(a / b) : a / b; });
}

Range powRange(RangeContext &op) {
  bool truncates = !isFloat(op.result.elem());
  Range range = rangeOfBinary(op, [&](double a, double b) { return truncates ? std::trunc(pow(a, b)) : pow(a, b); });
  return op.in(0).low >= 0 || op.in(1).isUniform() ? range : boundedBy(-INFINITY, INFINITY, range);
}

Range modRange(RangeContext &op) {
  bool followsDividend = op.intAttribute("fmod") != 0;
  const Range &divisor = op.in(1);
  double limit = std::max(-divisor.low, divisor.high);
  Range bounds = Range::between((followsDividend ? op.in(0).low : divisor.low) >= 0 ? 0 : -limit, limit);
  // Its probes could agree by chance.
  if (!op.in(0).isUniform() || !divisor.isUniform())
    return bounds;
  return rangeOfBinary(op, [&](double a, double b) {
    double rest = std::fmod(a, b);
    return !followsDividend && rest != 0 && (a < 0) != (b < 0) ? rest + b : rest;
  });
}

Range whereRange(RangeContext &op) {
  if (const Range &condition = op.in(0); condition.only() && !condition.samples.front().loss) {
    size_t chosen = condition.only() != 0 ? 1 : 2;
    return op.fact(chosen).shape == op.result.shape ? op.in(chosen) : op.in(chosen).rearranged();
  }
  return op.pointwise({op.operand(0), op.operand(1), op.operand(2)},
                      [](double condition, double yes, double no) { return condition != 0 ? yes : no; });
}

Range clipRange(RangeContext &op) {
  // A bound that is left out is the largest finite number to the specification, and none to some runtimes.
  auto limit = [&](size_t index, StringRef name, double sign) {
    if (op.has(index) || op.attribute(name))
      return op.has(index) ? op.in(index) : Range::uniform(Sample::of(op.floatAttribute(name, 0), false));
    return Range::uniform(Sample::of(sign * std::numeric_limits<double>::max(), true));
  };
  Range range = op.pointwise({op.operand(0), {limit(1, "min", -1)}, {limit(2, "max", 1)}},
                             [](double x, double low, double high) { return std::min(std::max(x, low), high); });
  bool isDisputed =
      llvm::any_of(range.samples, [&](const Sample &sample) { return sample.loss && sample.loss->node == &op.node; });
  return isDisputed ? Range() : range;
}

/// `int8(x + 128)` wraps twice on purpose, and gives x - 128.
bool recentresBytes(RangeContext &op) {
  const Node *shift = op.node.operand(0)->producer;
  bool changesSign = traits(op.fact(0).elem()).bits == 8 && traits(op.result.elem()).bits == 8;
  return changesSign && shift && (shift->is("Add") || shift->is("Sub")) &&
         std::abs(op.factOf(shift->operand(1)).scalar().value_or(0)) == 128;
}

Range castRange(RangeContext &op) {
  ElemType to = op.result.elem();
  if (!isPlainNumber(op.fact(0).elem()))
    return {};
  if (recentresBytes(op))
    return Range::ofType(to);
  return rangeOfUnary(op, [&](double x) { return to == ElemType::Bool ? x != 0 : isFloat(to) ? x : std::trunc(x); });
}

Range isInfRange(RangeContext &op) {
  bool negative = op.intAttribute("detect_negative") != 0, positive = op.intAttribute("detect_positive") != 0;
  return boundedBy(0, 1, rangeOfUnary(op, [&](double x) { return std::isinf(x) && (x < 0 ? negative : positive); }));
}

Range isNanRange(RangeContext &op) {
  return boundedBy(0, 1, rangeOfUnary(op, [](double x) { return std::isnan(x); }));
}

Range leakyReluRange(RangeContext &op) {
  return rangeOfUnary(op, [slope = op.floatAttribute("alpha", 0.01)](double x) { return x < 0 ? slope * x : x; });
}

Range eluRange(RangeContext &op) {
  return rangeOfUnary(op, [scale = op.floatAttribute("alpha", 1)](double x) { return x < 0 ? scale * expm1(x) : x; });
}

Range hardSigmoidRange(RangeContext &op) {
  double slope = op.floatAttribute("alpha", 0.2), offset = op.floatAttribute("beta", 0.5);
  return rangeOfUnary(op, [&](double x) { return std::clamp(slope * x + offset, 0.0, 1.0); });
}

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double normalShareBelow(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }
double hardGate(double x) { return std::clamp(x / 6 + 0.5, 0.0, 1.0); }
double mishGate(double x) { return std::tanh(softplus(x)); }
double rectified(double x) { return std::max(x, 0.0); }
double opposite(double x) { return -x; }
double inverse(double x) { return 1 / x; }
double complement(double x) { return 1 - x; }
double softsign(double x) { return x / (1 + std::abs(x)); }
double signum(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }

} // namespace

ArrayRef<Entry> elementwiseRanges() {
  static constexpr Entry kEntries[] = {
      ranges("Add Sum", binaryRange<std::plus>),
      ranges("Sub", binaryRange<std::minus>),
      ranges("Mul", binaryRange<std::multiplies>),
      ranges("Div", divRange),
      ranges("Pow", powRange),
      ranges("Mod", modRange),
      ranges("Max Or", extremeRange<true>),
      ranges("And Min", extremeRange<false>),
      ranges("Equal", comparisonRange<std::equal_to>),
      ranges("Xor", comparisonRange<std::not_equal_to>),
      ranges("Less", comparisonRange<std::less>),
      ranges("LessOrEqual", comparisonRange<std::less_equal>),
      ranges("Greater", comparisonRange<std::greater>),
      ranges("GreaterOrEqual", comparisonRange<std::greater_equal>),
      ranges("Not", unaryRange<complement>),
      ranges("Neg", unaryRange<opposite>),
      ranges("Abs", unaryRange<::fabs>),
      ranges("Relu", unaryRange<rectified>),
      ranges("Sign", unaryRange<signum>),
      ranges("Floor", unaryRange<::floor>),
      ranges("Ceil", unaryRange<::ceil>),
      ranges("Round", unaryRange<::nearbyint>),
      ranges("Sqrt", unaryRange<::sqrt>),
      ranges("Reciprocal", unaryRange<inverse>),
      ranges("Exp", unaryRange<::exp>),
      ranges("Log", unaryRange<::log>),
      ranges("Sin", waveRange<::sin>),
      ranges("Cos", waveRange<::cos>),
      ranges("Asin", unaryRange<::asin>),
      ranges("Acos", unaryRange<::acos>),
      ranges("Atan", unaryRange<::atan>),
      ranges("Sinh", unaryRange<::sinh>),
      ranges("Cosh", unaryRange<::cosh>),
      ranges("Tanh", unaryRange<::tanh>),
      ranges("Asinh", unaryRange<::asinh>),
      ranges("Acosh", unaryRange<::acosh>),
      ranges("Atanh", unaryRange<::atanh>),
      ranges("Erf", unaryRange<::erf>),
      ranges("Sigmoid", unaryRange<logistic>),
      ranges("Softplus", unaryRange<softplus>),
      ranges("Softsign", unaryRange<softsign>),
      ranges("LeakyRelu", leakyReluRange),
      ranges("Elu", eluRange),
      ranges("HardSigmoid", hardSigmoidRange),
      ranges("Gelu ms.Gelu", gatedRange<normalShareBelow>),
      ranges("HardSwish", gatedRange<hardGate>),
      ranges("Mish", gatedRange<mishGate>),
      ranges("IsNaN", isNanRange),
      ranges("IsInf", isInfRange),
      ranges("Where", whereRange),
      ranges("Clip", clipRange),
      ranges("Cast CastLike", castRange),
      ranges("Identity", [](RangeContext &op) { return op.in(0); }),
      ranges("Dropout", [](RangeContext &op) { return op.has(2) && op.in(2).high > 0 ? Range() : op.in(0); }),
      ranges("PRelu Selu Celu Tan ms.BiasGelu ms.FastGelu ms.QuickGelu", spreadNan),
      has(Trait::IsPointwise,
          "Abs Acos Acosh Add And Asin Asinh Atan Atanh Cast CastLike Ceil Celu Clip Cos Cosh DequantizeLinear Div "
          "Dropout Elu Equal Erf Exp Floor Gelu Greater GreaterOrEqual HardSigmoid HardSwish Identity IsInf IsNaN "
          "LeakyRelu Less LessOrEqual Log Max Mean Min Mish Mod Mul Neg Not Or PRelu Pow QuantizeLinear Reciprocal "
          "Relu "
          "Round Selu Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Sub Sum Swish Tan Tanh Where Xor ms.BiasGelu "
          "ms.DequantizeLinear ms.FastGelu ms.Gelu ms.QuantizeLinear ms.QuickGelu"),
      has(Trait::Squashes, "HardSigmoid LogSoftmax Sigmoid Softmax Tanh ms.QLinearSigmoid ms.QLinearSoftmax"),
  };
  return kEntries;
}

} // namespace onnxlint::families
