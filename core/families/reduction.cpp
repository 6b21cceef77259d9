#include "core/families/families.h"

#include <numeric>

namespace onnxlint::families {
namespace {

void reduce(OpContext &op, ArrayRef<bool> reduced) {
  int64_t keep = op.intAttribute("keepdims", 1);
  // ONNX's inference and kernels read any other number differently.
  if (keep != 0 && keep != 1)
    op.reportMisread("keepdims", str("keepdims = {0} must be 0 or 1", keep));
  Shape result;
  for (auto [size, isReduced] : llvm::zip_equal(op.shape(0), reduced))
    if (!isReduced || keep == 1)
      result.push_back(isReduced ? 1 : size);
  op.setShape(result);
}

void inferReduce(OpContext &op) {
  bool takesAxes = op.schema.inputNamed("axes").has_value();
  if (takesAxes)
    op.expectRank(1, 1);
  if (!op.ranked(0))
    return;
  std::optional<SmallVector<int64_t>> axes =
      takesAxes && op.has(1) ? op.axesList(1) : SmallVector<int64_t>(op.intsAttribute("axes"));
  if (!axes)
    return op.intAttribute("keepdims", 1) == 1 ? op.setRank(op.rank(0)) : void();
  if (axes->empty() && op.intAttribute("noop_with_empty_axes"))
    return op.copyShape();
  reduce(op, axes->empty() ? SmallVector<bool>(op.rank(0), true) : op.axisSet(*axes, op.rank(0), true));
}

template <Dim (*Combine)(Dim, Dim)> void inferFoldedReduce(OpContext &op) {
  inferReduce(op);
  ArrayRef<Dim> values = op.in(0).values;
  if (!values.empty() && isInteger(op.in(0).elem()) && op.out().elementCount() == 1)
    op.setElements({{std::accumulate(values.begin() + 1, values.end(), values.front(), Combine)}});
}

void inferArgExtreme(OpContext &op) {
  if (!op.ranked(0))
    return;
  SmallVector<bool> reduced(op.rank(0));
  reduced[op.axis(op.intAttribute("axis"), op.rank(0))] = true;
  reduce(op, reduced);
}

} // namespace

ArrayRef<Entry> reduction() {
  static constexpr Entry kEntries[] = {
      {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceSumSquare ms.QLinearReduceMean", inferReduce},
      {"ReduceSum", inferFoldedReduce<operator+ >},
      {"ReduceProd", inferFoldedReduce<operator*>},
      {"ReduceMin", inferFoldedReduce<min>},
      {"ReduceMax", inferFoldedReduce<max>},
      {"ArgMax ArgMin", inferArgExtreme},
      does(Operation::Move, "ReduceMax ReduceMin"),
      does(Operation::Total, "ReduceSum"),
      does(Operation::Product, "ReduceProd"),
      does(Operation::Average, "ReduceMean"),
      has(Trait::Classifies, "ArgMax ArgMin"),
      has(Trait::SizedBySecond, "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin "
                                "ReduceProd ReduceSum ReduceSumSquare"),
  };
  return kEntries;
}

} // namespace onnxlint::families
