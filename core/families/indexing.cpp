#include "core/families/families.h"

namespace onnxlint::families {
namespace {

using Kind = Fault::Kind;

void checkIndex(OpContext &op, Dim index, size_t operand, size_t table, size_t axis) {
  Dim size = op.dim(table, axis);
  // A negative index counts from the end.
  if ((index.range().high >= 0 && !op.canBeAtMost(index + 1, size)) ||
      (!index.isNonNegative() && !op.canBeAtMost(-index, size)))
    op.failOperand(
        Kind::IndexRange, operand,
        str("{0} has the index {1}, but axis {2} of {3} has size {4}", *op.node.op, index, axis, op.in(table), size));
}

void checkIndices(OpContext &op, size_t axis) { checkIndicesInto(op, 1, 0, axis); }

Shape gatheredShape(OpContext &op, size_t axis) {
  Shape result(op.shape(0).take_front(axis));
  llvm::append_range(result, op.shape(1));
  llvm::append_range(result, op.shape(0).drop_front(axis + 1));
  return result;
}

void inferGather(OpContext &op) {
  op.expectRank(0, 1, limits::kRank);
  if (!op.ranked(0))
    return;
  size_t axis = op.axis(op.intAttribute("axis"), op.rank(0));
  checkIndices(op, axis);
  if (!op.ranked(1))
    return;
  op.setShape(gatheredShape(op, axis));
  std::optional<Elements> source = op.in(1).hasValues ? op.elements(0) : std::nullopt;
  if (!source)
    return;
  computeElements(op, source->denominator, [&](Position position) {
    std::optional<int64_t> index = op.in(1).values[offsetIn(op.shape(1), position.slice(axis, op.rank(1)))].constant();
    if (!index || *index == INT64_MIN)
      return Dim();
    SmallVector<int64_t> from(position.begin(), position.begin() + axis);
    from.push_back(*index < 0 ? *index + op.dim(0, axis).offset() : *index);
    llvm::append_range(from, position.drop_front(axis + op.rank(1)));
    size_t offset = offsetIn(op.shape(0), from);
    return offset < source->values.size() ? source->values[offset] : Dim();
  });
}

void checkElementIndices(OpContext &op) {
  if (!op.ranked(0))
    return;
  size_t axis = op.axis(op.intAttribute("axis"), op.rank(0));
  op.expectRank(1, op.rank(0));
  checkIndices(op, axis);
  for (size_t other = 0; other < op.rank(1); ++other)
    if (other != axis && !op.canBeAtMost(op.dim(1, other), op.dim(0, other)))
      op.failOperand(Kind::ShapeMismatch, 1,
                     str("{0} has indices {1} that reach past its data {2}", *op.node.op, op.in(1), op.in(0)));
}

void inferGatherElements(OpContext &op) {
  checkElementIndices(op);
  op.copyShape(1);
}

void inferScatterElements(OpContext &op) {
  checkElementIndices(op);
  if (op.ranked(1))
    op.expectShape(2, op.shape(1));
  op.copyShape();
}

/// Constant tuples of `depth` indices each, into the axes from `firstAxis`.
void checkTuples(OpContext &op, size_t firstAxis, size_t depth) {
  constexpr double kLargest = 0x1p62;
  SmallVector<std::pair<double, double>> extremes(depth);
  size_t count = 0;
  bool isRead = op.in(1).streamNumbers([&](ArrayRef<double> indices) {
    for (double index : indices) {
      auto &[lowest, highest] = extremes[count++ % depth];
      lowest = std::clamp(index, -kLargest, lowest);
      highest = std::clamp(index, highest, kLargest);
    }
  });
  for (size_t position = 0; isRead && count > 0 && position < depth; ++position)
    for (double index : {extremes[position].first, extremes[position].second})
      checkIndex(op, static_cast<int64_t>(index), 1, 0, firstAxis + position);
}

/// The shape of what the index tuples of GatherND or ScatterND select.
std::optional<Shape> selectedByTuples(OpContext &op, int64_t batchAxes) {
  op.expectRank(0, 1, limits::kRank);
  op.expectRank(1, 1, limits::kRank);
  if (!op.ranked(0, 1) || !op.shape(1).back().isConstant())
    return std::nullopt;
  if (batchAxes < 0 || static_cast<size_t>(batchAxes) >= std::min(op.rank(0), op.rank(1)))
    op.failAttribute("batch_dims", str("batch_dims = {0} must be less than both ranks", batchAxes));
  auto depth = static_cast<size_t>(op.shape(1).back().offset());
  if (depth > op.rank(0) - batchAxes)
    op.failOperand(
        Kind::ShapeMismatch, 1,
        str("{0} has indices {1} that name more axes than its data {2} has", *op.node.op, op.in(1), op.in(0)));
  if (depth == 1)
    checkIndices(op, batchAxes);
  else if (depth > 1)
    checkTuples(op, batchAxes, depth);
  if (batchAxes > 0)
    op.divide(product(op.shape(1).drop_back()), product(op.shape(0).take_front(batchAxes)), 1,
              "the number of its index tuples");
  Shape result(op.shape(1).drop_back());
  llvm::append_range(result, op.shape(0).drop_front(batchAxes + depth));
  return result;
}

void inferGatherNd(OpContext &op) {
  if (std::optional<Shape> selected = selectedByTuples(op, op.intAttribute("batch_dims")))
    op.setShape(*selected);
}

void inferScatterNd(OpContext &op) {
  if (std::optional<Shape> selected = selectedByTuples(op, 0))
    op.expectShape(2, *selected);
  op.copyShape();
}

/// How many of `size` elements a condition keeps. Entries past the end count for nothing, so with 0 1 1 0 1 it is
/// `min(size, 3) - min(size, 1) + min(size, 5) - min(size, 4)`.
Dim countKept(ArrayRef<Dim> condition, Dim size) {
  Dim count = 0;
  for (int64_t position = 0; position <= std::ssize(condition); ++position) {
    Dim before = position > 0 ? condition[position - 1] : 0,
        here = position < std::ssize(condition) ? condition[position] : 0;
    if (before != here && position > 0)
      count = count + (before - here) * min(size, position);
  }
  return count;
}

void inferCompress(OpContext &op) {
  op.expectList(1);
  if (!op.ranked(0))
    return op.attribute("axis") ? void() : op.setShape(op.dataDependentSize(0));
  Shape result = op.attribute("axis") ? Shape(op.shape(0)) : Shape{product(op.shape(0))};
  size_t axis = op.axis(op.intAttribute("axis"), result.size());
  Dim count = op.in(1).hasValues && op.in(1).ints() ? countKept(op.in(1).values, result[axis]) : Dim();
  result[axis] = count.known() ? count.asSize() : op.dataDependentSize(axis);
  op.setShape(result);
}

void inferTopK(OpContext &op) {
  op.expectOneElement(1);
  op.expectRank(1, 1);
  if (!op.ranked(0))
    return;
  Shape result(op.shape(0));
  size_t axis = op.axis(op.intAttribute("axis"), result.size());
  Dim count = op.has(1) ? op.scalar(1) : op.intAttribute("k");
  if (!op.canBeSize(count) || !op.canBeAtMost(count, result[axis]))
    op.failOperand(Kind::IndexRange, op.has(1) ? 1 : 0,
                   str("TopK asks for {0} of the {1} along axis {2} of {3}", count, result[axis], axis, op.in(0)));
  result[axis] = count;
  op.setShape(result);
  op.out(1).ranked = true;
  op.out(1).shape = op.out().shape;
}

void inferUnique(OpContext &op) {
  Dim count = op.dataDependentSize(0), length = op.ranked(0) ? product(op.shape(0)) : Dim();
  if (!op.attribute("axis")) {
    op.setShape(count);
  } else if (op.ranked(0)) {
    Shape result(op.shape(0));
    length = std::exchange(result[op.axis(op.intAttribute("axis"), result.size())], count);
    op.setShape(result);
  }
  op.setShape(count, 1);
  op.setShape(length, 2);
  op.setShape(count, 3);
}

void inferNonMaxSuppression(OpContext &op) {
  op.expectShape(0, {Dim(), Dim(), 4});
  op.expectShape(1, {op.dim(0, 0), Dim(), op.dim(0, 1)});
  for (size_t index : {2, 3, 4})
    op.rank(index) == 1 ? op.expectParameter(index, Dim(1)) : op.expectOneElement(index);
  if (int64_t form = op.intAttribute("center_point_box"); form != 0 && form != 1)
    op.failAttribute("center_point_box", "center_point_box must be 0 or 1");
  if (std::optional<double> overlap = op.in(3).scalar(); overlap && (*overlap < 0 || *overlap > 1))
    op.failOperand(Kind::OperandValue, 3,
                   str("NonMaxSuppression needs an iou_threshold in [0, 1], but it is {0}", number(*overlap)));
  op.setShape({op.dataDependentSize(0), 3});
}

void inferReverseSequence(OpContext &op) {
  op.copyShape();
  op.expectRank(0, 2, limits::kRank);
  int64_t batch = op.intAttribute("batch_axis"), time = op.intAttribute("time_axis");
  constexpr const char *kProblem = "one of batch_axis and time_axis must be 0 and the other 1";
  if (batch == time || std::max(batch, time) > 1)
    op.failAttribute("batch_axis", kProblem);
  if (std::min(batch, time) < 0)
    return op.reportMisread("batch_axis", kProblem);
  op.expectShape(1, op.dim(0, batch));
  for (Dim length : op.in(1).values)
    if (!op.canBeSize(length) || !op.canBeAtMost(length, op.dim(0, time)))
      op.failOperand(Kind::IndexRange, 1,
                     str("ReverseSequence has the length {0}, but its input is {1}", length, op.in(0)));
}

} // namespace

void checkIndicesInto(OpContext &op, size_t operand, size_t table, size_t axis) {
  const Fact &indices = op.in(operand);
  for (Dim index : indices.values)
    checkIndex(op, index, operand, table, axis);
  if (indices.hasValues || !indices.ranked)
    return;
  // A loop's counter need not reach its extremes under a condition.
  const Extent *extent = indices.constant                 ? op.inference.extentOf(*indices.constant)
                         : op.inference.isGuardedInLoop() ? nullptr
                                                          : indices.extent;
  if (!extent)
    return;
  // An empty list of indices has no extremes.
  Dim count = product(indices.shape);
  auto isOutside = [](ArrayRef<int64_t> x) { return x[0] == 0 && (x[1] >= x[2] || x[1] < -x[2]); };
  for (Dim index : {extent->highest, extent->lowest}) {
    // A constant that is out of range may be the start of a range that is empty.
    bool isSureToBeRead =
        count.range().low > 0 || !count.isSymbolic() || index.isSymbolic() || op.dim(table, axis).isSymbolic();
    if (count != 0 && isSureToBeRead && !op.inference.canVanish(count, {count, index, op.dim(table, axis)}, isOutside))
      checkIndex(op, index, operand, table, axis);
  }
}

ArrayRef<Entry> indexing() {
  static constexpr Entry kEntries[] = {
      {"Gather", inferGather},
      {"GatherElements", inferGatherElements},
      {"Scatter ScatterElements", inferScatterElements},
      {"GatherND ms.GatherND", inferGatherNd},
      {"ScatterND", inferScatterNd},
      {"Compress", inferCompress},
      {"TopK", inferTopK},
      {"Unique", inferUnique},
      {"NonMaxSuppression", inferNonMaxSuppression},
      {"ReverseSequence", inferReverseSequence},
      does(Operation::Move,
           "Compress Gather GatherElements GatherND ReverseSequence ScatterElements ScatterND TopK Unique"),
      has(Trait::NeverRounds, "Gather"),
      has(Trait::TakesIndices, "Gather GatherElements GatherND ScatterElements ScatterND"),
      has(Trait::SizedBySecond, "TopK"),
  };
  return kEntries;
}

} // namespace onnxlint::families
