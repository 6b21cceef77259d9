#include "core/families/families.h"

#include <cmath>
#include <numeric>

namespace onnxlint::families {
namespace {

/// Sizes stay exact in these. Narrower types would round or wrap them.
bool holdsSizes(ElemType elem) {
  return elem == ElemType::Int64 || elem == ElemType::Int32 || elem == ElemType::Float || elem == ElemType::Double;
}

/// Other denominators come from a division, which floats round; only rounding to an integer undoes that.
bool isExact(const Elements &content) {
  return llvm::isPowerOf2_64(content.denominator) && content.denominator <= 1 << 12;
}

void broadcastAll(OpContext &op) {
  if (op.schema.since < 7 && op.schema.attribute("broadcast"))
    return op.copyShape();
  Shape result;
  for (size_t index = 0; index < op.operandCount(); ++index) {
    if (!op.ranked(index))
      return;
    if (index > 0 && op.schema.since < 8 && op.schema.inputs.size() == 1)
      op.expectShape(index, result);
    result = op.broadcast(result, op.shape(index), index);
  }
  op.setShape(result);
}

/// The operands' elements, if the result is small and some operand was derived from integers.
std::optional<SmallVector<Elements, 3>> foldableOperands(OpContext &op) {
  if (llvm::none_of(op.node.operands, [&](const Use &use) { return op.in(use.index()).hasValues; }) || !op.isSmall() ||
      !(holdsSizes(op.out().elem()) || op.out().elem() == ElemType::Bool) || op.schema.attribute("broadcast"))
    return std::nullopt;
  SmallVector<Elements, 3> operands;
  for (size_t index = 0; index < op.operandCount(); ++index) {
    std::optional<Elements> content = op.elements(index);
    if (!content)
      return std::nullopt;
    operands.push_back(std::move(*content));
  }
  return operands;
}

void combine(OpContext &op, ArrayRef<Elements> operands, int64_t denominator,
             function_ref<Dim(ArrayRef<Dim>)> compute) {
  computeElements(op, denominator, [&](Position position) {
    Shape arguments;
    for (auto [index, operand] : llvm::enumerate(operands))
      arguments.push_back(operand.values[offsetIn(op.shape(index), position)]);
    Dim result = compute(arguments);
    return op.out().elem() == ElemType::Int32 && result.isConstant() && !llvm::isInt<32>(result.offset()) ? Dim()
                                                                                                          : result;
  });
}

/// Sizes that are multiplied by a number such as 0.7 are no simple fractions. If they are constants, this computes in
/// float as a runtime does, and keeps the result as the binary fraction that it is.
void foldInFloat(OpContext &op, float (*compute)(float, float)) {
  constexpr double kDenominator = 1 << 30, kLargest = 1 << 24;
  if (op.out().elem() != ElemType::Float || (!op.in(0).hasValues && !op.in(1).hasValues) || op.operandCount() != 2 ||
      !op.isSmall() || (op.out().hasValues && llvm::all_of(op.out().values, std::mem_fn(&Dim::known))) ||
      op.schema.attribute("broadcast"))
    return;
  std::optional<SmallVector<double>> left = op.in(0).numbers(limits::kFoldedElements),
                                     right = op.in(1).numbers(limits::kFoldedElements);
  if (left && right)
    computeElements(op, static_cast<int64_t>(kDenominator), [&](Position position) {
      double result = compute(static_cast<float>((*left)[offsetIn(op.shape(0), position)]),
                              static_cast<float>((*right)[offsetIn(op.shape(1), position)]));
      bool fits = std::abs(result) <= kLargest && std::floor(result * kDenominator) == result * kDenominator;
      return fits ? Dim(static_cast<int64_t>(result * kDenominator)) : Dim();
    });
}

/// For an operation that commutes with scaling all of its operands alike.
template <Dim (*Compute)(Dim, Dim)> void foldAligned(OpContext &op) {
  broadcastAll(op);
  auto operands = foldableOperands(op);
  if (!operands || !llvm::all_of(*operands, isExact))
    return;
  int64_t denominator = 1;
  for (const Elements &operand : *operands)
    denominator = std::max(denominator, operand.denominator);
  for (Elements &operand : *operands)
    for (Dim &value : operand.values)
      value = value * (denominator / operand.denominator);
  combine(op, *operands, op.out().elem() == ElemType::Bool ? 1 : denominator, [](ArrayRef<Dim> arguments) {
    return std::accumulate(arguments.begin() + 1, arguments.end(), arguments.front(), Compute);
  });
}

Dim add(Dim a, Dim b) { return (a + b).asSize(a.isNonNegative() && b.isNonNegative()); }
Dim subtract(Dim a, Dim b) { return a - b; }
Dim multiply(Dim a, Dim b) { return (a * b).asSize(a.isNonNegative() && b.isNonNegative()); }

/// Comparisons choose branches, so they must hold for an empty axis too.
Dim lessOrEqual(Dim a, Dim b) {
  if (provablyAtMost(a, b, Empty::Allowed) || (a.isConstant() && a.offset() <= 0 && b.isNonNegative()))
    return 1;
  return provablyAtMost(b + 1, a, Empty::Allowed) || (b.isConstant() && b.offset() < 0 && a.isNonNegative()) ? 0
                                                                                                             : Dim();
}
Dim greaterOrEqual(Dim a, Dim b) { return lessOrEqual(b, a); }
Dim greater(Dim a, Dim b) { return 1 - lessOrEqual(a, b); }
Dim less(Dim a, Dim b) { return greater(b, a); }
Dim logicalAnd(Dim a, Dim b) { return a == 0 || b == 0 ? 0 : a * b; }
Dim logicalOr(Dim a, Dim b) { return 1 - logicalAnd(1 - a, 1 - b); }
Dim isEqual(Dim a, Dim b) { return logicalAnd(lessOrEqual(a, b), lessOrEqual(b, a)).withOrigin(0); }
Dim logicalXor(Dim a, Dim b) { return 1 - isEqual(a, b); }

/// Division that rounds towards zero.
Dim truncate(Dim a, Dim b) {
  if (Dim exact = exactDiv(a, b); exact.known() || !b.isNonNegative())
    return exact.known() || !b.isConstant() ? exact.asSize(a.isNonNegative() && b.isNonNegative()) : -truncate(a, -b);
  return a.isNonNegative() ? floorDiv(a, b).asSize() : floorDiv(max(a, 0), b) - floorDiv(max(-a, 0), b);
}

void rejectZeroDivisor(OpContext &op) {
  if (isInteger(op.in(1).elem()) &&
      (llvm::is_contained(op.in(1).values, Dim(0)) ||
       (!op.in(1).hasValues && op.in(1).findNumber([](double value) { return value == 0; }))))
    op.failOperand(Fault::Kind::OperandValue, 1, str("{0} divides integers by zero", *op.node.op));
}

/// What an integer operand's elements lie between, if both ends are among them.
std::optional<Extent> extentOfOperand(OpContext &op, size_t index) {
  if (Dim only = op.scalar(index); only.known())
    return Extent{only, only};
  return op.in(index).extent ? std::optional(*op.in(index).extent) : std::nullopt;
}

/// The extents of both operands, if one has elements that are not followed and every pair of elements meets, as those
/// of a column and a row do.
std::optional<std::pair<Extent, Extent>> crossedExtents(OpContext &op) {
  if ((!op.in(0).extent && !op.in(1).extent) || !isInteger(op.out().elem()) || !op.ranked(0, 1))
    return std::nullopt;
  std::optional<Extent> left = extentOfOperand(op, 0), right = extentOfOperand(op, 1);
  if (!left || !right)
    return std::nullopt;
  // In a loop, both may follow its counter.
  bool areCrossed = !op.inference.isInLoop();
  for (auto [a, b] : llvm::zip(llvm::reverse(op.shape(0)), llvm::reverse(op.shape(1))))
    areCrossed &= a == 1 || b == 1;
  bool eitherIsUniform = left->lowest == left->highest || right->lowest == right->highest;
  return eitherIsUniform || areCrossed ? std::optional(std::pair(*left, *right)) : std::nullopt;
}

void inferAdd(OpContext &op) {
  foldAligned<add>(op);
  foldInFloat(op, [](float a, float b) { return a + b; });
  if (auto extents = crossedExtents(op))
    op.setExtent(extents->first.lowest + extents->second.lowest, extents->first.highest + extents->second.highest);
}

void inferSub(OpContext &op) {
  foldAligned<subtract>(op);
  foldInFloat(op, [](float a, float b) { return a - b; });
  if (auto extents = crossedExtents(op))
    op.setExtent(extents->first.lowest - extents->second.highest, extents->first.highest - extents->second.lowest);
}

void inferMul(OpContext &op) {
  broadcastAll(op);
  if (auto operands = foldableOperands(op); operands && llvm::all_of(*operands, isExact))
    combine(op, *operands, (*operands)[0].denominator * (*operands)[1].denominator,
            [](ArrayRef<Dim> x) { return multiply(x[0], x[1]); });
  foldInFloat(op, [](float a, float b) { return a * b; });
  if (auto extents = crossedExtents(op);
      extents && extents->first.lowest.isNonNegative() && extents->second.lowest.isNonNegative())
    op.setExtent(extents->first.lowest * extents->second.lowest, extents->first.highest * extents->second.highest);
}

void foldQuotient(OpContext &op) {
  auto operands = foldableOperands(op);
  if (!operands || !llvm::all_of(*operands, isExact))
    return;
  if (isInteger(op.out().elem()))
    return combine(op, *operands, 1, [](ArrayRef<Dim> x) { return truncate(x[0], x[1]); });
  const Elements &dividend = (*operands)[0], &divisor = (*operands)[1];
  constexpr int64_t kLargestDenominator = 1 << 18;
  int64_t common = 1;
  for (Dim value : divisor.values)
    if (value.isConstant() && value.offset() > 0 && value.offset() <= kLargestDenominator &&
        common <= kLargestDenominator)
      common = std::lcm(common, value.offset());
  combine(op, *operands, dividend.denominator * common, [&](ArrayRef<Dim> x) {
    return exactDiv(multiply(x[0], divisor.denominator * common), x[1])
        .asSize(x[0].isNonNegative() && x[1].isNonNegative());
  });
  // A quotient that came out whole is exact, whatever the divisor.
  Fact &result = op.out();
  Elements whole;
  for (Dim value : result.values)
    whole.values.push_back(exactDiv(value, result.denominator));
  if (result.hasValues && llvm::all_of(whole.values, [](Dim value) { return value.known(); }))
    op.setElements(whole);
}

void inferDiv(OpContext &op) {
  broadcastAll(op);
  rejectZeroDivisor(op);
  foldQuotient(op);
  foldInFloat(op, [](float a, float b) { return a / b; });
}

void inferMod(OpContext &op) {
  broadcastAll(op);
  int64_t fmod = op.intAttribute("fmod");
  if (fmod != 0 && fmod != 1)
    op.failAttribute("fmod", str("fmod = {0} must be 0 or 1", fmod));
  if (fmod == 0 && isFloat(op.in(0).elem()) && op.schema.since < 28)
    op.report({.kind = Fault::Kind::AttributeValue,
               .message = str("Mod on {0} needs fmod = 1", op.in(0).elem()),
               .attribute = "fmod",
               .remedy = {Remedy::Kind::SetInt, false, {1}}});
  rejectZeroDivisor(op);
  if (auto operands = foldableOperands(op); operands && isInteger(op.out().elem()))
    combine(op, *operands, 1, [&](ArrayRef<Dim> x) {
      return fmod ? x[0] - x[1] * truncate(x[0], x[1]) : mod(x[0], x[1]).asSize(x[1].isNonNegative());
    });
}

Dim squareRoot(Dim value) {
  if (!value.isConstant() || value.offset() < 0 || value.offset() > 1 << 24)
    return {};
  Dim root = std::llround(std::sqrt(value.offset()));
  return root * root == value ? root : Dim();
}

void inferPow(OpContext &op) {
  broadcastAll(op);
  std::optional<double> exponent = op.in(0).hasValues ? op.in(1).scalar() : std::nullopt;
  if (auto operands = foldableOperands(op); exponent && operands && (*operands)[0].denominator == 1)
    combine(op, *operands, 1, [&](ArrayRef<Dim> x) {
      return exponent == 2 ? x[0] * x[0] : exponent == 0.5 ? squareRoot(x[0]) : Dim();
    });
}

void inferWhere(OpContext &op) {
  broadcastAll(op);
  if (auto operands = foldableOperands(op); operands && (*operands)[1].denominator == (*operands)[2].denominator)
    combine(op, *operands, (*operands)[1].denominator, [](ArrayRef<Dim> x) {
      return x[0].isConstant() ? x[x[0] == 0 ? 2 : 1] : x[1] == x[2] ? x[1] : Dim();
    });
}

/// `Compute` takes an element's numerator and denominator and gives an integer.
template <Dim (*Compute)(Dim, Dim)> void foldUnary(OpContext &op) {
  op.copyShape();
  if (auto operands = foldableOperands(op))
    combine(op, *operands, 1, [&](ArrayRef<Dim> x) { return Compute(x[0], (*operands)[0].denominator); });
}

Dim negate(Dim value, Dim denominator) { return exactDiv(-value, denominator); }
Dim absolute(Dim value, Dim denominator) {
  return exactDiv(value.isNonNegative() ? value : max(value, -value), denominator);
}
Dim rectify(Dim value, Dim denominator) { return exactDiv(max(value, 0), denominator); }
Dim roundDown(Dim value, Dim denominator) { return floorDiv(value, denominator).asSize(value.isNonNegative()); }
Dim roundUp(Dim value, Dim denominator) { return ceilDiv(value, denominator).asSize(value.isNonNegative()); }
/// A half goes to the even neighbour, which no expression here can say.
Dim roundToEven(Dim value, Dim denominator) {
  if (!value.isConstant())
    return exactDiv(value, denominator);
  return std::llrint(static_cast<double>(value.offset()) / static_cast<double>(denominator.offset()));
}
Dim root(Dim value, Dim denominator) { return squareRoot(exactDiv(value, denominator)); }
Dim logicalNot(Dim value, Dim /*denominator*/) { return 1 - value; }

void convert(OpContext &op) {
  op.copyShape();
  ElemType from = op.in(0).elem(), to = op.out().elem();
  if (from == to)
    return op.forward();
  const Extent *extent = op.in(0).extent;
  bool staysExact =
      holdsSizes(to) || (extent && extent->lowest == extent->highest && (extent->lowest == 0 || extent->lowest == 1));
  op.out().extent = staysExact ? extent : nullptr;
  std::optional<Elements> content = holdsSizes(to) || to == ElemType::Bool ? op.elements(0) : std::nullopt;
  if (!content)
    return;
  for (Dim &value : content->values) {
    if (to == ElemType::Bool)
      value = 1 - isEqual(value, 0);
    else if (isInteger(to) && content->denominator != 1)
      value = truncate(value, content->denominator);
    if (value.isConstant() && to != ElemType::Int64 &&
        !llvm::isIntN(std::min(traits(to).digits, 53U) + 1, value.offset()))
      value = {};
  }
  content->denominator = isFloat(to) ? content->denominator : 1;
  op.setElements(*content);
}

void inferCast(OpContext &op) {
  op.out().type = {};
  if (op.schema.since >= 6)
    op.setElemFromAttribute("to", ElemType::Undefined);
  convert(op);
}

void inferClip(OpContext &op) {
  op.copyShape();
  for (size_t bound : {1, 2}) {
    op.expectOneElement(bound);
    op.expectRank(bound, 0, 1);
  }
  if (!op.in(0).hasValues || !isInteger(op.out().elem()))
    return;
  Elements content{Shape(op.in(0).values)};
  for (Dim &value : content.values) {
    value = op.has(1) ? max(value, op.scalar(1)) : value;
    value = op.has(2) ? min(value, op.scalar(2)) : value;
  }
  op.setElements(content);
}

void inferDropout(OpContext &op) {
  op.copyShape();
  op.copyShape(0, 1);
  op.expectRank(1, 0);
  op.expectRank(2, 0);
  if (std::optional<double> ratio = op.in(1).scalar(); ratio && (*ratio < 0 || *ratio >= 1) && op.in(2).scalar() == 1)
    op.failOperand(Fault::Kind::OperandValue, 1, str("Dropout needs a ratio in [0, 1), but it is {0}", number(*ratio)));
}

void inferSoftmax(OpContext &op) {
  op.copyShape();
  // A converter that has misjudged the rank by one means the last axis.
  if (int64_t rank = std::ssize(op.shape(0)); rank > 0 && op.intAttribute("axis") == rank)
    op.fail({.kind = Fault::Kind::AxisRange,
             .message = str("{0} has axis {1}, which is out of range for rank {1}", *op.node.op, rank),
             .attribute = "axis",
             .remedy = {Remedy::Kind::SetInt, false, {rank - 1}}});
  if (op.ranked(0))
    op.axis(op.intAttribute("axis"), op.rank(0));
}

void inferCumulative(OpContext &op) {
  op.copyShape();
  op.expectOneElement(1);
  op.expectRank(1, 0, 1);
  for (StringRef flag : {"exclusive", "reverse"})
    if (op.intAttribute(flag) != 0 && op.intAttribute(flag) != 1)
      op.failAttribute(flag, str("{0} must be 0 or 1", flag));
  if (std::optional<int64_t> axis = op.scalar(1).constant(); axis && op.ranked(0))
    op.axis(*axis, op.rank(0));
}

void inferPRelu(OpContext &op) {
  op.copyShape();
  if (!op.ranked(0, 1) || op.schema.since < 7)
    return;
  Shape result = op.broadcast(op.shape(0), op.shape(1), 1);
  auto isKept = [](Dim before, Dim after) { return before != 1 || !after.isConstant() || after == 1; };
  if (!std::ranges::equal(op.shape(0), result, isKept))
    op.report({.kind = Fault::Kind::ShapeMismatch,
               .message = str("PRelu cannot broadcast \"slope\" {0} to its input {1}", op.in(1), op.in(0)),
               .operand = 1,
               .oddity = &oddity::kWideningOperand});
  op.setShape(result);
}

void inferBiased(OpContext &op) {
  op.copyShape();
  op.expectRank(0, 1, limits::kRank);
  if (op.ranked(0))
    op.expectShape(1, op.shape(0).back());
}

} // namespace

ArrayRef<Entry> elementwise() {
  static constexpr Entry kEntries[] = {
      {"Acos Acosh Affine Asin Asinh Atan Atanh BitwiseNot Celu Cos Cosh Elu Erf Exp Expm1 Gelu HardSigmoid HardSwish "
       "ImageScaler IsInf IsNaN LeakyRelu Log Log1p MemcpyFromHost MemcpyToHost Mish ParametricSoftplus Reciprocal "
       "RegexFullMatch Scale ScaledTanh Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Swish Tan Tanh "
       "ThresholdedRelu ms.Gelu ms.QuickGelu ms.BiasSoftmax "
       "ms.Inverse",
       sameShape},
      {"BitShift BitwiseAnd BitwiseOr BitwiseXor Mean StringConcat", broadcastAll},
      {"Identity", [](OpContext &op) { op.forward(); }},
      {"Add", inferAdd},
      {"Sum", foldAligned<add>},
      {"Sub", inferSub},
      {"Min", foldAligned<min>},
      {"Max", foldAligned<max>},
      {"Equal", foldAligned<isEqual>},
      {"Less", foldAligned<less>},
      {"Greater", foldAligned<greater>},
      {"LessOrEqual", foldAligned<lessOrEqual>},
      {"GreaterOrEqual", foldAligned<greaterOrEqual>},
      {"And", foldAligned<logicalAnd>},
      {"Or", foldAligned<logicalOr>},
      {"Xor", foldAligned<logicalXor>},
      {"Mul", inferMul},
      {"Div", inferDiv},
      {"Mod", inferMod},
      {"Pow", inferPow},
      {"Where", inferWhere},
      {"Neg", foldUnary<negate>},
      {"Abs", foldUnary<absolute>},
      {"Relu", foldUnary<rectify>},
      {"Floor", foldUnary<roundDown>},
      {"Ceil", foldUnary<roundUp>},
      {"Round", foldUnary<roundToEven>},
      {"Sqrt", foldUnary<root>},
      {"Not", foldUnary<logicalNot>},
      {"Cast", inferCast},
      {"CastLike", convert},
      {"Clip", inferClip},
      {"Dropout", inferDropout},
      {"Softmax LogSoftmax Hardmax", inferSoftmax},
      {"CumSum CumProd", inferCumulative},
      {"ms.BiasGelu ms.FastGelu", inferBiased},
      {"ms.BiasAdd",
       [](OpContext &op) {
         inferBiased(op);
         if (op.ranked(0))
           op.expectShape(2, op.shape(0));
       }},
      {"PRelu", inferPRelu},
      {"Trilu ms.Trilu",
       [](OpContext &op) {
         op.copyShape();
         op.expectRank(0, 2, limits::kRank);
         op.expectOneElement(1);
       }},
      does(Operation::Move, "Identity Relu Trilu"),
      does(Operation::Round, "Ceil Floor Round"),
      does(Operation::Negate, "Neg"),
      does(Operation::Absolute, "Abs"),
      does(Operation::Total, "CumSum"),
      does(Operation::Product, "CumProd"),
      does(Operation::Choose, "Clip Max Min Where"),
      does(Operation::Compare, "Equal Greater GreaterOrEqual Less LessOrEqual"),
      does(Operation::Logic, "And Not Or Xor"),
      does(Operation::Add, "Add Sum"),
      does(Operation::Subtract, "Sub"),
      does(Operation::Multiply, "Mul"),
      does(Operation::Divide, "Div Mean"),
      does(Operation::Power, "Pow"),
      does(Operation::Remainder, "Mod"),
      has(Trait::Reshapes, "Identity"),
      has(Trait::NeverRounds, "Abs Identity Neg Relu"),
      has(Trait::Jumps, "Ceil Floor Hardmax Mod Round Shrink Sign ThresholdedRelu"),
      has(Trait::Classifies, "IsInf IsNaN Sign"),
      has(Trait::Scans, "CumProd CumSum"),
  };
  return kEntries;
}

} // namespace onnxlint::families
