#include "core/families/families.h"

#include <llvm/ADT/Sequence.h>

namespace onnxlint::families {
namespace {

using Kind = Fault::Kind;
using Relation = Requirement::Relation;

/// For an operator that keeps the elements in their order.
void reshapeTo(OpContext &op, ArrayRef<Dim> shape) {
  op.setShape(shape);
  op.out().extent = op.in(0).extent;
  if (std::optional<Elements> content = op.elements(0))
    op.setElements(*content);
}

/// Whether a Reshape runs with these sizes although its entry at `axis` is 0 or -1, which are not sizes but orders.
/// `sizes` are those of the input, then the target.
bool obeysEntry(ArrayRef<int64_t> sizes, size_t rank, size_t axis) {
  ArrayRef<int64_t> source = sizes.take_front(rank), target = sizes.drop_front(rank);
  Dim want = 1, have = product(Shape(source));
  for (auto [index, size] : llvm::enumerate(target)) {
    if (size < -1 || (size == 0 && index >= rank))
      return false;
    want = want * (size == 0 ? source[index] : size == -1 ? 1 : size);
  }
  bool changesSize = target[axis] == -1 || source[axis] != 0;
  size_t open = llvm::count(target, -1);
  return changesSize && (open == 0 ? have == want : open == 1 && mod(have, want) == 0);
}

/// Whether a computed entry of a Reshape's target can be 0 or -1 in a run that succeeds.
bool canBeOrder(OpContext &op, ArrayRef<Dim> target, size_t axis) {
  Dim size = target[axis];
  if (!size.isSymbolic() || size == op.dim(0, axis))
    return false;
  if (op.inference.dims().allowsEmptyInputs() && size.range().contains(0) && axis < op.rank(0))
    return true;
  Shape sizes(op.shape(0));
  llvm::append_range(sizes, target);
  return op.inference.canVanish(size, sizes,
                                [&](ArrayRef<int64_t> values) { return obeysEntry(values, op.rank(0), axis); });
}

bool mayBeEmpty(OpContext &op, Dim count) { return op.inference.dims().allowsEmptyInputs() && count.range().low < 1; }

/// With `allowzero`, ONNX Runtime finds a -1 beside a 0 from the sizes that are not 0. That agrees with the other runs
/// only if each size that may be 0 is on both sides, as in [batch, 64] to [batch, -1, 16].
bool hasSteadyRemainder(OpContext &op, Shape source, ArrayRef<Dim> stated) {
  for (Dim size : stated)
    if (Dim *same = llvm::find(source, size); same != source.end())
      source.erase(same);
    else if (mayBeEmpty(op, size))
      return false;
  return !mayBeEmpty(op, product(source));
}

void inferReshape(OpContext &op) {
  op.expectRank(1, 1);
  std::optional<Shape> asked = op.list(1, "shape");
  if (!asked)
    return;
  auto reject = [&](Kind kind, const std::string &problem) {
    op.failOperand(kind, 1, str("Reshape cannot turn {0} into {1}: {2}", op.in(0), listed(*asked), problem));
  };
  Shape target = *asked, source(op.shape(0)), stated;
  std::optional<size_t> open;
  bool allowZero = op.intAttribute("allowzero") != 0;
  for (auto [axis, size] : llvm::enumerate(target)) {
    if (size == -1) {
      if (std::exchange(open, axis))
        reject(Kind::OperandValue, "only one size may be -1");
    } else if (size == 0 && !allowZero) {
      if (op.ranked(0) && axis >= source.size())
        reject(Kind::OperandValue, str("the 0 copies axis {0}, which the input lacks", axis));
      // A copied axis is on both sides, and may be empty.
      size = op.ranked(0) ? std::exchange(source[axis], 1) : Dim();
    } else {
      if (size.range().high < -1)
        reject(Kind::OperandValue, str("{0} is no size", size));
      if (!allowZero && canBeOrder(op, *asked, axis))
        size = {};
      // An entry that we cannot read may be -1 or 0 itself.
      stated.push_back(size.isSymbolic() && size.range().high <= 0 ? size = Dim() : size);
    }
  }
  Dim have = op.ranked(0) ? product(source) : Dim(), want = product(stated);
  if (!want.known() && llvm::all_of(stated, [](Dim size) { return size.isConstant(); }))
    reject(Kind::ReshapeCount, "the number of elements overflows");
  if (!open) {
    if (!op.admits(Relation::Equal, have, want) && product(target) != 0)
      reject(Kind::ReshapeCount, str("{0} elements are not {1}", product(op.shape(0)), product(target)));
    if (op.ranked(0) && llvm::count_if(target, [](Dim size) { return !size.known(); }) == 1) {
      Dim *unread = llvm::find_if(target, [](Dim size) { return !size.known(); });
      *unread = 1;
      *unread = mayBeEmpty(op, product(target)) ? Dim() : exactDiv(product(op.shape(0)), product(target));
    }
    return reshapeTo(op, target);
  }
  // An axis that is kept counts too.
  auto isKeptEmpty = [&](size_t axis) {
    return !allowZero && ((*asked)[axis] == 0 || (*asked)[axis] == op.dim(0, axis)) &&
           !op.canBeAtMost(1, op.dim(0, axis));
  };
  if (want == 0 || llvm::any_of(llvm::seq(target.size()), isKeptEmpty))
    reject(Kind::OperandValue, "-1 has no meaning beside a size of 0");
  Dim rest = exactDiv(have, want);
  if (!rest.known() && !op.admits(Relation::Divisible, have, want))
    reject(Kind::ReshapeCount, str("{0} elements are no multiple of {1}", have, want));
  target[*open] = rest.known() ? rest : floorDiv(have, want);
  if (allowZero && mayBeEmpty(op, want) && !hasSteadyRemainder(op, source, stated))
    target[*open] = {};
  if (target[*open].isSymbolic() && llvm::any_of(stated, [](Dim size) { return size.isConstant(); }))
    target[*open] =
        target[*open].withOrigin(op.inference.origins().allocate(Origin::Kind::Remainder, op.node.result(), 1));
  reshapeTo(op, target);
}

void inferFlatten(OpContext &op) {
  if (!op.ranked(0))
    return op.setRank(2);
  int64_t value = op.intAttribute("axis");
  size_t axis = value == std::ssize(op.shape(0)) ? op.rank(0) : op.axis(value, op.rank(0));
  reshapeTo(op, {product(op.shape(0).take_front(axis)), product(op.shape(0).drop_front(axis))});
}

void inferSqueeze(OpContext &op) {
  op.expectRank(1, 1);
  bool isListed = op.has(1) || op.attribute("axes");
  std::optional<SmallVector<int64_t>> axes = op.axesList(1);
  if (!op.ranked(0) || (isListed && !axes))
    return;
  Shape result;
  if (!isListed || axes->empty()) {
    // Which axes go depends on the sizes, and an empty list means different things to the specification and to
    // runtimes.
    if (isListed || llvm::any_of(op.shape(0), [](Dim size) { return !size.isConstant() && size.range().contains(1); }))
      return;
    llvm::copy_if(op.shape(0), std::back_inserter(result), [](Dim size) { return size != 1; });
    return reshapeTo(op, result);
  }
  SmallVector<bool> dropped = op.axisSet(*axes, op.rank(0), true);
  for (auto [axis, size] : llvm::enumerate(op.shape(0))) {
    if (!dropped[axis])
      result.push_back(size);
    else if (!op.admits(Relation::Equal, size, 1))
      op.failOperand(Kind::ShapeMismatch, 0,
                     str("Squeeze cannot remove axis {0} of {1}, whose size is not 1", axis, op.in(0)));
  }
  reshapeTo(op, result);
}

void inferUnsqueeze(OpContext &op) {
  op.expectRank(1, 0, 1);
  std::optional<SmallVector<int64_t>> axes = op.axesList(1);
  if (!op.ranked(0) || !axes)
    return;
  Shape result;
  const Dim *next = op.shape(0).begin();
  for (bool isNew : op.axisSet(*axes, op.rank(0) + axes->size(), false))
    result.push_back(isNew ? 1 : *next++);
  reshapeTo(op, result);
}

void inferTranspose(OpContext &op) {
  SmallVector<int64_t> order = permutationOf(op.attributes, op.rank(0)), sorted = order;
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq<int64_t>(0, std::ssize(order))))
    op.failAttribute("perm", str("perm = {0} is not a permutation of the axes", listed(order)));
  if (!op.ranked(0))
    return op.attribute("perm") ? op.setRank(order.size()) : void();
  if (order.size() != op.rank(0))
    op.fail({.kind = Kind::ShapeMismatch,
             .message = str("Transpose has perm = {0}, but its input is {1}", listed(order), op.in(0)),
             .attribute = "perm"});
  op.setShape(llvm::to_vector<6>(llvm::map_range(order, [&](int64_t axis) { return op.dim(0, axis); })));
  op.out().extent = op.in(0).extent;
  moveElements(op, [&](Position position) {
    SmallVector<int64_t> moved(position.begin(), position.end());
    for (auto [axis, coordinate] : llvm::zip_equal(order, moved))
      position[axis] = coordinate;
  });
}

/// PyTorch allows -1 only for an axis that the data has.
Remedy keepingAxes(OpContext &op) {
  Remedy remedy{Remedy::Kind::SetOperand, true};
  std::optional<SmallVector<int64_t>> asked = op.in(1).ints();
  if (!asked)
    return {};
  for (auto [axis, size] : llvm::enumerate(*asked)) {
    if (size < -1 || (size == -1 && asked->size() - axis > op.rank(0)))
      return {};
    remedy.values.push_back(std::abs(size));
  }
  return remedy;
}

void inferExpand(OpContext &op) {
  // ONNX's inference reads a constant in any shape.
  op.in(1).constant ? op.expectList(1) : op.expectRank(1, 1);
  std::optional<Shape> asked = op.list(1);
  if (!asked || !op.ranked(0))
    return;
  for (Dim size : *asked)
    if (size.range().high < 0)
      op.failOperand(Kind::OperandValue, 1,
                     str("Expand is asked for the negative size {0}; unlike PyTorch, ONNX keeps an axis with 1", size),
                     keepingAxes(op));
  op.setShape(op.broadcast(op.shape(0), *asked, 1));
  op.out().extent = op.in(0).extent;
  if (Dim value = op.in(0).hasValues ? op.scalar(0) : Dim(); value.known())
    op.setExtent(value, value);
  moveElements(op, [](Position) {});
}

void inferTile(OpContext &op) {
  if (op.schema.since < 6 || !op.ranked(0))
    return;
  op.expectShape(1, Dim(std::ssize(op.shape(0))));
  Shape result = op.list(1).value_or(Shape(op.rank(0)));
  for (auto [count, size] : llvm::zip_equal(result, op.shape(0))) {
    if (!op.canBeSize(count))
      op.failOperand(Kind::OperandValue, 1, str("Tile is asked for {0} repeats", count));
    count = count * size;
  }
  op.setShape(result);
  op.out().extent = op.in(0).extent;
  moveElements(op, [&](Position position) {
    for (auto [coordinate, size] : llvm::zip_equal(position, op.shape(0)))
      coordinate %= size.offset();
  });
}

void inferDepthToSpace(OpContext &op) {
  op.expectRank(0, 4);
  Dim block = op.intAttribute("blocksize");
  op.setShape({op.dim(0, 0), op.divide(op.dim(0, 1), block * block, 0, "the channel count"), op.dim(0, 2) * block,
               op.dim(0, 3) * block});
}

void inferSpaceToDepth(OpContext &op) {
  op.expectRank(0, 4);
  Dim block = op.intAttribute("blocksize");
  op.setShape({op.dim(0, 0), op.dim(0, 1) * block * block, op.divide(op.dim(0, 2), block, 0, "the height"),
               op.divide(op.dim(0, 3), block, 0, "the width")});
}

} // namespace

ArrayRef<Entry> reshaping() {
  static constexpr Entry kEntries[] = {
      {"Reshape", inferReshape},
      {"Flatten", inferFlatten},
      {"Squeeze", inferSqueeze},
      {"Unsqueeze ms.ExpandDims", inferUnsqueeze},
      {"Transpose", inferTranspose},
      {"Expand", inferExpand},
      {"Tile", inferTile},
      {"DepthToSpace", inferDepthToSpace},
      {"SpaceToDepth", inferSpaceToDepth},
      does(Operation::Move, "DepthToSpace Expand Flatten Reshape SpaceToDepth Squeeze Tile Transpose Unsqueeze"),
      has(Trait::Reshapes, "Flatten Reshape Squeeze Unsqueeze"),
      has(Trait::NeverRounds, "Expand Flatten Reshape Squeeze Tile Transpose Unsqueeze"),
      has(Trait::SizedBySecond, "Expand Reshape Squeeze Tile Unsqueeze"),
  };
  return kEntries;
}

} // namespace onnxlint::families
