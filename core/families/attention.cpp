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
  if (op.has(PastKey) != op.has(PastValue))
    op.failOperand(Fault::Kind::MissingOperand, op.has(PastKey) ? PastValue : PastKey,
                   "Attention needs both past_key and past_value, or neither");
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
  op.copyShape();
  auto [batch, heads, sequence, width] = byHeads(op, 0, "num_heads");
  Dim rotated = op.intAttribute("rotary_embedding_dim") ? op.intAttribute("rotary_embedding_dim") : width;
  if (rotated.range().high < 0 || !op.canBeAtMost(rotated, width))
    op.failAttribute("rotary_embedding_dim",
                     str("rotary_embedding_dim = {0} does not fit the head size {1}", rotated, width));
  Dim half = floorDiv(rotated, 2);
  for (size_t cache : {1, 2})
    op.expectShape(cache, op.has(3) ? Shape{Dim(), half} : Shape{batch, sequence, half});
  op.expectShape(3, {batch, sequence});
}

/// com.microsoft's Attention and QAttention, which project their own query, key and value.
template <size_t Mask, size_t Past> void inferProjectingAttention(OpContext &op) {
  op.expectRank(0, 3);
  op.expectShape(1, {op.dim(0, 2), Dim()});
  op.expectShape(2, op.dim(1, 1));
  op.expectRank(Mask, 1, 4);
  ArrayRef<int64_t> widths = op.intsAttribute("qkv_hidden_sizes");
  if (op.attribute("qkv_hidden_sizes") && widths.size() != 3)
    op.failAttribute("qkv_hidden_sizes", "qkv_hidden_sizes needs 3 entries");
  if (!widths.empty())
    op.equal(Dim(widths[0]) + widths[1] + widths[2], op.dim(1, 1), 1, "qkv_hidden_sizes and the weight's columns");
  Dim hidden = widths.empty() ? op.divide(op.dim(1, 1), 3, 1, "the weight's columns") : widths[2],
      heads = op.intAttribute("num_heads");
  Dim width = op.divide(hidden, heads, 1, "the hidden size");
  op.expectShape(Past, {2, op.dim(0, 0), heads, Dim(), width});
  op.setShape({op.dim(0, 0), op.dim(0, 1), hidden});
  Dim past = op.has(Past) ? op.dim(Past, 3) : 0;
  op.setShape(
      {2, op.dim(0, 0), heads, op.intAttribute("past_present_share_buffer") ? past : past + op.dim(0, 1), width}, 1);
}

void inferMultiHeadAttention(OpContext &op) {
  enum Operand : uint8_t { Query, Key, Val, PastKey = 6, PastLength = 8 };
  Dim heads = op.intAttribute("num_heads"), batch = op.dim(Query, 0), hidden, length;
  if (op.rank(Query) == 5 || op.rank(Key) == 5) {
    size_t packed = op.rank(Query) == 5 ? Query : Key;
    std::tie(hidden, length) = std::pair(heads * op.dim(packed, 4), op.dim(packed, 1));
  } else if (op.ranked(Val)) {
    auto value = byHeads(op, Val, "num_heads");
    std::tie(hidden, length) = std::pair(heads * value[3], value[2]);
  }
  op.setShape({batch, op.dim(Query, 1), hidden});
  if (op.has(PastKey))
    length = op.has(PastLength) ? op.dim(PastKey, 2) : op.dim(PastKey, 2) + length;
  op.setShape({batch, heads, length, op.rank(Query) == 3 ? floorDiv(op.dim(Query, 2), heads) : op.dim(Query, 4)}, 1);
  op.setShape({batch, heads, length, floorDiv(hidden, heads)}, 2);
}

void inferGroupQueryAttention(OpContext &op) {
  enum Operand : uint8_t { Query, Key, PastKey = 3, TotalLength = 6 };
  op.expectRank(Query, 3);
  Dim heads = op.intAttribute("num_heads"), shared = op.intAttribute("kv_num_heads");
  op.divide(heads, shared, Query, "num_heads");
  Dim width = op.divide(op.dim(Query, 2), op.has(Key) ? heads : heads + shared * 2, Query, "the hidden size");
  op.setShape({op.dim(Query, 0), op.dim(Query, 1), heads * width});
  // The cache may be a buffer that is already long enough.
  Dim length = op.has(PastKey) ? max(op.dim(PastKey, 2), op.scalar(TotalLength)) : op.scalar(TotalLength);
  for (size_t present : {1, 2}) {
    if (!op.out(present).type.known() && !op.has(PastKey))
      op.out(present).type = op.in(Query).type;
    op.setShape({op.dim(Query, 0), shared, length, op.has(PastKey) ? op.dim(PastKey, 3) : width}, present);
  }
}

void inferBiasSplitGelu(OpContext &op) {
  op.expectRank(0, 3);
  op.setShape({op.dim(0, 0), op.dim(0, 1), op.divide(op.dim(0, 2), 2, 0, "the hidden size")});
}

} // namespace

ArrayRef<Entry> attention() {
  static constexpr Entry kEntries[] = {
      {"Attention", inferAttention},
      {"RotaryEmbedding", inferRotaryEmbedding},
      {"ms.Attention", inferProjectingAttention<3, 4>},
      {"ms.QAttention", inferProjectingAttention<5, 8>},
      {"ms.MultiHeadAttention", inferMultiHeadAttention},
      {"ms.GroupQueryAttention", inferGroupQueryAttention},
      {"ms.BiasSplitGelu", inferBiasSplitGelu},
      {"ms.RotaryEmbedding ms.MoE ms.QMoE", sameShape},
  };
  return kEntries;
}

} // namespace onnxlint::families
