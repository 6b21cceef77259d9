#include "core/families/families.h"

namespace onnxlint::families {

// The attention operators of com.microsoft.

namespace {

/// What is added to the scores, for all rows or heads alike or for each.
void expectScoreBias(OpContext &op, size_t operand, Dim batch, Dim heads, Dim sequence, Dim total) {
  op.expectShape(operand, {Dim(), Dim(), sequence, total});
  if (op.ranked(operand))
    op.broadcastInto(operand, {batch, heads, Dim(), Dim()});
}

/// Attention and QAttention, which project their own query, key and value.
void projectAndAttend(OpContext &op, size_t mask, size_t past) {
  enum Operand : uint8_t { Input, Weights, Bias };
  op.expectAttributeAtLeast("num_heads", 1);
  op.expectRank(Input, 3);
  op.expectShape(Weights, {op.dim(Input, 2), Dim()});
  op.expectShape(Bias, op.dim(Weights, 1));
  ArrayRef<int64_t> widths = op.intsAttribute("qkv_hidden_sizes");
  if (op.attribute("qkv_hidden_sizes") && (widths.size() != 3 || widths[0] != widths[1]))
    op.failAttribute("qkv_hidden_sizes", "qkv_hidden_sizes needs 3 entries, of which the first two are equal");
  Dim batch = op.dim(Input, 0), sequence = op.dim(Input, 1), heads = op.intAttribute("num_heads");
  if (!widths.empty()) {
    op.equal(Dim(widths[0]) + widths[1] + widths[2], op.dim(Weights, 1), Weights,
             "qkv_hidden_sizes and the weight's columns");
    op.divide(widths[0], heads, Weights, "the hidden size of the query");
  }
  Dim hidden = widths.empty() ? op.divide(op.dim(Weights, 1), 3, Weights, "the weight's columns") : widths[2];
  Dim width = op.divide(hidden, heads, Weights, "the hidden size");
  op.expectShape(past, {2, batch, heads, Dim(), width});

  // A shared buffer is longer than what it holds, and an operand says by how much.
  bool sharesBuffer = op.has(past) && op.intAttribute("past_present_share_buffer") != 0;
  Dim total = sharesBuffer ? Dim() : op.has(past) ? op.dim(past, 3) + sequence : sequence;
  // A vector holds the ends of the rows, then perhaps their starts.
  op.expectAnyShape(mask, {{batch},
                           {batch * 2},
                           {batch * 3 + 2},
                           {batch, total},
                           {batch, 1},
                           {1, 1},
                           {batch, sequence, total},
                           {batch, 1, Dim(), Dim()}});
  if (std::optional<size_t> scores = op.schema.inputNamed("attention_bias"))
    expectScoreBias(op, *scores, batch, heads, sequence, total);
  if (std::optional<size_t> length = op.schema.inputNamed("past_sequence_length"); length && sharesBuffer) {
    op.expectBothOrNeither(past, *length);
    op.expectOneElement(*length);
  }
  op.setShape({batch, sequence, hidden});
  op.setShape({2, batch, heads, sharesBuffer ? op.dim(past, 3) : total, width}, 1);
}

void inferQuantizedAttention(OpContext &op) {
  enum Operand : uint8_t { Weights = 1, InputScale = 3, WeightScale, Mask, InputZero, WeightZero, Past };
  projectAndAttend(op, Mask, Past);
  for (size_t parameter : {InputScale, InputZero})
    op.expectOneElement(parameter);
  for (size_t parameter : {WeightScale, WeightZero})
    expectPerTensorOrAxis(op, parameter, op.dim(Weights, 1));
}

struct KeysAndValues {
  Dim length, valueWidth;
};

/// MultiHeadAttention takes its keys and values like its query, split into heads, or packed with another operand.
KeysAndValues checkKeysAndValues(OpContext &op, Dim heads, Dim width) {
  enum Operand : uint8_t { Query, Key, Val };
  Dim batch = op.dim(Query, 0);
  if (op.rank(Query) == 5) {
    op.expectShape(Query, {batch, Dim(), heads, 3, width});
    return {op.dim(Query, 1), width};
  }
  if (op.rank(Key) == 5) {
    op.expectShape(Key, {batch, Dim(), heads, 2, width});
    if (op.has(Val))
      op.failOperand(Fault::Kind::ShapeMismatch, Val,
                     str("{0} has a value, although its key {1} is packed with one", *op.node.op, op.in(Key)));
    return {op.dim(Key, 1), width};
  }
  if (op.ranked(Key) || !op.has(Key))
    op.expectBothOrNeither(Key, Val);
  op.expectAnyShape(Key, {{batch, Dim(), heads * width}, {batch, heads, Dim(), width}});
  if (op.rank(Key) == 4) {
    op.expectShape(Val, op.shape(Key));
    return {op.dim(Key, 2), width};
  }
  if (op.rank(Key) == 3)
    op.expectShape(Val, {batch, op.dim(Key, 1), Dim()});
  return {op.dim(Key, 1),
          op.rank(Val) == 3 ? op.divide(op.dim(Val, 2), heads, Val, "the hidden size") : op.dim(Val, 3)};
}

void inferMultiHeadAttention(OpContext &op) {
  enum Operand : uint8_t { Query, Bias = 3, Mask, ScoreBias, PastKey, PastValue, PastLength, Beams };
  op.expectAttributeAtLeast("num_heads", 1);
  op.expectAnyShape(Query, {Shape(3), Shape(5)}, Fault::Kind::OperandRank);
  Dim heads = op.intAttribute("num_heads"), batch = op.dim(Query, 0), sequence = op.dim(Query, 1);
  Dim width = op.rank(Query) == 3 ? op.divide(op.dim(Query, 2), heads, Query, "the hidden size") : op.dim(Query, 4);
  auto [length, valueWidth] = checkKeysAndValues(op, heads, width);
  op.expectShape(Bias, heads * (width * 2 + valueWidth));

  op.expectBothOrNeither(PastKey, PastValue);
  op.expectShape(PastKey, {batch, heads, Dim(), width});
  op.expectShape(PastValue, {batch, heads, op.dim(PastKey, 2), valueWidth});
  op.expectRank(Beams, 3);
  bool sharesBuffer = op.has(PastKey) && op.has(PastLength);
  Dim total = sharesBuffer ? Dim() : op.has(PastKey) ? op.dim(PastKey, 2) + length : length;
  op.expectAnyShape(Mask, {{batch}, {batch * 3 + 2}, {batch, total}, {batch, sequence, total}});
  expectScoreBias(op, ScoreBias, batch, heads, sequence, total);

  op.setShape({batch, sequence, heads * valueWidth});
  Dim kept = sharesBuffer ? op.dim(PastKey, 2) : total;
  op.setShape({batch, heads, kept, width}, 1);
  op.setShape({batch, heads, kept, valueWidth}, 2);
  op.setShape({batch, heads, sequence, total}, 3);
}

/// The operands of GroupQueryAttention.
enum Grouped : uint8_t {
  kQuery,
  kKey,
  kValue,
  kPastKey,
  kPastValue,
  kLastPositions,
  kTotalLength,
  kCos,
  kSin,
  kPositions,
  kScoreBias,
  kSinks,
  kQueryNorm = 14,
  kKeyNorm,
  kQueryLengths
};

void checkGroupedRotation(OpContext &op, Dim width) {
  op.expectBothOrNeither(kCos, kSin);
  op.expectRank(kCos, 2);
  op.expectShape(kSin, {op.dim(kCos, 0), op.dim(kCos, 1)});
  if (!op.canBeAtMost(op.dim(kCos, 1) * 2, width))
    op.failOperand(
        Fault::Kind::ShapeMismatch, kCos,
        str("{0} has a cos_cache {1} that is wider than half the head size {2}", *op.node.op, op.in(kCos), width));
  if (op.ranked(kPositions) && op.rank(kPositions) > 0)
    op.equal(op.dim(kPositions, 0), op.dim(kQuery, 0), kPositions, "the batch sizes");
}

void inferGroupQueryAttention(OpContext &op) {
  op.expectAttributeAtLeast("num_heads", 1);
  op.expectAttributeAtLeast("kv_num_heads", 1);
  op.expectAttributeIn("causal", {0, 1});
  if (op.intAttribute("sliding_window_cache") == 1 && op.intAttribute("local_window_size") <= 0)
    op.failAttribute("sliding_window_cache", "sliding_window_cache needs a local_window_size");
  op.expectAttributeIn("qk_output", {0, 1, 2});
  if ((op.intAttribute("qk_output") != 0) != (op.node.result(3) != nullptr))
    op.failAttribute("qk_output", "qk_output and the result output_qk must be given together");
  op.expectRank(kQuery, 3);
  Dim heads = op.intAttribute("num_heads"), shared = op.intAttribute("kv_num_heads");
  Dim batch = op.dim(kQuery, 0), sequence = op.dim(kQuery, 1), total = op.scalar(kTotalLength);
  op.divide(heads, shared, kQuery, "num_heads");
  op.expectBothOrNeither(kKey, kValue);
  Dim width = op.divide(op.dim(kQuery, 2), op.has(kKey) ? heads : heads + shared * 2, kQuery, "the hidden size");
  op.expectShape(kKey, {batch, Dim(), shared * width});
  op.expectShape(kValue, {batch, op.dim(kKey, 1), shared * width});

  op.expectBothOrNeither(kPastKey, kPastValue);
  Dim stored = op.intAttribute("kv_cache_bit_width") == 4 ? ceilDiv(width, 2) : width;
  op.expectShape(kPastKey, {batch, shared, Dim(), stored});
  op.expectShape(kPastValue, {batch, shared, op.dim(kPastKey, 2), stored});
  // A layer that reads another's cache brings no keys of its own.
  if (op.has(kPastKey))
    op.expectAnyShape(kKey, {{Dim(), sequence, Dim()}, {Dim(), 0, Dim()}});
  if (op.ranked(kLastPositions))
    op.equal(product(op.shape(kLastPositions)), batch, kLastPositions, "the number of lengths and the batch size");
  op.expectOneElement(kTotalLength);
  checkGroupedRotation(op, width);
  expectScoreBias(op, kScoreBias, batch, heads, sequence, Dim());
  op.expectShape(kSinks, heads);
  op.expectBothOrNeither(kQueryNorm, kKeyNorm);
  op.expectShape(kQueryLengths, batch);

  op.setShape({batch, sequence, heads * width});
  // The cache may be a buffer that is already long enough.
  Dim length = !op.has(kPastKey)                              ? total
               : op.intAttribute("sliding_window_cache") == 1 ? op.dim(kPastKey, 2)
                                                              : max(op.dim(kPastKey, 2), total);
  for (size_t present : {1, 2}) {
    if (!op.out(present).type.known() && !op.has(kPastKey))
      op.out(present).type = op.in(kQuery).type;
    op.setShape({batch, shared, length, stored}, present);
  }
}

void inferRelativePositionBias(OpContext &op) {
  op.expectRank(0, 2);
  op.expectOneElement(1);
  op.expectOneElement(2);
  op.setShape({1, op.dim(0, 1), op.scalar(1), op.scalar(2)});
}

void inferBiasSplitGelu(OpContext &op) {
  op.expectRank(0, 3);
  op.expectShape(1, op.dim(0, 2));
  op.setShape({op.dim(0, 0), op.dim(0, 1), op.divide(op.dim(0, 2), 2, 0, "the hidden size")});
}

} // namespace

ArrayRef<Entry> fusedAttention() {
  static constexpr Entry kEntries[] = {
      {"ms.Attention", [](OpContext &op) { projectAndAttend(op, 3, 4); }},
      {"ms.QAttention", inferQuantizedAttention},
      {"ms.MultiHeadAttention", inferMultiHeadAttention},
      {"ms.GroupQueryAttention", inferGroupQueryAttention},
      {"ms.RelativePositionBias", inferRelativePositionBias},
      {"ms.BiasSplitGelu", inferBiasSplitGelu},
  };
  return kEntries;
}

} // namespace onnxlint::families
