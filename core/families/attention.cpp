#include "core/families/families.h"

namespace onnxlint::families {
namespace {

/// An operand as [batch, heads, sequence, head size], whether or not its heads are folded into the last axis.
std::array<Dim, 4> byHeads(OpContext &op, size_t operand, StringRef headCount) {
  op.expectRank(operand, 3, 4);
  if (op.rank(operand) != 3)
    return {op.dim(operand, 0), op.dim(operand, 1), op.dim(operand, 2), op.dim(operand, 3)};
  Dim heads = op.intAttribute(headCount);
  if (heads.offset() <= 0)
    op.failAttribute(headCount, str("{0} is needed for an operand of rank 3", headCount));
  return {op.dim(operand, 0), heads, op.dim(operand, 1),
          op.divide(op.dim(operand, 2), heads, operand, "the hidden size")};
}

void inferAttention(OpContext &op) {
  enum Operand : uint8_t { Query, Key, Val, Mask, PastKey, PastValue };
  auto [batch, heads, sequence, width] = byHeads(op, Query, "q_num_heads");
  auto key = byHeads(op, Key, "kv_num_heads"), value = byHeads(op, Val, "kv_num_heads");
  op.equal(batch, key[0], Key, "the batch sizes");
  op.equal(width, key[3], Key, "the head sizes of query and key");
  for (size_t axis = 0; axis < 3; ++axis)
    op.equal(key[axis], value[axis], Val, "the batch, heads and length of key and value");
  op.divide(heads, key[1], Key, "the number of query heads");
  op.expectBothOrNeither(PastKey, PastValue);
  op.expectShape(PastKey, {batch, key[1], Dim(), width});
  op.expectShape(PastValue, {batch, key[1], op.dim(PastKey, 2), value[3]});
  Dim total = op.has(PastKey) ? op.dim(PastKey, 2) + key[2] : key[2];
  // From opset 24 a short mask is padded.
  op.broadcastInto(Mask, {batch, heads, sequence, op.schema.since < 24 ? total : Dim()});
  if (op.ranked(Query))
    op.setShape(op.rank(Query) == 3 ? Shape{batch, sequence, heads * value[3]}
                                    : Shape{batch, heads, sequence, value[3]});
  op.setShape({batch, key[1], total, width}, 1);
  op.setShape({batch, key[1], total, value[3]}, 2);
  op.setShape({batch, heads, sequence, total}, 3);
}

void inferRotaryEmbedding(OpContext &op) {
  op.expectAttributeAtLeast("num_heads", 0);
  op.copyShape();
  auto [batch, heads, sequence, width] = byHeads(op, 0, "num_heads");
  Dim rotated = op.intAttribute("rotary_embedding_dim") ? op.intAttribute("rotary_embedding_dim") : width;
  if (rotated.range().high < 0 || !op.canBeAtMost(rotated, width))
    op.failAttribute("rotary_embedding_dim",
                     str("rotary_embedding_dim = {0} does not fit the head size {1}", rotated, width));
  Dim half = floorDiv(rotated, 2);
  for (size_t cache : {1, 2})
    op.expectShape(cache, op.has(3) ? Shape{Dim(), half} : Shape{batch, sequence, half});
  op.equal(op.dim(1, 0), op.dim(2, 0), 2, "the lengths of the two caches");
  op.expectShape(3, {batch, sequence});
  checkIndicesInto(op, 3, 1, 0);
}

/// com.microsoft's operator has its operands in another order, and can take the number of heads from its caches.
void inferFusedRotaryEmbedding(OpContext &op) {
  enum Operand : uint8_t { Input, Positions, Cos, Sin };
  op.copyShape();
  op.expectAttributeAtLeast("num_heads", 0);
  op.expectAttributeAtLeast("rotary_embedding_dim", 0);
  int64_t heads = op.intAttribute("num_heads"), rotated = op.intAttribute("rotary_embedding_dim");
  if (rotated > 0 && heads == 0)
    op.failAttribute("num_heads", "num_heads is needed with rotary_embedding_dim");
  op.expectRank(Input, 3, 4);
  op.expectRank(Cos, 2);
  op.expectShape(Sin, {op.dim(Cos, 0), op.dim(Cos, 1)});
  if (!op.ranked(Input))
    return;
  Dim width = op.dim(Input, 3), sequence = op.dim(Input, op.rank(Input) - 2);
  if (op.rank(Input) == 3 && heads > 0) {
    width = op.divide(op.dim(Input, 2), heads, Input, "the hidden size");
  } else if (op.rank(Input) == 3) {
    width = op.dim(Cos, 1) * 2;
    op.divide(op.dim(Input, 2), width, Input, "the hidden size");
  }
  if (!op.canBeAtMost(rotated, width))
    op.failAttribute("rotary_embedding_dim",
                     str("rotary_embedding_dim = {0} exceeds the head size {1}", rotated, width));
  op.expectAnyShape(Cos, {{Dim(), floorDiv(width, 2)}, {Dim(), floorDiv(rotated > 0 ? rotated : width, 2)}});
  // One number is the position of the first token.
  if (op.rank(Positions) > 1 && !op.intAttribute("is_packed_batching"))
    op.expectShape(Positions, {op.dim(Input, 0), sequence});
  else if (op.rank(Positions) == 1)
    op.expectOneElement(Positions);
  checkIndicesInto(op, Positions, Cos, 0);
}

void inferTensorScatter(OpContext &op) {
  op.copyShape();
  op.expectShape(2, op.dim(0, 0));
  if (!op.ranked(0))
    return;
  size_t axis = op.axis(op.intAttribute("axis"), op.rank(0));
  if (axis == 0)
    op.failAttribute("axis", "axis must not be the batch axis");
  Shape update(op.shape(0));
  update[axis] = {};
  op.expectShape(1, update);
  if (!op.canBeAtMost(op.dim(1, axis), op.dim(0, axis)))
    op.failOperand(Fault::Kind::ShapeMismatch, 1,
                   str("TensorScatter has an update {0} that is longer than its cache {1}", op.in(1), op.in(0)));
}

} // namespace

ArrayRef<Entry> attention() {
  static constexpr Entry kEntries[] = {
      {"Attention", inferAttention},
      {"RotaryEmbedding", inferRotaryEmbedding},
      {"ms.RotaryEmbedding", inferFusedRotaryEmbedding},
      {"TensorScatter", inferTensorScatter},
  };
  return kEntries;
}

} // namespace onnxlint::families
