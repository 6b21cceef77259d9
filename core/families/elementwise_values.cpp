#include "core/families/families.h"

#include <cmath>

namespace onnxlint::families {
namespace {

/// An operand, read at the positions of a result that it broadcasts to.
class Broadcast {
public:
  Broadcast(const Array &source, const Array &result) : source_(&source), step_(source.count() == 1 ? 0 : 1) {
    if (source.count() == 1 || source.count() == result.count())
      return;
    expanded_ = std::make_unique<Array>(source.elem(), result.shape());
    takeElements(*expanded_, source, broadcastOffsets(source, result.shape()));
    source_ = expanded_.get();
  }
  double number(int64_t index) const { return source_->number(index * step_); }
  int64_t integer(int64_t index) const { return source_->integer(index * step_); }
  void copyInto(Array &result, int64_t index) const { result.copy(index, *source_, index * step_); }

private:
  const Array *source_;
  std::unique_ptr<Array> expanded_;
  int64_t step_;
};

/// Runtimes differ on what NaN does to a choice between numbers.
double ordered(double value) {
  declineUnless(!std::isnan(value));
  return value;
}

void mapElements(Evaluation &op, function_ref<double(double)> onFloats, int64_t (*onIntegers)(int64_t) = nullptr) {
  const Array &source = op.in(0);
  declineUnless(source.holdsFloats() ? static_cast<bool>(onFloats) : onIntegers != nullptr);
  for (int64_t index = 0; index < source.count(); ++index)
    if (source.holdsFloats())
      op.out().setNumber(index, onFloats(source.number(index)));
    else
      op.out().setInteger(index, onIntegers(source.integer(index)));
}

template <double (*Function)(double)> void mapExactly(Evaluation &op) { mapElements(op, Function); }

template <double (*Function)(double)> void mapNearly(Evaluation &op) {
  op.approximates();
  mapElements(op, Function);
}

/// Combines the operands from left to right. A double has enough digits that rounding its sum, product or quotient to
/// a narrower float gives what computing in that float would.
void combineElements(Evaluation &op, function_ref<double(double, double)> onFloats,
                     function_ref<int64_t(int64_t, int64_t)> onIntegers) {
  Array &result = op.out();
  bool areFloats = op.in(0).holdsFloats();
  // Before opset 7, `axis` aligns the operands in another way.
  declineUnless(!op.attribute("axis") && (areFloats ? static_cast<bool>(onFloats) : static_cast<bool>(onIntegers)));
  if (op.operandCount() == 1)
    result.copy(0, op.in(0), 0, result.count());
  for (size_t operand = 1; operand < op.operandCount(); ++operand) {
    Broadcast left(operand == 1 ? op.in(0) : result, result), right(op.in(operand), result);
    for (int64_t index = 0; index < result.count(); ++index)
      if (areFloats)
        result.setNumber(index, onFloats(left.number(index), right.number(index)));
      else
        result.setInteger(index, onIntegers(left.integer(index), right.integer(index)));
  }
}

/// Unsigned arithmetic wraps round, where signed overflow is undefined.
template <template <class> class Operator> void evaluateWrapping(Evaluation &op) {
  combineElements(op, Operator<double>(),
                  [](int64_t a, int64_t b) { return static_cast<int64_t>(Operator<uint64_t>()(a, b)); });
}

template <template <class> class Operator> void evaluateComparison(Evaluation &op) {
  combineElements(op, Operator<double>(), Operator<int64_t>());
}

template <template <class> class Operator> void evaluateBitwise(Evaluation &op) {
  combineElements(op, nullptr, Operator<int64_t>());
}

template <bool IsMax> void evaluateExtreme(Evaluation &op) {
  combineElements(
      op, [](double a, double b) { return (ordered(a) < ordered(b)) == IsMax ? b : a; },
      [](int64_t a, int64_t b) { return (a < b) == IsMax ? b : a; });
}

/// The processor traps on the others.
void requireDivisible(int64_t a, int64_t b) {
  declineUnless(b != 0 && (b != -1 || (a != INT64_MIN && a != INT32_MIN)));
}

void evaluateDiv(Evaluation &op) {
  combineElements(op, std::divides<>(), [](int64_t a, int64_t b) {
    requireDivisible(a, b);
    return a / b;
  });
}

void evaluateMod(Evaluation &op) {
  bool followsDividend = op.intAttribute("fmod") != 0;
  declineUnless(followsDividend || !op.in(0).holdsFloats());
  combineElements(
      op, [](double a, double b) { return std::fmod(a, b); },
      [&](int64_t a, int64_t b) {
        requireDivisible(a, b);
        // Runtimes take fmod of integers in double.
        declineUnless(!followsDividend || (llvm::isInt<53>(a) && llvm::isInt<53>(b)));
        return !followsDividend && a % b != 0 && (a < 0) != (b < 0) ? a % b + b : a % b;
      });
}

void evaluatePow(Evaluation &op) {
  declineUnless(!op.attribute("axis"));
  Broadcast base(op.in(0), op.out()), exponent(op.in(1), op.out());
  for (int64_t index = 0; index < op.out().count(); ++index) {
    double power = std::pow(base.number(index), exponent.number(index));
    declineUnless(op.out().holdsFloats() || std::abs(power) < 0x1p53);
    op.out().setNumber(index, power);
    if (op.out().number(index) != power)
      op.approximates();
  }
}

void evaluateMean(Evaluation &op) {
  op.approximates();
  evaluateWrapping<std::plus>(op);
  for (int64_t index = 0; index < op.out().count(); ++index)
    op.out().setNumber(index, op.out().number(index) / static_cast<double>(op.operandCount()));
}

void evaluateBitShift(Evaluation &op) {
  bool isLeft = op.stringAttribute("direction") == "LEFT";
  combineElements(op, nullptr, [&](int64_t value, int64_t places) {
    declineUnless(value >= 0 && places >= 0 && places < traits(op.out().elem()).bits);
    return isLeft ? value << places : value >> places;
  });
}

void evaluateWhere(Evaluation &op) {
  Array &result = op.out();
  Broadcast condition(op.in(0), result), yes(op.in(1), result), no(op.in(2), result);
  for (int64_t index = 0; index < result.count(); ++index)
    (condition.integer(index) != 0 ? yes : no).copyInto(result, index);
}

/// A runtime that computes float16 in float may keep a number that is too large for it, or a guard that is too small.
double narrowed(Evaluation &op, double value) {
  double rounded = decodeFloat16(encodeFloat16(value));
  if (rounded != value && std::isfinite(value)) {
    op.approximates();
    declineUnless(std::isfinite(rounded) && (rounded != 0 || op.out().count() > 1));
  }
  return rounded;
}

void evaluateCast(Evaluation &op) {
  const Array &source = op.in(0);
  for (int64_t index = 0; index < source.count(); ++index)
    if (op.out().elem() == ElemType::Float16)
      op.out().setNumber(index, narrowed(op, source.number(index)));
    else if (source.holdsFloats())
      op.out().setNumber(index, source.number(index));
    else
      op.out().setInteger(index, source.integer(index));
}

void evaluateClip(Evaluation &op) {
  const Array &source = op.in(0);
  if (source.holdsFloats()) {
    // A bound that is left out is the largest finite number to the specification, and none to some runtimes.
    double low = op.has(1) ? op.in(1).number(0) : op.floatAttribute("min", -HUGE_VAL),
           high = op.has(2) ? op.in(2).number(0) : op.floatAttribute("max", HUGE_VAL);
    return mapElements(op, [&](double value) {
      double clipped = std::min(std::max(ordered(value), ordered(low)), ordered(high));
      declineUnless(std::isfinite(clipped));
      return clipped;
    });
  }
  int64_t low = op.has(1) ? op.in(1).integer(0) : INT64_MIN, high = op.has(2) ? op.in(2).integer(0) : INT64_MAX;
  for (int64_t index = 0; index < source.count(); ++index)
    op.out().setInteger(index, std::min(std::max(source.integer(index), low), high));
}

void evaluateIsInf(Evaluation &op) {
  bool negative = op.intAttribute("detect_negative") != 0, positive = op.intAttribute("detect_positive") != 0;
  mapElements(op, [&](double value) { return std::isinf(value) && (value < 0 ? negative : positive); });
}

/// Visits each line of an array along an axis, as the indices of its elements.
void forEachLine(const Array &array, size_t axis, function_ref<void(Offsets &)> visit) {
  SmallVector<Offsets, 4> starts = plainOffsets(array);
  starts[axis] = {0};
  forEachOffset(starts, [&](int64_t start) {
    Offsets line = evenOffsets(array.shape()[axis], array.stride(axis), start);
    visit(line);
  });
}

void evaluateCumSum(Evaluation &op) {
  const Array &source = op.in(0);
  bool isExclusive = op.intAttribute("exclusive") != 0;
  forEachLine(source, axisOf(source, op.in(1).integer(0)), [&](Offsets &line) {
    if (op.intAttribute("reverse"))
      std::ranges::reverse(line);
    Total total;
    for (int64_t index : line) {
      double before = total.sum;
      total.add(source.number(index));
      op.out().setNumber(index, isExclusive ? before : total.sum);
    }
    op.valueOf(total);
  });
}

void evaluateSoftmax(Evaluation &op) {
  op.approximates();
  const Array &source = op.in(0);
  size_t axis = axisOf(source, op.intAttribute("axis"));
  // Before opset 13 the later axes are flattened into it.
  declineUnless(op.schema.since >= 13 || source.stride(axis) == 1);
  forEachLine(source, axis, [&](Offsets &line) {
    double highest = -HUGE_VAL, total = 0;
    for (int64_t index : line)
      highest = std::max(highest, ordered(source.number(index)));
    declineUnless(std::isfinite(highest));
    for (int64_t index : line)
      total += std::exp(source.number(index) - highest);
    for (int64_t index : line)
      op.out().setNumber(index, std::exp(source.number(index) - highest) / total);
  });
}

void evaluateTrilu(Evaluation &op) {
  const Array &source = op.in(0);
  int64_t diagonal = op.has(1) ? op.in(1).integer(0) : 0, columns = source.shape().back(),
          rows = source.shape()[axisOf(source, -2)];
  bool isUpper = op.intAttribute("upper") != 0;
  declineUnless(llvm::isInt<32>(diagonal));
  for (int64_t index = 0; index < source.count(); ++index)
    if (int64_t above = index % columns - index / columns % rows; isUpper ? above >= diagonal : above <= diagonal)
      op.out().copy(index, source, index);
}

int64_t negated(int64_t value) { return static_cast<int64_t>(0 - static_cast<uint64_t>(value)); }
double reciprocal(double value) { return 1 / value; }
double sigmoid(double value) { return 1 / (1 + std::exp(-value)); }
double detectsNan(double value) { return std::isnan(value) ? 1 : 0; }

void evaluateNeg(Evaluation &op) { mapElements(op, std::negate<>(), negated); }
void evaluateAbs(Evaluation &op) {
  mapElements(op, [](double x) { return std::abs(x); }, [](int64_t x) { return x < 0 ? negated(x) : x; });
}
void evaluateRelu(Evaluation &op) {
  mapElements(op, [](double x) { return std::max(ordered(x), 0.0); }, [](int64_t x) { return x < 0 ? 0 : x; });
}
void evaluateSign(Evaluation &op) {
  mapElements(
      op, [](double x) { return ordered(x) == 0 ? 0 : std::copysign(1.0, x); },
      [](int64_t x) { return std::clamp<int64_t>(x, -1, 1); });
}
void evaluateNot(Evaluation &op) {
  mapElements(op, nullptr, [](int64_t x) { return 1 - x; });
}
void evaluateBitwiseNot(Evaluation &op) {
  mapElements(op, nullptr, [](int64_t x) { return ~x; });
}

/// Whether the operand is a small constant that is this number throughout, with this sign if it is a zero.
bool isAll(OpContext &op, size_t operand, double wanted) {
  std::optional<SmallVector<double>> numbers = op.in(operand).numbers(limits::kFoldedElements);
  bool heedsSign = isFloat(op.in(operand).elem());
  return numbers && llvm::all_of(*numbers, [&](double number) {
           return number == wanted && (!heedsSign || std::signbit(number) == std::signbit(wanted));
         });
}

/// For `x * 1` and the like. The float that adding leaves alone is -0, since -0 + 0 is 0.
std::optional<size_t> besideNeutral(OpContext &op, double neutral, bool commutes) {
  if (isAll(op, 1, neutral) && givesShapeOf(op, 0))
    return 0;
  return commutes && isAll(op, 0, neutral) ? givesShapeOf(op, 1) : std::nullopt;
}

std::optional<size_t> forwardsChosen(OpContext &op) {
  return isAll(op, 0, 1) ? givesShapeOf(op, 1) : isAll(op, 0, 0) ? givesShapeOf(op, 2) : std::nullopt;
}

std::optional<size_t> forwardsUnlessTraining(OpContext &op) {
  bool isOff = op.schema.since >= 7 && (!op.has(2) || op.in(2).scalar() == 0);
  return firstIf(isOff && (!op.node.result(1) || !op.node.result(1)->isUsed()));
}

} // namespace

ArrayRef<Entry> elementwiseValues() {
  static constexpr Entry kEntries[] = {
      evaluates("Add Sum", evaluateWrapping<std::plus>),
      evaluates("Sub", evaluateWrapping<std::minus>),
      evaluates("Mul", evaluateWrapping<std::multiplies>),
      evaluates("Div", evaluateDiv),
      evaluates("Mod", evaluateMod),
      evaluates("Pow", evaluatePow),
      evaluates("Mean", evaluateMean),
      evaluates("Max", evaluateExtreme<true>),
      evaluates("Min", evaluateExtreme<false>),
      evaluates("Equal", evaluateComparison<std::equal_to>),
      evaluates("Less", evaluateComparison<std::less>),
      evaluates("LessOrEqual", evaluateComparison<std::less_equal>),
      evaluates("Greater", evaluateComparison<std::greater>),
      evaluates("GreaterOrEqual", evaluateComparison<std::greater_equal>),
      evaluates("And BitwiseAnd", evaluateBitwise<std::bit_and>),
      evaluates("Or BitwiseOr", evaluateBitwise<std::bit_or>),
      evaluates("Xor BitwiseXor", evaluateBitwise<std::bit_xor>),
      evaluates("BitShift", evaluateBitShift),
      evaluates("Not", evaluateNot),
      evaluates("BitwiseNot", evaluateBitwiseNot),
      evaluates("Neg", evaluateNeg),
      evaluates("Abs", evaluateAbs),
      evaluates("Relu", evaluateRelu),
      evaluates("Sign", evaluateSign),
      evaluates("Floor", mapExactly<::floor>),
      evaluates("Ceil", mapExactly<::ceil>),
      evaluates("Round", mapExactly<::nearbyint>),
      evaluates("Sqrt", mapExactly<::sqrt>),
      evaluates("Reciprocal", mapExactly<reciprocal>),
      evaluates("IsNaN", mapExactly<detectsNan>),
      evaluates("IsInf", evaluateIsInf),
      evaluates("Exp", mapNearly<::exp>),
      evaluates("Log", mapNearly<::log>),
      evaluates("Sin", mapNearly<::sin>),
      evaluates("Cos", mapNearly<::cos>),
      evaluates("Tan", mapNearly<::tan>),
      evaluates("Asin", mapNearly<::asin>),
      evaluates("Acos", mapNearly<::acos>),
      evaluates("Atan", mapNearly<::atan>),
      evaluates("Tanh", mapNearly<::tanh>),
      evaluates("Erf", mapNearly<::erf>),
      evaluates("Sigmoid", mapNearly<sigmoid>),
      evaluates("Where", evaluateWhere),
      evaluates("Cast CastLike", evaluateCast),
      evaluates("Clip", evaluateClip),
      evaluates("CumSum", evaluateCumSum),
      evaluates("Softmax", evaluateSoftmax),
      evaluates("Trilu", evaluateTrilu),
      forwards("Identity", [](OpContext &) { return firstIf(true); }),
      forwards("Cast CastLike",
               [](OpContext &op) { return firstIf(op.in(0).type.known() && op.in(0).type == op.out().type); }),
      forwards("Max Mean Min Sum", [](OpContext &op) { return firstIf(op.operandCount() == 1); }),
      forwards("And Mul", [](OpContext &op) { return besideNeutral(op, 1, true); }),
      forwards("Add Or", [](OpContext &op) { return besideNeutral(op, -0.0, true); }),
      forwards("Div Pow", [](OpContext &op) { return besideNeutral(op, 1, false); }),
      forwards("Sub", [](OpContext &op) { return besideNeutral(op, 0, false); }),
      forwards("Where", forwardsChosen),
      forwards("Dropout", forwardsUnlessTraining),
  };
  return kEntries;
}

} // namespace onnxlint::families
