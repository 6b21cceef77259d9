#include "core/families/families.h"

#include <numeric>

namespace onnxlint::families {
namespace {

void takeAlong(Evaluation &op, size_t axis, ArrayRef<int64_t> indices) {
  const Array &source = op.in(0);
  SmallVector<Offsets, 4> axes = plainOffsets(source);
  axes[axis].clear();
  for (int64_t index : indices)
    axes[axis].push_back(fromStart(index, source.shape()[axis]) * source.stride(axis));
  takeElements(op.out(), source, axes);
}

void evaluateGather(Evaluation &op) { takeAlong(op, axisOf(op.in(0), op.intAttribute("axis")), op.list(1)); }

void evaluateCompress(Evaluation &op) {
  const Array &source = op.in(0);
  std::optional<size_t> axis;
  if (op.attribute("axis"))
    axis = axisOf(source, op.intAttribute("axis"));
  Offsets kept;
  for (int64_t index = 0; index < std::min(op.in(1).count(), axis ? source.shape()[*axis] : source.count()); ++index)
    if (op.in(1).integer(index) != 0)
      kept.push_back(index);
  axis ? takeAlong(op, *axis, kept) : takeElements(op.out(), source, kept);
}

/// Is given a place in the data, the place in the result or the updates that goes with it, and how many elements
/// follow.
using VisitRun = function_ref<void(int64_t inData, int64_t inOther, int64_t length)>;

void forEachIndexedElement(Evaluation &op, VisitRun visit) {
  const Array &data = op.in(0), &indices = op.in(1);
  size_t axis = axisOf(data, op.intAttribute("axis"));
  SmallVector<Offsets, 4> others;
  for (auto [other, size] : llvm::enumerate(indices.shape()))
    others.push_back(evenOffsets(size, other == axis ? 0 : data.stride(other)));
  int64_t next = 0, stride = data.stride(axis);
  forEachOffset(others, [&](int64_t offset) {
    visit(offset + fromStart(indices.integer(next), data.shape()[axis]) * stride, next, 1);
    ++next;
  });
}

void forEachIndexedSlice(Evaluation &op, VisitRun visit) {
  const Array &data = op.in(0), &indices = op.in(1);
  int64_t batchAxes = op.intAttribute("batch_dims"), depth = indices.shape().back();
  declineUnless(depth > 0 && data.shape().take_front(batchAxes) == indices.shape().take_front(batchAxes));
  int64_t length = data.stride(batchAxes + depth - 1);
  for (int64_t tuple = 0; tuple < indices.count() / depth; ++tuple) {
    int64_t offset = batchAxes == 0 ? 0 : tuple * depth / indices.stride(batchAxes - 1) * data.stride(batchAxes - 1);
    for (int64_t entry = 0; entry < depth; ++entry)
      offset += fromStart(indices.integer(tuple * depth + entry), data.shape()[batchAxes + entry]) *
                data.stride(batchAxes + entry);
    visit(offset, tuple * length, length);
  }
}

template <void (*ForEachRun)(Evaluation &, VisitRun)> void evaluateGathering(Evaluation &op) {
  ForEachRun(op, [&](int64_t from, int64_t to, int64_t length) { op.out().copy(to, op.in(0), from, length); });
}

template <void (*ForEachRun)(Evaluation &, VisitRun)> void evaluateScattering(Evaluation &op) {
  StringRef reduction = op.stringAttribute("reduction");
  declineUnless(reduction.empty() || reduction == "none");
  op.out().copy(0, op.in(0), 0, op.out().count());
  std::vector<bool> isWritten(op.out().count());
  ForEachRun(op, [&](int64_t to, int64_t from, int64_t length) {
    op.out().copy(to, op.in(2), from, length);
    // Which of two updates of one place wins is left open.
    declineUnless(!isWritten[to]);
    isWritten[to] = true;
  });
}

} // namespace

ArrayRef<Entry> indexingValues() {
  static constexpr Entry kEntries[] = {
      evaluates("Gather", evaluateGather),
      evaluates("Compress", evaluateCompress),
      evaluates("GatherElements", evaluateGathering<forEachIndexedElement>),
      evaluates("GatherND", evaluateGathering<forEachIndexedSlice>),
      evaluates("Scatter ScatterElements", evaluateScattering<forEachIndexedElement>),
      evaluates("ScatterND", evaluateScattering<forEachIndexedSlice>),
  };
  return kEntries;
}

} // namespace onnxlint::families
