// The walk, and the constants that explain themselves by the tensor that they apply to.

#include "passes/traced_sizes/size_reader.h"

#include "passes/traced_sizes/constant_pattern.h"
#include "passes/traced_sizes/reshape_reading.h"
#include "passes/traced_sizes/signs.h"

#include <cmath>

namespace onnxlint::traced {
namespace {

constexpr StringRef kAmbiguous = "has a constant that may stand for several sizes";

bool isSquare(const Value *value) {
  const Node *node = value ? value->producer : nullptr;
  return node && (node->is("Pow") || (node->is("Mul") && node->operand(0) == node->operand(1)));
}

} // namespace

void SizeReader::infer(OpContext &op, ShapeFunction shapeFunction) {
  const Node &node = op.node;
  operands_.clear();
  resultSizes_.clear();
  for (const Use &use : node.operands) {
    operands_.push_back(updated(op, op.in(use.index())));
    seen_.addShape(operands_.back().shape);
  }
  op.assume(operands_);

  if (node.is("Reshape"))
    readReshape(op);
  else if (node.is("Slice"))
    readSlice(op);
  else if (node.is("Gather"))
    readGather(op);
  else if (node.is("Div"))
    readDivisor(op);
  else if (node.is("Range"))
    openRange(op);
  else if (node.is("ConstantOfShape"))
    openTarget(op, 0);
  else if (node.is("Expand") || node.is("Tile"))
    openTarget(op, 1);
  else if (node.is("Resize"))
    openTarget(op, 3);
  openConstantAxes(op);
  confirmStaticSizes(op);

  shapeFunction(op);

  if (op.out().ranked && !resultSizes_.empty()) {
    Shape shape(op.out().shape);
    for (auto [axis, size] : resultSizes_)
      if (axis < shape.size())
        shape[axis] = size;
    op.setShape(shape);
  }
  if (node.is("Reshape") || node.is("Flatten")) {
    seen_.addMerges(op.shape(0), op.out().shape);
    passOnOpenSizes(op);
  }
  trackCounts(op);
  doubtScales(op);
  noteUnread(op);
}

void SizeReader::setEntry(OpContext &op, size_t operand, size_t index, Dim entry) {
  Elements content = op.elements(operand).value_or(Elements());
  assert(index < content.values.size());
  content.values[index] = entry * content.denominator;
  Fact &fact = operands_[operand] = operands_[operand].typeAndShape();
  fact.hasValues = true;
  fact.denominator = static_cast<int32_t>(content.denominator);
  fact.values = op.inference.arena().copy(content.values);
}

void SizeReader::read(OpContext &op, size_t operand, size_t index, Dim frozen, Dim meant) {
  if (auto [size, number] = frozenPart(meant, frozen); number.isConstant())
    example_.learn(size, number.offset());
  readings.push_back({&op.node.operands[operand], nullptr, index, frozen, meant.withOrigin(0)});
  setEntry(op, operand, index, meant.withOrigin(0));
}

/// The first candidate that was this number in the example, or else the only one that can have been.
Dim SizeReader::choose(const Node &node, ArrayRef<Dim> candidates, int64_t number) {
  if (const Dim *known = llvm::find_if(candidates, [&](Dim size) { return example_.valueOf(size) == number; });
      known != candidates.end())
    return *known;
  Shape possible;
  llvm::copy_if(candidates, std::back_inserter(possible), [&](Dim size) { return example_.allows(size, number); });
  if (possible.size() == 1)
    return possible.front();
  for (Dim size : possible)
    doubt(node, size, kAmbiguous);
  return {};
}

void SizeReader::readReshape(OpContext &op) {
  ArrayRef<Dim> source = op.shape(0), stated = op.in(1).values;
  if (!op.in(1).hasValues || op.in(1).denominator != 1 || (op.ranked(0) && product(source).isConstant()))
    return;
  Shape target = withCopiedAxes(source, stated);
  SmallVector<Shape, 1> found;
  if (op.ranked(0))
    found = readTarget(seen_.unmerged(source), target, example_);
  if (op.ranked(0) && found.empty())
    found = readTarget(source, target, example_);
  if (found.empty()) {
    for (Dim entry : stated)
      if (entry.isConstant() && entry.offset() > 1) {
        unread_.push_back({&op.node, entry.offset()});
        doubt(op.node, product(source), "has a constant target that is no regrouping of its input's axes");
      }
    return;
  }

  Shape changed;
  for (const Shape &reading : found)
    for (auto [size, entry] : llvm::zip_equal(reading, target))
      if (size != entry)
        changed.push_back(size);
  // `[batch, 4]` to `[1, -1]` is sound, unless something else shows that the batch is frozen.
  if (llvm::none_of(changed, [&](Dim size) { return example_.concerns(size); }))
    return;
  for (Dim size : changed)
    example_.suspect(size);
  for (auto [index, entry] : llvm::enumerate(target)) {
    Dim meant = found.front()[index];
    if (llvm::any_of(found, [&, index = index](const Shape &other) { return other[index] != meant; })) {
      for (const Shape &reading : found)
        doubt(op.node, reading[index], kAmbiguous);
    } else if (meant != entry) {
      read(op, 1, index, entry, meant);
    }
  }
}

void SizeReader::readSlice(OpContext &op) {
  std::optional<Shape> starts = op.list(1, "starts"), ends = op.list(2, "ends"), steps = op.list(4);
  std::optional<SmallVector<int64_t>> axes = op.constantList(3, "axes");
  if (!starts || !ends || starts->size() != ends->size())
    return;
  for (size_t index = 0; index < starts->size(); ++index) {
    Dim start = (*starts)[index], end = (*ends)[index];
    int64_t named = axes && index < axes->size() ? (*axes)[index] : static_cast<int64_t>(index);
    size_t axis = op.has(3) && !axes ? SIZE_MAX : fromFront(named, op.rank(0));
    Dim length = op.dim(0, axis);
    bool isContiguous = !op.has(4) || (steps && index < steps->size() && (*steps)[index] == 1);
    if (length.isConstant()) {
      if (isContiguous && start.isConstant() && end.isConstant() && op.in(1).hasValues && op.in(2).hasValues)
        openSliceOfStaticAxis(op, index, axis, start.offset(), end.offset());
      continue;
    }
    size_t earlierReadings = readings.size();
    if (start.isConstant() && start != 0)
      readPosition(op, 1, index, start.offset(), axis);
    if (end.isConstant())
      readPosition(op, 2, index, end.offset(), axis);
    // What was read lies within the axis, which the algebra cannot show: it would give min(n // 2, n) for n // 2.
    if (readings.size() > earlierReadings && isContiguous) {
      start = op.list(1).value_or(*starts)[index];
      end = op.list(2).value_or(*ends)[index];
      end = end.range().low >= INT32_MAX ? length : end;
      if (start.range().low >= 0 && end.isSymbolic() && end.range().low >= 0)
        resultSizes_.emplace_back(axis, end - start);
    }
  }
}

void SizeReader::readGather(OpContext &op) {
  size_t axis = fromFront(op.intAttribute("axis"), op.rank(0));
  ArrayRef<Dim> indices = op.in(1).values;
  if (indices.size() == 1 && indices.front().isConstant() && !op.dim(0, axis).isConstant())
    readPosition(op, 1, 0, indices.front().offset(), axis);
}

/// An index, or a bound of a slice, on a dynamic axis of length n. Code computes n, n - 1, n // 2 and what the length
/// was before padding. It has literals near either end, and past the far end.
void SizeReader::readPosition(OpContext &op, size_t operand, size_t index, int64_t position, size_t axis) {
  Dim length = op.dim(0, axis);
  if (position >= INT32_MAX || position <= -INT32_MAX)
    return;
  int64_t distance = std::abs(position);
  if (!dependsOnInputsAlone(length))
    return unread_.push_back({&op.node, distance});
  if (!example_.concerns(length) || length.range().high <= distance)
    return;
  std::optional<int64_t> traced = example_.valueOf(length);
  if (distance < kSmallestTellingNumber - 1) {
    // In so short an example, the first item is the last too, or a loop over the items was unrolled.
    bool isIndex = op.node.is("Gather");
    if (traced && position >= 0 && (position == *traced - (isIndex ? 1 : 0) || (position == 2 && *traced / 2 == 2)))
      doubt(op.node, length, kAmbiguous);
    return;
  }
  Shape forms{length, length - 1, floorDiv(length, 2)};
  for (Dim earlier : seen_.recentAt(axis, op.rank(0)))
    if (example_.valueOf(earlier) && symbolsOf(earlier) == symbolsOf(length))
      forms.push_back(earlier);
  Dim meant = choose(op.node, forms, distance);
  if (meant.known() && op.in(operand).hasValues)
    return read(op, operand, index, position, position < 0 ? -meant : meant);
  // A slice's start in the first half skips a prefix, and a negative position counts from the end as it is.
  bool isLiteral = !meant.known() && (position < 0 || (traced && position > *traced) ||
                                      (traced && operand == 1 && position < *traced / 2 && *traced % position != 0));
  if (!isLiteral)
    doubt(op.node, length, "has a constant position that may depend on it");
}

/// A sum over n elements, or a range of n positions, is divided by n to make a mean or a fraction, and by n - 1 to make
/// a variance.
void SizeReader::readDivisor(OpContext &op) {
  Dim count = counts_.lookup(op.node.operand(0));
  std::optional<int64_t> divisor = isFloat(op.in(1).elem()) ? op.scalar(1).constant() : std::nullopt;
  if (!divisor || *divisor < 2 || !count.isSymbolic())
    return;
  const Node &source = *op.node.operand(0)->producer;
  bool isSumOverOneAxis = source.is("ReduceSum") && summedSizes(source, op.inference.instance()).size() == 1;
  if (example_.valueOf(count - 1) == divisor)
    return read(op, 1, 0, *divisor, count - 1);
  if (isUsualDivisor(static_cast<double>(*divisor)) && example_.valueOf(count) != divisor)
    return;
  if ((!example_.concerns(count) && !isSumOverOneAxis) || !example_.allows(count, *divisor))
    return;
  if (example_.valueOf(count) || !isSumOverOneAxis || !isSquare(source.operand(0)))
    return read(op, 1, 0, *divisor, count);
  example_.suspect(count);
  doubt(op.node, count, kAmbiguous);
}

void SizeReader::trackCounts(OpContext &op) {
  const Node &node = op.node;
  Dim count = node.is("Range")    ? product(op.out().shape)
              : node.is("MatMul") ? product(op.shape(0).take_back())
                                  : product(summedSizes(node, op.inference.instance()));
  bool keepsScale = hasTrait(node, Trait::Reshapes) || node.is("Mul") || node.is("Neg") || node.is("Cast");
  for (const Use &use : keepsScale ? node.operands : ArrayRef<Use>()) {
    if (Dim inherited = counts_.lookup(use.value); inherited.known())
      count = inherited;
    for (Dim size : op.shape(use.index()))
      if (const OpenSize *axis = size.isSymbolic() ? openSizeBehind(size) : nullptr;
          axis && axis->use == &use && axis->tensor && axis->tensor->elementCount() == axis->number &&
          variesByPosition(*axis->tensor, axis->index))
        count = size;
  }
  if (count.isSymbolic() && node.result())
    counts_[node.result()] = count;
}

} // namespace onnxlint::traced
