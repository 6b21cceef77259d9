// Operators that move, pick or make elements, and compute none.

#include "core/families/families.h"

namespace onnxlint::families {
namespace {

Range allElements(RangeContext &op) { return op.in(0).rearranged(); }
Range someElements(RangeContext &op) { return op.in(0).part(); }

/// Axes that come, go or change places leave a chessboard one.
Range sameBoard(RangeContext &op) {
  Range range = allElements(op);
  range.layout = op.in(0).layout;
  return range;
}

Range gatherRange(RangeContext &op) {
  const Tensor *table = op.fact(0).constant;
  if (!table || table->dims.empty() || op.intAttribute("axis") != 0 || op.in(1).samples.empty())
    return someElements(op);
  Range rows = op.in(1).isUniform() ? Range() : someElements(op);
  for (const Sample &index : op.in(1).samples) {
    auto count = static_cast<double>(table->dims.front());
    if (index.loss || !(index.value >= -count && index.value < count))
      return someElements(op);
    std::optional<SmallVector<double>> numbers =
        readRow(*table, static_cast<int64_t>(index.value < 0 ? index.value + count : index.value));
    Range row = numbers ? Range::holding(*numbers, table->elem) : Range();
    if (op.in(1).isUniform())
      return row;
    for (const Sample &sample : row.samples)
      rows.add(sample);
  }
  return rows.isUniform() ? someElements(op) : rows;
}

Range concatRange(RangeContext &op) {
  constexpr size_t kMostParts = 64;
  std::optional<Range> all = op.node.operands.size() > kMostParts ? std::optional(Range()) : std::nullopt;
  for (size_t index = 0; index < std::min(op.node.operands.size(), kMostParts); ++index)
    if (op.fact(index).elementCount() != 0)
      all = all ? bothOf(*all, op.in(index)) : op.in(index).rearranged();
  return all.value_or(Range());
}

Range padRange(RangeContext &op) {
  std::optional<SmallVector<int64_t>> pads =
      op.has(1) ? op.fact(1).ints() : SmallVector<int64_t>(op.intsAttribute("pads"));
  bool keepsAll = pads && llvm::all_of(*pads, [](int64_t pad) { return pad >= 0; });
  Range kept = keepsAll ? allElements(op) : someElements(op);
  if (op.stringAttribute("mode") != "constant")
    return kept;
  Range filler = op.has(2) ? op.in(2) : Range::holding(op.floatAttribute("value", 0), op.result.elem());
  bool isPadded = pads && llvm::any_of(*pads, [](int64_t pad) { return pad > 0; });
  return bothOf(kept, isPadded ? filler : Range::between(filler.low, filler.high));
}

Range scatterRange(RangeContext &op) {
  return op.attribute("reduction") && op.stringAttribute("reduction") != "none" ? Range()
                                                                                : eitherOf(op.in(0), op.in(2));
}

Range triluRange(RangeContext &op) { return eitherOf(op.in(0), Range::holding(0.0, op.result.elem())); }

Range resizeRange(RangeContext &op) {
  bool staysInside = op.stringAttribute("mode") != "cubic" &&
                     op.stringAttribute("coordinate_transformation_mode") != "tf_crop_and_resize";
  return staysInside ? someElements(op) : spreadNan(op);
}

Range constantOfShapeRange(RangeContext &op) {
  const Attribute *value = op.attribute("value");
  std::optional<SmallVector<double>> filler = value ? readNumbers(*value->asTensor(), 1) : SmallVector<double>{0};
  return filler ? Range::holding(*filler, op.result.elem()) : Range();
}

Range countingRange(RangeContext &op) {
  Range steps = op.result.rank() == 1 ? positionsAlong(op, op.result.shape.front()) : Range::between(0, INFINITY);
  return op.pointwise({op.operand(0), op.operand(2), {steps}},
                      [](double start, double delta, double step) { return start + delta * step; });
}

void lookUpAlongAxis(const Node &node, const Instance &facts, Lookups &lookups) {
  const Fact &table = facts[node.operand(0)];
  if (size_t axis = fromFront(node.intAttribute("axis", 0), table.rank()); axis < table.rank())
    lookups.push_back({1, 0, table.shape[axis], true});
}

void lookUpSingleTuples(const Node &node, const Instance &facts, Lookups &lookups) {
  const Fact &table = facts[node.operand(0)], &tuples = facts[node.operand(1)];
  if (auto axis = static_cast<size_t>(node.intAttribute("batch_dims", 0));
      axis < table.rank() && tuples.rank() > 0 && tuples.shape.back() == 1)
    lookups.push_back({1, 0, table.shape[axis], true});
}

template <size_t Indices, size_t Table> void lookUpRows(const Node &node, const Instance &facts, Lookups &lookups) {
  if (const Fact &table = facts[node.operand(Table)]; node.operand(Indices) && table.rank() == 2)
    lookups.push_back({Indices, Table, table.shape.front(), false});
}

void lookUpEmbeddings(const Node &node, const Instance &facts, Lookups &lookups) {
  lookUpRows<0, 2>(node, facts, lookups);
  lookUpRows<1, 4>(node, facts, lookups);
  lookUpRows<8, 3>(node, facts, lookups);
}

void lookUpQuantizedRows(const Node &node, const Instance &facts, Lookups &lookups) {
  if (const Fact &table = facts[node.operand(0)]; table.rank() > 1 && node.intAttribute("gather_axis", 0) == 0)
    lookups.push_back({1, 0, table.shape.front(), true});
}

} // namespace

Range positionsAlong(RangeContext &op, Dim length) {
  Range count = op.size(length);
  Range positions{.low = 0, .high = std::max(count.high - 1, 0.0), .samples = {Sample::of(0, true)}};
  if (count.only() > 1)
    for (double back : {2, 1})
      positions.add(Sample::of(count.high - back, true));
  return positions.high == 0 ? Range::uniform(positions.samples.front()) : positions;
}

Range spreadNan(RangeContext &op) {
  const Range &data = op.in(0);
  return data.isUniform() && data.samples.front().isNan() ? data : Range();
}

ArrayRef<Entry> indexingRanges() {
  static constexpr Entry kEntries[] = {
      ranges("DepthToSpace Expand Flatten Reshape ReverseSequence SpaceToDepth Tile", allElements),
      ranges("Squeeze Transpose Unsqueeze", sameBoard),
      ranges("Compress GatherElements GatherND GlobalMaxPool MaxPool Slice TopK Unique", someElements),
      ranges("Split", someElements, someElements),
      ranges("Gather", gatherRange),
      ranges("Concat", concatRange),
      ranges("Pad", padRange),
      ranges("Scatter ScatterElements ScatterND", scatterRange),
      ranges("Trilu", triluRange),
      ranges("Resize Upsample", resizeRange),
      ranges("ConstantOfShape", constantOfShapeRange),
      ranges("Range", countingRange),
      ranges("OneHot", [](RangeContext &op) { return op.in(2).part(); }),
      ranges("NonMaxSuppression NonZero", [](RangeContext &) { return Range::between(0, INFINITY); }),
      looksUp("Gather GatherElements Scatter ScatterElements", lookUpAlongAxis),
      looksUp("GatherND ScatterND", lookUpSingleTuples),
      looksUp("RotaryEmbedding", lookUpRows<3, 1>),
      looksUp("ms.RotaryEmbedding", lookUpRows<1, 2>),
      looksUp("ms.GroupQueryAttention", lookUpRows<9, 7>),
      looksUp("ms.EmbedLayerNormalization", lookUpEmbeddings),
      looksUp("ms.GatherBlockQuantized", lookUpQuantizedRows),
  };
  return kEntries;
}

} // namespace onnxlint::families
