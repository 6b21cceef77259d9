#include "core/analysis/declared_type.h"
#include "core/families/families.h"

#include <llvm/ADT/Sequence.h>

#include <numeric>

namespace onnxlint::families {
namespace {

using Kind = Fault::Kind;

/// Whether the operand is empty for some inputs, at which its other sizes need not match. A report heeds that only
/// where they differ.
bool mayBeSkipped(OpContext &op, size_t index, ArrayRef<size_t> operands) {
  if (op.inference.servesRewrite())
    return product(op.shape(index)).range().low <= 0;
  size_t axis = fromFront(op.intAttribute("axis", 1), op.rank(index));
  Dim length = op.dim(index, axis);
  if (!length.isSymbolic() || length.range().low > 0 || !dependsOnInputsAlone(length))
    return false;
  size_t other = index == operands.front() ? operands.back() : operands.front();
  bool differs = llvm::any_of(llvm::seq(op.rank(index)), [&](size_t position) {
    return position != axis && op.dim(index, position) != op.dim(other, position);
  });
  return differs && op.inference.canVanish(length, length, [](ArrayRef<int64_t> sizes) { return sizes.front() == 0; });
}

void joinShapes(OpContext &op, ArrayRef<size_t> operands, size_t &axis) {
  const size_t *first = llvm::find_if(operands, [&](size_t index) { return op.ranked(index); });
  if (first == operands.end())
    return;
  // A kernel may skip an empty operand whatever its other sizes.
  auto isEmpty = [&](size_t index) { return llvm::is_contained(op.shape(index), Dim(0)); };
  auto isFull = [&](size_t index) { return op.ranked(index) && !mayBeSkipped(op, index, operands); };
  auto givesSizes = [&](size_t index) { return isFull(index) && !isEmpty(index); };
  if (const size_t *full = llvm::find_if(operands, givesSizes); full != operands.end())
    first = full;
  Shape result(op.shape(*first));
  axis = op.axis(op.intAttribute("axis", 1), result.size());
  result[axis] = 0;
  for (size_t index : operands) {
    if (op.ranked(index) && op.rank(index) != result.size())
      op.failOperand(Kind::ShapeMismatch, index,
                     str("Concat needs operands of one rank, but got {0} and {1}", op.in(*first), op.in(index)));
    for (auto [position, size] : llvm::enumerate(result))
      if (position == axis)
        size = size + op.dim(index, position);
      else if (op.inference.servesRewrite() ? !isFull(index) : op.ranked(index) && !isFull(index))
        size = isFull(*first) || size == op.dim(index, position) ? size : Dim();
      else if (!isEmpty(index))
        size = op.equal(size, op.dim(index, position), index, "the sizes of the other axes");
      else if ((size - op.dim(index, position)).constant().value_or(0) != 0)
        op.reportIfInferred({Kind::ShapeMismatch,
                             str("Concat needs the sizes of the other axes to match, but got {0} and the empty {1}",
                                 op.in(*first), op.in(index)),
                             index},
                            {*first, index});
  }
  op.setShape(result);
}

/// Whether the operands of a Concat could be joined along this axis. Sizes that only have other names may be equal.
bool canJoinAlong(OpContext &op, size_t axis) {
  return llvm::all_of(llvm::seq(op.operandCount()), [&](size_t index) {
    return op.rank(index) == op.rank(0) && llvm::all_of(llvm::seq(op.rank(0)), [&](size_t other) {
             return other == axis || (op.dim(index, other) - op.dim(0, other)).constant().value_or(0) == 0;
           });
  });
}

bool joinsToDeclaredShape(OpContext &op, size_t axis) {
  Shape joined(op.shape(0));
  for (size_t index = 1; index < op.operandCount(); ++index)
    joined[axis] = joined[axis] + op.dim(index, axis);
  return !op.node.result() || llvm::all_of(op.node.result()->declarations(), [&](const Declaration &declaration) {
    return fitsDeclaration({.ranked = true, .shape = joined}, declaration);
  });
}

/// The one axis that the shapes leave or, as a guess, the one along which the operands' sizes have other names.
Remedy supplyConcatAxis(OpContext &op) {
  SmallVector<size_t> axes;
  llvm::copy_if(llvm::seq(op.rank(0)), std::back_inserter(axes), [&](size_t axis) { return canJoinAlong(op, axis); });
  if (axes.size() > 1)
    llvm::erase_if(axes, [&](size_t axis) { return !joinsToDeclaredShape(op, axis); });
  bool isCertain = axes.size() == 1;
  if (axes.size() > 1)
    llvm::erase_if(axes, [&](size_t axis) {
      return llvm::all_of(llvm::seq(op.operandCount()),
                          [&](size_t index) { return op.dim(index, axis) == op.dim(0, axis); });
    });
  return axes.size() == 1 ? Remedy{Remedy::Kind::SetInt, isCertain, {static_cast<int64_t>(axes.front())}} : Remedy{};
}

void inferConcat(OpContext &op) {
  size_t axis = 0;
  joinShapes(op, llvm::to_vector(llvm::seq<size_t>(0, op.operandCount())), axis);
  if (!op.isSmall())
    return;
  SmallVector<Elements, 4> parts;
  int64_t denominator = 1;
  bool anyKnown = false;
  for (size_t index = 0; index < op.operandCount(); ++index) {
    std::optional<Elements> part = op.elements(index);
    anyKnown |= part.has_value();
    if (!op.in(index).elementCount())
      return;
    parts.push_back(part ? std::move(*part) : Elements{Shape(*op.in(index).elementCount())});
    denominator = std::lcm(denominator, parts.back().denominator);
    if (denominator > INT32_MAX)
      return;
  }
  if (!anyKnown)
    return;
  computeElements(op, denominator, [&](Position position) {
    size_t index = 0;
    for (; position[axis] >= op.dim(index, axis).offset(); ++index)
      position[axis] -= op.dim(index, axis).offset();
    size_t offset = offsetIn(op.shape(index), position);
    return offset < parts[index].values.size() ? parts[index].values[offset] * (denominator / parts[index].denominator)
                                               : Dim();
  });
}

void inferQuantizedConcat(OpContext &op) {
  SmallVector<size_t> operands;
  for (size_t index = 2; index < op.operandCount(); index += 3)
    operands.push_back(index);
  // Each tensor comes with its scale and zero point.
  for (size_t index = 2; index < op.operandCount(); ++index)
    if (DataType wanted = op.in(index % 3 == 0 ? 0 : 1).type, given = op.in(index).type;
        wanted.known() && given.known() && given != wanted)
      op.failOperand(Kind::Quantization, index,
                     str("{0} needs operand {1} to be {2}, but it is {3}", *op.node.op, index, wanted, given));
  size_t axis = 0;
  joinShapes(op, operands, axis);
}

Shape splitSizes(OpContext &op, Dim whole) {
  auto count = static_cast<int64_t>(op.resultCount());
  bool isListed = op.has(1) || op.attribute("split");
  if (op.schema.since >= 18 && isListed == (op.attribute("num_outputs") != nullptr))
    op.failAttribute("num_outputs", "exactly one of the operand split and the attribute num_outputs must be given",
                     isListed ? Remedy{Remedy::Kind::RemoveAttribute, true}
                              : Remedy{Remedy::Kind::SetInt, true, {count}});
  if (op.intAttribute("num_outputs", count) != count)
    op.failAttribute(
        "num_outputs",
        str("num_outputs = {0}, but the node has {1}", op.intAttribute("num_outputs"), counted(count, "result")),
        {Remedy::Kind::SetInt, false, {count}});
  op.expectRank(1, 1);
  Shape sizes = op.list(1, "split").value_or(Shape(isListed ? count : 0));
  if (sizes.empty() && op.schema.since < 18)
    return Shape(count, op.divide(whole, count, 0, "the size of the split axis"));
  if (sizes.empty()) {
    sizes.assign(count, ceilDiv(whole, count));
    sizes.back() = whole - sizes.front() * (count - 1);
  }
  auto reject = [&](const std::string &problem) {
    op.fail({.kind = Kind::ShapeMismatch,
             .message = str("Split cannot cut {0} into {1}: {2}", op.in(0), listed(sizes), problem),
             .operand = op.has(1) ? 1 : 0,
             .attribute = "split"});
  };
  if (std::ssize(sizes) != count)
    reject("the node has " + counted(count, "result"));
  Dim total = std::accumulate(sizes.begin(), sizes.end(), Dim(0));
  if (llvm::any_of(sizes, [&](Dim size) { return !op.canBeSize(size); }) ||
      !op.admits(Requirement::Relation::Equal, total, whole) ||
      (!total.known() && llvm::all_of(sizes, [](Dim size) { return size.isConstant(); })))
    reject(str("they do not add up to {0}", whole));
  return sizes;
}

void inferSplit(OpContext &op) {
  size_t axis = op.ranked(0) ? op.axis(op.intAttribute("axis"), op.rank(0)) : 0;
  Shape sizes = splitSizes(op, op.dim(0, axis)), shape(op.shape(0));
  Dim start = 0;
  for (size_t index = 0; op.ranked(0) && index < sizes.size(); start = start + sizes[index++]) {
    shape[axis] = sizes[index];
    op.setShape(shape, index);
    if (start.isConstant())
      moveElements(op, [&](Position position) { position[axis] += start.offset(); }, index);
  }
}

/// An index counted from the front, not yet clamped to the axis.
Dim fromFront(Dim index, Dim size) {
  // Exporters write "to the end" as the largest 32-bit or 64-bit integer.
  if (index.range().low >= INT32_MAX)
    return size;
  if (index.range().high <= -INT32_MAX)
    return -1;
  if (index.isNonNegative())
    return index;
  return index.range().high < 0 ? size + index : Dim();
}

struct SlicedAxis {
  Dim first, count;
};

SlicedAxis sliceAxis(Dim size, Dim start, Dim end, int64_t step) {
  auto atLeast = [](Dim value, int64_t floor) { return value.isNonNegative() ? value : max(value, floor); };
  Dim first = fromFront(start, size), stop = fromFront(end, size);
  // A longer step changes nothing, and would overflow.
  int64_t stride = std::abs(std::clamp<int64_t>(step, -INT32_MAX, INT32_MAX));
  if (step < 0) {
    // ONNX Runtime reads the largest integer as "past the front" too, which the specification does not.
    if (end.range().low >= INT32_MAX)
      return {};
    first = min(atLeast(first, 0), size - 1);
    return {first, max(ceilDiv(first - atLeast(stop, -1), stride), 0)};
  }
  // The last n, in the form that shows a table to be a mere bound on n.
  if (start.isSymbolic() && start.range().high < 0 && stop == size)
    return {atLeast(first, 0), ceilDiv(min(-start, size), stride)};
  first = atLeast(first, 0);
  stop = stop == size ? size.asSize() : min(stop, size).asSize(stop.isNonNegative());
  return {first, ceilDiv(first == 0 ? atLeast(stop, 0) : max(stop - first, 0), stride)};
}

void inferSlice(OpContext &op) {
  for (size_t index = 1; index <= 4; ++index)
    op.expectRank(index, 1);
  std::optional<Shape> starts = op.list(1, "starts"), ends = op.list(2, "ends"), steps = op.list(4);
  std::optional<SmallVector<int64_t>> axes = op.axesList(3);
  if (starts && !op.has(3) && !axes)
    axes = llvm::to_vector(llvm::seq<int64_t>(0, std::ssize(*starts)));
  if (steps && llvm::is_contained(*steps, Dim(0)))
    op.failOperand(Kind::OperandValue, 4, "Slice has a step of zero");
  if (starts && ((ends && ends->size() != starts->size()) || (axes && axes->size() != starts->size()) ||
                 (steps && steps->size() != starts->size())))
    op.failOperand(Kind::ShapeMismatch, 1, "Slice needs as many ends, axes and steps as starts");
  if (!op.ranked(0))
    return;
  op.expectRank(0, 1, limits::kRank);
  if (!axes)
    return op.setRank(op.rank(0));
  op.axisSet(*axes, op.rank(0), false);
  Shape result(op.shape(0)), firsts(result.size(), 0);
  SmallVector<int64_t> strides(result.size(), 1);
  uint32_t attributeOrigin =
      op.attribute("ends") ? op.inference.origins().allocate(Origin::Kind::SliceEnd, op.node.result(), axes->size())
                           : 0;
  for (auto [entry, named] : llvm::enumerate(*axes)) {
    size_t axis = op.axis(named, result.size(), "axes");
    Dim step = !op.has(4) ? 1 : steps && starts ? (*steps)[entry] : Dim();
    if (!starts || !ends || !step.isConstant()) {
      firsts[axis] = result[axis] = {};
      continue;
    }
    Dim end = attributeOrigin ? (*ends)[entry].withOrigin(attributeOrigin + entry) : (*ends)[entry];
    auto [first, count] = sliceAxis(result[axis], (*starts)[entry], end, step.offset());
    if (count != result[axis])
      result[axis] =
          count.withOrigin(end.isConstant() && end.offset() > 0 && end.offset() < INT32_MAX ? end.origin() : 0);
    firsts[axis] = first;
    strides[axis] = std::clamp<int64_t>(step.offset(), -INT32_MAX, INT32_MAX);
  }
  op.setShape(result);
  if (result == op.shape(0))
    op.out().extent = op.in(0).extent;
  if (llvm::all_of(firsts, [](Dim first) { return first.isConstant(); }))
    moveElements(op, [&](Position position) {
      for (auto [coordinate, first, stride] : llvm::zip_equal(position, firsts, strides))
        coordinate = first.offset() + coordinate * stride;
    });
}

void inferPad(OpContext &op) {
  op.rank(1) == 2 && op.dim(1, 0) == 1 && !op.in(1).constant ? op.expectList(1) : op.expectRank(1, 1);
  op.expectRank(3, 1);
  op.expectOneElement(2);
  if (!op.ranked(0))
    return;
  std::optional<Shape> pads = op.list(1, op.schema.since == 1 ? "paddings" : "pads");
  std::optional<SmallVector<int64_t>> axes =
      op.has(3) ? op.constantList(3) : llvm::to_vector(llvm::seq<int64_t>(0, std::ssize(op.shape(0))));
  if (!pads || !axes)
    return op.setRank(op.rank(0));
  if (pads->size() != 2 * axes->size())
    op.fail({.kind = Kind::ShapeMismatch,
             .message = str("Pad needs {0} pads for {1}, but has {2}", 2 * axes->size(), op.in(0), pads->size()),
             .operand = 1,
             .attribute = "pads"});
  op.axisSet(*axes, op.rank(0), false);
  Shape result(op.shape(0));
  for (auto [entry, named] : llvm::enumerate(*axes)) {
    Dim &size = result[op.axis(named, result.size(), "axes")];
    Dim growth = (*pads)[entry] + (*pads)[entry + axes->size()];
    size = growth == 0 ? size : size + growth;
    if (!growth.isNonNegative() && !op.canBeSize(size))
      op.failOperand(Kind::ShapeMismatch, 0, str("Pad crops more than {0} has along axis {1}", op.in(0), named));
  }
  op.setShape(result);
}

} // namespace

ArrayRef<Entry> slicing() {
  static constexpr Entry kEntries[] = {
      {"Concat", inferConcat},
      {"ms.QLinearConcat", inferQuantizedConcat},
      {"Split", inferSplit},
      {"Slice DynamicSlice", inferSlice},
      {"Pad", inferPad},
      {.operators = "Concat", .supplyAttribute = supplyConcatAxis},
      does(Operation::Choose, "Concat"),
      does(Operation::Move, "Pad Slice Split"),
      has(Trait::NeverRounds, "Slice"),
      has(Trait::SizedBySecond, "Pad Slice Split"),
      has(Trait::SizedByLater, "Slice"),
  };
  return kEntries;
}

} // namespace onnxlint::families
