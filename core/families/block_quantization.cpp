#include "core/families/families.h"

namespace onnxlint::families {

// Operators of com.microsoft whose weights are packed into a few bits each, with a scale for each block.

namespace {

void expectBlockSize(OpContext &op) {
  if (int64_t block = op.intAttribute("block_size"); block < 16 || !llvm::isPowerOf2_64(block))
    op.failAttribute("block_size", str("block_size = {0} must be a power of two, and at least 16", block));
}

void multiplyByPacked(OpContext &op) {
  op.expectAttributeAtLeast("K", 1);
  op.expectAttributeAtLeast("N", 1);
  expectBlockSize(op);
  op.expectRank(0, 1, limits::kRank);
  if (!op.ranked(0))
    return;
  Shape result(op.shape(0));
  bool isTransposed = op.intAttribute("transB", 1) != 0;
  op.equal(result.back(), op.intAttribute(isTransposed ? "K" : "N"), 0, "the last axis and the attribute K");
  result.back() = op.intAttribute(isTransposed ? "N" : "K");
  op.setShape(result);
}

void inferMatMulNBits(OpContext &op) {
  enum Operand : uint8_t { B = 1, Scales, ZeroPoints, Groups, Bias };
  op.expectAttributeIn("bits", {2, 4, 8});
  multiplyByPacked(op);
  Dim rows = op.intAttribute("N"), columns = op.intAttribute("K"), block = op.intAttribute("block_size");
  Dim blocks = ceilDiv(columns, block), bits = op.intAttribute("bits", 4);
  op.expectShape(Bias, rows);
  // Empty weights leave the projection out, and those packed for one device have a layout of their own.
  if (op.in(B).elementCount() == 0 || op.intAttribute("weight_prepacked") != 0)
    return;
  op.expectParameter(B, {rows, blocks, floorDiv(block * bits, 8)}, Fault::Kind::Quantization);
  auto expectPerRow = [&](size_t operand, Dim count) {
    op.expectParameter(operand, op.rank(operand) == 1 ? Shape{rows * count} : Shape{rows, count},
                       Fault::Kind::Quantization);
  };
  expectPerRow(Scales, blocks);
  if (op.in(ZeroPoints).type.known())
    expectPerRow(ZeroPoints, op.in(ZeroPoints).elem() == ElemType::UInt8 ? ceilDiv(blocks * bits, 8) : blocks);
  op.expectAnyShape(Groups, {{columns}, {blocks * block}}, Fault::Kind::Quantization);
}

void inferMatMulBnb4(OpContext &op) {
  op.expectAttributeIn("quant_type", {0, 1});
  multiplyByPacked(op);
  Dim count = Dim(op.intAttribute("N")) * op.intAttribute("K");
  for (auto [operand, needed] : {std::pair(1, ceilDiv(count, 2)), {2, ceilDiv(count, op.intAttribute("block_size"))}})
    if (op.ranked(operand) && !op.canBeAtMost(needed, product(op.shape(operand))))
      op.failOperand(
          Fault::Kind::Quantization, operand,
          str("{0} needs {1} elements in {2}, but it is {3}", *op.node.op, needed, op.role(operand), op.in(operand)));
}

void inferGatherBlockQuantized(OpContext &op) {
  enum Operand : uint8_t { Data, Indices, Scales, ZeroPoints };
  ElemType elem = op.in(Data).elem();
  if (isInteger(elem))
    expectBlockSize(op);
  if (elem == ElemType::UInt8)
    op.expectAttributeIn("bits", {2, 4, 8});
  else if (isInteger(elem) && op.intAttribute("bits", 4) != 4)
    op.failAttribute("bits", str("bits must be 4 for {0}", elem), {Remedy::Kind::RemoveAttribute, true});
  op.expectRank(Data, 2, limits::kRank);
  if (!op.ranked(Data))
    return;
  size_t gathered = op.axis(op.intAttribute("gather_axis"), op.rank(Data), "gather_axis");
  size_t quantized = op.axis(op.intAttribute("quantize_axis"), op.rank(Data), "quantize_axis");
  // A byte holds several elements along the quantised axis.
  Dim perByte = elem == ElemType::UInt8 ? 8 / op.intAttribute("bits", 4) : isKnown(elem) ? 1 : Dim();
  if (elem == ElemType::UInt8 && (gathered != 0 || quantized == 0))
    op.failAttribute("gather_axis", "uint8 data must be gathered along axis 0, and quantised along another");
  Shape unpacked(op.shape(Data));
  unpacked[quantized] = unpacked[quantized] * perByte;

  op.expectRank(Scales, unpacked.size());
  if (isInteger(elem)) {
    Shape blocks = unpacked;
    blocks[quantized] = ceilDiv(blocks[quantized], op.intAttribute("block_size"));
    op.expectShape(Scales, blocks, Fault::Kind::Quantization);
    blocks[quantized] = ceilDiv(blocks[quantized], perByte);
    op.expectShape(ZeroPoints, blocks, Fault::Kind::Quantization);
  }
  if (!op.ranked(Indices))
    return;
  unpacked.insert(unpacked.erase(unpacked.begin() + gathered), op.shape(Indices).begin(), op.shape(Indices).end());
  op.setShape(unpacked);
}

} // namespace

ArrayRef<Entry> blockQuantization() {
  static constexpr Entry kEntries[] = {
      {"ms.MatMulNBits", inferMatMulNBits},
      {"ms.MatMulBnb4", inferMatMulBnb4},
      {"ms.GatherBlockQuantized", inferGatherBlockQuantized},
  };
  return kEntries;
}

} // namespace onnxlint::families
