#include "core/families/families.h"

namespace onnxlint::families {
namespace {

void evaluateConcat(Evaluation &op) {
  Array &result = op.out();
  size_t axis = axisOf(result, op.intAttribute("axis", 1));
  int64_t rows = result.count() / (result.shape()[axis] * result.stride(axis)), filled = 0;
  for (int64_t row = 0; row < rows; ++row)
    for (size_t operand = 0; operand < op.operandCount(); ++operand) {
      int64_t length = op.in(operand).count() / rows;
      result.copy(filled, op.in(operand), row * length, length);
      filled += length;
    }
  declineUnless(filled == result.count());
}

void evaluateSplit(Evaluation &op) {
  const Array &source = op.in(0);
  size_t axis = axisOf(source, op.intAttribute("axis"));
  SmallVector<Offsets, 4> axes = plainOffsets(source);
  int64_t start = 0;
  for (Array &part : op.results()) {
    axes[axis] = evenOffsets(part.shape()[axis], source.stride(axis), start * source.stride(axis));
    takeElements(part, source, axes);
    start += part.shape()[axis];
  }
}

/// The result's shape says where each axis ends.
void evaluateSlice(Evaluation &op) {
  const Array &source = op.in(0);
  Sizes starts = op.list(1, "starts"), named = op.list(3, "axes"), steps = op.list(4);
  SmallVector<Offsets, 4> axes = plainOffsets(source);
  for (auto [entry, start] : llvm::enumerate(starts)) {
    size_t axis = axisOf(source, named.empty() ? static_cast<int64_t>(entry) : named[entry]);
    int64_t size = source.shape()[axis], step = steps.empty() ? 1 : std::clamp(steps[entry], -size, size);
    int64_t first = std::clamp<int64_t>(start < 0 ? start + size : start, 0, size - 1);
    axes[axis] = evenOffsets(op.out().shape()[axis], step * source.stride(axis), first * source.stride(axis));
  }
  takeElements(op.out(), source, axes);
}

/// The coordinate that stands in for one outside an axis; negative if the constant does.
int64_t paddedCoordinate(StringRef mode, int64_t coordinate, int64_t size) {
  if (coordinate >= 0 && coordinate < size)
    return coordinate;
  if (mode == "constant")
    return -1;
  if (mode == "edge")
    return std::clamp<int64_t>(coordinate, 0, size - 1);
  int64_t inside = mode == "wrap"   ? coordinate + (coordinate < 0 ? size : -size)
                   : coordinate < 0 ? -coordinate
                                    : 2 * (size - 1) - coordinate;
  declineUnless(inside >= 0 && inside < size);
  return inside;
}

void evaluatePad(Evaluation &op) {
  const Array &source = op.in(0);
  Array &result = op.out();
  StringRef mode = op.stringAttribute("mode");
  Sizes pads = op.list(1, "pads"), named = op.list(3);
  // Runtimes differ on whether they crop before or after they repeat elements.
  bool crops = llvm::any_of(pads, [](int64_t pad) { return pad < 0; });
  declineUnless(op.schema.since > 1 && source.count() > 0 && (mode == "constant" || !crops));
  for (int64_t index = 0; index < result.count(); ++index)
    if (op.has(2))
      result.copy(index, op.in(2), 0);
    else if (op.attribute("value"))
      result.setNumber(index, op.floatAttribute("value", 0));
  SmallVector<Offsets, 4> axes = plainOffsets(source);
  for (size_t entry = 0; entry < pads.size() / 2; ++entry) {
    size_t axis = axisOf(source, named.empty() ? static_cast<int64_t>(entry) : named[entry]);
    int64_t size = source.shape()[axis];
    declineUnless(std::min(pads[entry], pads[entry + pads.size() / 2]) >= -size);
    axes[axis] = evenOffsets(result.shape()[axis], 1, -pads[entry]);
    for (int64_t &offset : axes[axis]) {
      int64_t coordinate = paddedCoordinate(mode, offset, size);
      offset = coordinate < 0 ? kNowhere : coordinate * source.stride(axis);
    }
  }
  takeElements(result, source, axes);
}

std::optional<size_t> forwardsOnlyPart(OpContext &op) {
  auto parts = llvm::make_filter_range(llvm::seq(op.operandCount()),
                                       [&](size_t index) { return !llvm::is_contained(op.shape(index), Dim(0)); });
  if (op.operandCount() == 1)
    return 0;
  return llvm::hasSingleElement(parts) ? givesShapeOf(op, *parts.begin()) : std::nullopt;
}

std::optional<size_t> forwardsWholeSlice(OpContext &op) {
  std::optional<SmallVector<int64_t>> steps = op.has(4) ? op.constantList(4) : SmallVector<int64_t>();
  return steps && llvm::all_of(*steps, [](int64_t step) { return step > 0; }) ? givesShapeOf(op, 0) : std::nullopt;
}

std::optional<size_t> forwardsUnpadded(OpContext &op) {
  std::optional<SmallVector<int64_t>> pads = op.constantList(1, "pads");
  return firstIf(pads && llvm::all_of(*pads, std::logical_not()));
}

} // namespace

ArrayRef<Entry> slicingValues() {
  static constexpr Entry kEntries[] = {
      evaluates("Concat", evaluateConcat),
      evaluates("Split", evaluateSplit),
      evaluates("Slice", evaluateSlice),
      evaluates("Pad", evaluatePad),
      forwards("Concat", forwardsOnlyPart),
      forwards("Split", [](OpContext &op) { return firstIf(op.resultCount() == 1); }),
      forwards("Slice", forwardsWholeSlice),
      forwards("Pad", forwardsUnpadded),
  };
  return kEntries;
}

} // namespace onnxlint::families
