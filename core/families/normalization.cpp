#include "core/families/families.h"

namespace onnxlint::families {
namespace {

void inferBatchNormalization(OpContext &op) {
  op.copyShape();
  op.expectAttributeIn("training_mode", {0, 1});
  size_t whileTraining = op.schema.since >= 14 ? 3 : 5;
  bool isTraining = op.schema.since >= 14 ? op.intAttribute("training_mode") != 0 : op.resultCount() > 1;
  if (op.resultCount() != (isTraining ? whileTraining : 1))
    op.fail(
        {.kind = Fault::Kind::ResultCount,
         .message = str("BatchNormalization gives {0} results in training mode and 1 otherwise, but the node has {1}",
                        whileTraining, op.resultCount())});
  if (op.intAttribute("spatial", 1) == 0)
    return;
  Dim channels = op.ranked(0) && op.rank(0) < 2 ? 1 : op.dim(0, 1);
  for (size_t index = 1; index <= 4; ++index) {
    op.expectRank(index, 1);
    op.expectShape(index, channels);
    channels = channels.isConstant() ? channels : op.dim(index, 0);
    op.setShape(channels, index);
  }
}

void inferInstanceNormalization(OpContext &op) {
  op.copyShape();
  op.expectRank(0, 3, limits::kRank);
  for (size_t index : {1, 2}) {
    op.expectRank(index, 1);
    op.expectShape(index, op.dim(0, 1));
  }
}

void inferGroupNormalization(OpContext &op) {
  op.copyShape();
  op.expectRank(0, 2, limits::kRank);
  op.expectAttributeIn("stash_type", {1, 10, 11, 16});
  Dim groups = op.intAttribute("num_groups");
  op.divide(op.dim(0, 1), groups, 0, "the channel count");
  for (size_t index : {1, 2})
    // The operator's definition, which is what ONNX Runtime runs, broadcasts a single number.
    if (op.in(index).elementCount() != 1)
      op.expectParameter(index, op.schema.since < 21 ? groups : op.dim(0, 1));
}

void inferLayerNormalization(OpContext &op) {
  if (!op.out().type.known())
    op.out().type = op.in(0).type;
  if (op.node.is("LayerNormalization"))
    op.expectAttributeAtLeast("stash_type", op.resultCount() > 1 ? 1 : 0);
  for (size_t index : {1, 2})
    op.setElem(static_cast<ElemType>(op.intAttribute("stash_type", 1)), index);
  op.copyShape();
  if (!op.ranked(0))
    return;
  size_t axis = op.axis(op.intAttribute("axis", -1), op.rank(0));
  ArrayRef<Dim> normalized = op.shape(0).drop_front(axis);
  for (size_t index : {1, 2}) {
    bool broadcasts = op.rank(index) <= op.rank(0);
    for (auto [size, wanted] : llvm::zip(llvm::reverse(op.shape(index)), llvm::reverse(op.shape(0))))
      broadcasts &= size == 1 || !(size - wanted).isConstant() || size == wanted;
    if (!broadcasts && product(op.shape(index)) == product(normalized))
      op.expectParameter(index, normalized);
    else if (op.ranked(index))
      op.broadcastInto(index, op.shape(0));
  }
  Shape statistics(op.shape(0).take_front(axis));
  statistics.resize(op.rank(0), 1);
  for (size_t index = 1; index < op.resultCount(); ++index)
    op.setShape(statistics, index);
}

void inferSkipLayerNormalization(OpContext &op) {
  op.copyShape();
  op.copyShape(0, 3);
  op.expectRank(0, 2, 3);
  op.expectRank(1, 2, op.rank(0) == 2 ? 2 : 3);
  if (!op.ranked(0))
    return;
  if (op.ranked(1)) {
    op.equal(op.shape(0).back(), op.shape(1).back(), 1, "the hidden sizes");
    op.equal(op.shape(0).take_back(2).front(), op.shape(1).take_back(2).front(), 1, "the sequence lengths");
  }
  if (Dim batch = op.dim(1, 0);
      op.rank(0) == 3 && op.rank(1) == 3 && batch != 1 && (batch - op.dim(0, 0)).constant().value_or(0) != 0)
    op.report({.kind = Fault::Kind::ShapeMismatch,
               .message = str("{0} cannot broadcast \"skip\" {1} to its input {2}", *op.node.op, op.in(1), op.in(0)),
               .operand = 1,
               .oddity = &oddity::kWideningOperand});
  for (size_t index = 2; index < op.operandCount(); ++index)
    op.expectParameter(index, op.shape(0).back());
}

void inferEmbedLayerNormalization(OpContext &op) {
  op.expectRank(0, 2);
  Dim hidden = op.dim(2, 1);
  if (op.ranked(0))
    for (size_t index : {1, 7})
      op.expectShape(index, op.shape(0));
  for (size_t index : {2, 3, 4})
    op.expectShape(index, {Dim(), hidden});
  for (size_t index : {5, 6})
    op.expectShape(index, hidden);
  if (op.has(1))
    op.expectBothOrNeither(1, 4);
  // The quantised form has a scale in the place of the positions.
  bool hasPositions = op.schema.inputNamed("position_ids") == 8 && op.has(8);
  if (hasPositions)
    op.expectShape(8, {Dim(), op.dim(0, 1)});
  else if (!op.canBeAtMost(op.dim(0, 1), op.dim(3, 0)))
    op.failOperand(Fault::Kind::IndexRange, 3,
                   str("{0} has {1} positions, too few for {2}", *op.node.op, op.dim(3, 0), op.in(0)));
  checkIndicesInto(op, 1, 4, 0);
  expectQuantizedPerTensor(op);
  for (size_t index : {0, 2})
    op.setShape({op.dim(0, 0), op.dim(0, 1), hidden}, index);
  op.setShape(op.dim(0, 0), 1);
}

void inferFusedGroupNorm(OpContext &op) {
  op.copyShape();
  op.copyShape(0, 1);
  op.expectAttributeAtLeast("groups", 1);
  op.expectRank(0, 3, limits::kRank);
  if (!op.ranked(0))
    return;
  Dim channels = op.intAttribute("channels_last") ? op.shape(0).back() : op.dim(0, 1);
  op.divide(channels, op.intAttribute("groups"), 0, "the channel count");
  for (size_t index : {1, 2, 4})
    op.expectShape(index, channels);
}

void inferLpNormalization(OpContext &op) {
  op.copyShape();
  if (int64_t order = op.intAttribute("p"); order != 1 && order != 2)
    op.failAttribute("p", str("p = {0} must be 1 or 2", order));
  if (op.ranked(0))
    op.axis(op.intAttribute("axis"), op.rank(0));
}

} // namespace

ArrayRef<Entry> normalization() {
  static constexpr Entry kEntries[] = {
      {"BatchNormalization", inferBatchNormalization},
      {"InstanceNormalization", inferInstanceNormalization},
      {"GroupNormalization", inferGroupNormalization},
      {"LayerNormalization RMSNormalization SimplifiedLayerNormalization", inferLayerNormalization},
      {"ms.SkipLayerNormalization ms.SkipSimplifiedLayerNormalization", inferSkipLayerNormalization},
      {"ms.EmbedLayerNormalization ms.QEmbedLayerNormalization", inferEmbedLayerNormalization},
      {"LpNormalization", inferLpNormalization},
      {"ms.GroupNorm ms.SkipGroupNorm", inferFusedGroupNorm},
      {"LRN MeanVarianceNormalization", sameShape},
      has(Trait::HasParameters,
          "BatchNormalization GroupNormalization InstanceNormalization LayerNormalization RMSNormalization"),
  };
  return kEntries;
}

} // namespace onnxlint::families
