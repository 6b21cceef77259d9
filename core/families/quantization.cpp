#include "core/families/families.h"

namespace onnxlint::families {
namespace {

using Kind = Fault::Kind;

void checkBlocks(OpContext &op, int64_t blockSize) {
  Shape blocks(op.shape(0));
  Dim &along = blocks[op.axis(op.intAttribute("axis", 1), blocks.size())];
  along = ceilDiv(along, blockSize);
  op.expectShape(1, blocks, Kind::Quantization);
}

void checkPerAxis(OpContext &op) {
  op.expectRank(1, 0, 1);
  if (!op.schema.attribute("axis"))
    return op.expectOneElement(1);
  int64_t axis = op.intAttribute("axis", 1), rank = std::ssize(op.shape(0));
  Dim count = op.dim(1, 0);
  if (axis >= -rank && axis < rank && op.admits(Requirement::Relation::Equal, count, op.dim(0, op.axis(axis, rank))))
    return;
  Remedy remedy;
  if (llvm::count(op.shape(0), count) == 1)
    remedy = {Remedy::Kind::SetInt, true, {llvm::find(op.shape(0), count) - op.shape(0).begin()}};
  op.fail({.kind = Kind::Quantization,
           .message = str("{0} has {1} scales, which do not fit axis {2} of {3}", *op.node.op, count, axis, op.in(0)),
           .operand = 1,
           .attribute = "axis",
           .remedy = remedy});
}

void checkParameters(OpContext &op) {
  op.copyShape();
  int64_t blockSize = op.intAttribute("block_size");
  if (blockSize < 0)
    op.failAttribute("block_size", "block_size must not be negative");
  if (!op.ranked(1))
    return;
  if (op.in(1).elementCount() == 1 && op.rank(1) <= 1)
    return expectPerTensorOrAxis(op, 2, 1);
  if (op.ranked(0))
    blockSize > 0 ? checkBlocks(op, blockSize) : checkPerAxis(op);
  op.expectShape(2, op.shape(1), Kind::Quantization);
}

void inferQuantize(OpContext &op) {
  if (op.intAttribute("output_dtype") != 0)
    op.setElemFromAttribute("output_dtype", ElemType::Undefined);
  else if (!op.has(2))
    op.setElem(ElemType::UInt8);
  if (op.in(2).type.known() && op.out().type.known() && op.in(2).type != op.out().type)
    op.failAttribute("output_dtype",
                     str("output_dtype is {0}, but the zero point is {1}", op.out().type, op.in(2).type));
  checkParameters(op);
}

void inferDequantize(OpContext &op) {
  if (op.intAttribute("output_dtype") != 0)
    op.setElemFromAttribute("output_dtype", ElemType::Undefined);
  else if (!op.out().type.known())
    op.out().type = op.in(1).type;
  checkParameters(op);
}

void inferDynamicQuantize(OpContext &op) {
  op.copyShape();
  op.setShape({}, 1);
  op.setShape({}, 2);
}

void inferQuantizedUnary(OpContext &op) {
  op.copyShape();
  expectQuantizedPerTensor(op);
  if (op.ranked(0) && op.attribute("axis"))
    op.axis(op.intAttribute("axis"), op.rank(0));
}

template <size_t... Operands> void broadcastQuantized(OpContext &op) {
  expectQuantizedPerTensor(op);
  Shape result;
  if (!op.ranked(Operands...))
    return;
  for (size_t index : {Operands...})
    result = op.broadcast(result, op.shape(index), index);
  op.setShape(result);
}

} // namespace

void expectQuantizedPerTensor(OpContext &op) {
  for (size_t index = 1; index < op.operandCount(); ++index)
    if (StringRef name = op.schema.input(index)->name; name.ends_with("_scale") || name.ends_with("_zero_point")) {
      op.expectOneElement(index);
      op.expectRank(index, 0, 1);
    }
}

void expectPerTensorOrAxis(OpContext &op, size_t operand, Dim axisSize) {
  if (op.in(operand).elementCount() != 1 || op.rank(operand) > 1)
    op.expectShape(operand, axisSize, Kind::Quantization);
}

ArrayRef<Entry> quantization() {
  static constexpr Entry kEntries[] = {
      {"QuantizeLinear ms.QuantizeLinear", inferQuantize},
      {"DequantizeLinear ms.DequantizeLinear", inferDequantize},
      {"DynamicQuantizeLinear", inferDynamicQuantize},
      {"ms.QLinearAdd ms.QLinearMul", broadcastQuantized<0, 3>},
      {"ms.QLinearLeakyRelu ms.QLinearSigmoid ms.QLinearSoftmax", inferQuantizedUnary},
      {"ms.QLinearWhere", broadcastQuantized<0, 1, 4>},
      has(Trait::MarksPrecision, "DequantizeLinear QuantizeLinear"),
  };
  return kEntries;
}

} // namespace onnxlint::families
