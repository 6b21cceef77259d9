#include "core/families/families.h"

#include <cmath>

namespace onnxlint::families {
namespace {

void inferConstant(OpContext &op) {
  auto values =
      llvm::make_filter_range(op.attributes, [](const Attribute &entry) { return !entry.name.starts_with("__"); });
  if (!llvm::hasSingleElement(values))
    op.failAttribute("value", "exactly one value attribute must be set");
  op.out() = op.inference.constantFact(*tensorIn(*values.begin(), op.inference.modelArena()), op.node.result());
}

void inferConstantOfShape(OpContext &op) {
  const Tensor *fill = op.attribute("value") ? op.attribute("value")->asTensor() : nullptr;
  op.setElem(fill ? fill->elem : ElemType::Float);
  if (fill && (fill->elementCount() != 1 || fill->dims.size() != 1))
    op.failAttribute("value", str("value must have the shape [1], not {0}", listed(fill->dims)));
  op.expectRank(0, 1);
  std::optional<Shape> shape = op.list(0);
  if (!shape)
    return;
  for (Dim size : *shape)
    if (!op.canBeAtMost(0, size))
      op.failOperand(Fault::Kind::OperandValue, 0, str("ConstantOfShape is asked for the negative size {0}", size));
  op.setShape(*shape);
  std::optional<SmallVector<double>> number = fill ? readNumbers(*fill, 1) : SmallVector<double>{0};
  if (!number || std::abs(number->front()) > 1 << 24 || std::floor(number->front()) != number->front())
    return;
  Dim value = static_cast<int64_t>(number->front());
  op.setExtent(value, value);
  computeElements(op, 1, [&](Position) { return value; });
}

/// The length of a Range of constants, if it does not depend on the type in which a runtime works that out.
Dim countOfFractions(OpContext &op) {
  std::optional<double> start = op.in(0).scalar(), limit = op.in(1).scalar(), step = op.in(2).scalar();
  ElemType elem = op.out().elem();
  if (!start || !limit || !step || !isFloat(elem) || !isPlainNumber(elem))
    return {};
  double span = roundTo(elem, *limit - *start), count = std::ceil((*limit - *start) / *step);
  bool isClear = count == std::ceil(span / *step) && count == std::ceil(roundTo(elem, span / *step));
  return isClear && count < 0x1p53 ? static_cast<int64_t>(std::max(count, 0.0)) : Dim();
}

void inferRange(OpContext &op) {
  bool areLiterals = llvm::all_of(op.node.operands, [](const Use &use) { return use.value && isLiteral(*use.value); });
  for (size_t index : {0, 1, 2}) {
    op.expectOneElement(index);
    // ONNX's inference refuses a vector of one where it can see all three values, and so fails any load.
    if (op.rank(index) > 0)
      op.report({.kind = Fault::Kind::OperandRank,
                 .message = str("Range needs {0} to be a scalar, but it is {1}", op.role(index), op.in(index)),
                 .operand = index,
                 .remedy = {Remedy::Kind::ReshapeOperand, true},
                 .oddity = op.rank(index) == 1 && !areLiterals ? &oddity::kVectorForScalar : nullptr});
  }
  if (op.in(2).scalar() == 0)
    op.failOperand(Fault::Kind::OperandValue, 2, "Range has a step of zero");
  Dim start = op.scalar(0), limit = op.scalar(1), step = op.scalar(2);
  if (Dim count = countOfFractions(op); count.known() && !(start + limit + step).known())
    return op.setShape(count);
  if (!step.isConstant())
    return op.setRank(1);
  Dim span = step.offset() > 0 ? limit - start : start - limit;
  Dim count = ceilDiv(span, step.offset() > 0 ? step : -step);
  if (start != 0 || !limit.isNonNegative() || step.offset() < 0)
    count = max(count, 0);
  op.setShape(count.withOrigin(count.isConstant() ? limit.origin() : 0));
  Dim last = start + (count - 1) * step;
  if (count.range().high > 0)
    op.setExtent(step.offset() > 0 ? start : last, step.offset() > 0 ? last : start);
  computeElements(op, 1, [&](Position position) { return (start + step * position[0]).withOrigin(0); });
}

void inferShape(OpContext &op) {
  if (!op.ranked(0))
    return op.setRank(1);
  auto rank = static_cast<int64_t>(op.rank(0));
  auto clamp = [&](int64_t index) { return std::clamp<int64_t>(index < 0 ? index + rank : index, 0, rank); };
  int64_t start = clamp(op.intAttribute("start")), end = std::max(start, clamp(op.intAttribute("end", rank)));
  op.setShape(Dim(end - start));
  Elements sizes;
  for (Dim size : op.shape(0).slice(start, end - start))
    sizes.values.push_back(size.asSize());
  op.setElements(sizes);
}

void inferSize(OpContext &op) {
  op.setShape({});
  if (op.ranked(0))
    op.setElements({{product(op.shape(0)).asSize()}});
}

void inferNonZero(OpContext &op) {
  const Extent *extent = op.in(0).extent;
  bool isFull = op.ranked(0) && extent && extent->lowest.range().low > 0;
  Dim count = isFull ? product(op.shape(0)) : op.dataDependentSize(1);
  int64_t found = 0;
  if (op.in(0).streamNumbers([&](ArrayRef<double> piece) { found += std::ssize(piece) - llvm::count(piece, 0); }))
    count = found;
  // ONNX Runtime gives a scalar one row.
  op.setShape({op.rank(0) > 0 ? Dim(static_cast<int64_t>(op.rank(0))) : Dim(), count});
  if (isFull && op.rank(0) == 1)
    op.setExtent(0, count - 1);
}

void inferOneHot(OpContext &op) {
  op.expectOneElement(1);
  op.expectShape(2, Dim(2));
  if (!op.canBeAtMost(1, op.scalar(1)))
    op.failOperand(Fault::Kind::OperandValue, 1, "OneHot needs a positive depth");
  if (!op.ranked(0))
    return;
  if (op.rank(0) == 0)
    op.reportIfInferred({Fault::Kind::OperandRank, "OneHot needs \"indices\" to have rank at least 1", 0}, 0);
  Shape shape(op.shape(0));
  shape.insert(shape.begin() + op.axis(op.intAttribute("axis"), shape.size() + 1), op.scalar(1));
  op.setShape(shape);
}

void inferLike(OpContext &op) {
  op.setElemFromAttribute("dtype", op.in(0).elem());
  op.copyShape();
  if (op.node.is("EyeLike"))
    op.expectRank(0, 2);
}

void inferRandom(OpContext &op) {
  op.setElemFromAttribute("dtype", ElemType::Float);
  if (llvm::any_of(op.intsAttribute("shape"), [](int64_t size) { return size < 0; }))
    op.failAttribute("shape", "a size is negative");
  op.setShape(Shape(op.intsAttribute("shape")));
}

void inferMultinomial(OpContext &op) {
  op.setElemFromAttribute("dtype", ElemType::Int32);
  op.expectRank(0, 2);
  op.setShape({op.dim(0, 0), op.intAttribute("sample_size")});
}

} // namespace

ArrayRef<Entry> generators() {
  static constexpr Entry kEntries[] = {
      {"Constant", inferConstant},
      {"ConstantOfShape", inferConstantOfShape},
      {"Range ms.Range", inferRange},
      {"Shape", inferShape},
      {"Size", inferSize},
      {"NonZero", inferNonZero},
      {"OneHot", inferOneHot},
      {"Bernoulli EyeLike RandomNormalLike RandomUniformLike", inferLike},
      {"RandomNormal RandomUniform", inferRandom},
      {"Multinomial", inferMultinomial},
      does(Operation::Move, "OneHot"),
      has(Trait::IsRandom,
          "Bernoulli Dropout Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike"),
      has(Trait::ReadsShapeOnly, "Shape Size"),
      has(Trait::Classifies, "NonZero"),
      has(Trait::IsPolynomial, "Range"),
      has(Trait::SizedByFirst | Trait::SizedBySecond | Trait::SizedByLater, "ConstantOfShape Range"),
      has(Trait::SizedBySecond, "OneHot"),
  };
  return kEntries;
}

} // namespace onnxlint::families
