#include "core/families/families.h"

namespace onnxlint::families {
namespace {

void evaluateInOrder(Evaluation &op) {
  declineUnless(op.out().count() == op.in(0).count());
  op.out().copy(0, op.in(0), 0, op.out().count());
}

void evaluateTranspose(Evaluation &op) {
  SmallVector<Offsets, 4> source = plainOffsets(op.in(0)), axes;
  for (int64_t axis : permutationOf(op.attributes, source.size()))
    axes.push_back(source[axisOf(op.in(0), axis)]);
  takeElements(op.out(), op.in(0), axes);
}

void evaluateExpand(Evaluation &op) { takeElements(op.out(), op.in(0), broadcastOffsets(op.in(0), op.out().shape())); }

void evaluateTile(Evaluation &op) {
  SmallVector<Offsets, 4> axes;
  for (auto [repeats, once] : llvm::zip(op.list(1), plainOffsets(op.in(0))))
    axes.append({evenOffsets(repeats, 0), once});
  takeElements(op.out(), op.in(0), axes);
}

/// Axes of size 1 may go anywhere.
std::optional<size_t> forwardsUnmoved(OpContext &op) {
  SmallVector<int64_t> order = permutationOf(op.attributes, op.rank(0));
  if (!op.attribute("perm") && !op.ranked(0))
    return std::nullopt;
  if (llvm::is_sorted(order))
    return 0;
  llvm::erase_if(order, [&](int64_t axis) { return op.dim(0, axis) == 1; });
  return llvm::is_sorted(order) ? givesShapeOf(op, 0) : std::nullopt;
}

} // namespace

ArrayRef<Entry> reshapingValues() {
  static constexpr Entry kEntries[] = {
      evaluates("Flatten Identity Reshape Squeeze Unsqueeze", evaluateInOrder),
      evaluates("Transpose", evaluateTranspose),
      evaluates("Expand", evaluateExpand),
      evaluates("Tile", evaluateTile),
      forwards("Expand Flatten Reshape Squeeze Tile", [](OpContext &op) { return givesShapeOf(op, 0); }),
      forwards("Transpose", forwardsUnmoved),
  };
  return kEntries;
}

} // namespace onnxlint::families
