#include "core/families/families.h"

namespace onnxlint::families {
namespace {

/// ONNX's inference looks at the shape only of a constant.
void expectScalar(OpContext &op, size_t operand) {
  op.expectOneElement(operand);
  if (op.rank(operand) > 0)
    op.report(
        {.kind = Fault::Kind::OperandRank,
         .message = str("{0} needs {1} to be a scalar, but it is {2}", *op.node.op, op.role(operand), op.in(operand)),
         .operand = operand,
         .remedy = {Remedy::Kind::ReshapeOperand, true},
         .oddity = isLiteral(*op.node.operand(operand)) ? nullptr : &oddity::kHiddenFromInference});
}

void inferStft(OpContext &op) {
  enum Operand : uint8_t { Signal, Step, Window, Length };
  // Runtimes also take a real signal without its last axis of 1, and PyTorch writes it so.
  op.expectRank(Signal, 2, 3);
  op.expectRank(Window, 1);
  op.expectOneElement(Step);
  expectScalar(op, Length);
  if (!op.canBeAtMost(1, op.scalar(Step)))
    op.failOperand(Fault::Kind::OperandValue, Step, "STFT needs a positive frame_step");
  Dim frame = op.equal(op.dim(Window, 0), op.scalar(Length), Window, "the window's length and frame_length");
  if (!op.canBeAtMost(frame, op.dim(Signal, 1)))
    op.failOperand(Fault::Kind::ShapeMismatch, Signal,
                   str("STFT has frames of {0}, longer than its signal {1}", frame, op.in(Signal)));
  Dim frames = floorDiv(op.dim(Signal, 1) - frame, op.scalar(Step)) + 1;
  op.setShape({op.dim(Signal, 0), frames, op.intAttribute("onesided") ? floorDiv(frame, 2) + 1 : frame, 2});
}

void inferDft(OpContext &op) {
  op.expectRank(0, 2, limits::kRank);
  for (size_t operand : {1, 2})
    expectScalar(op, operand);
  if (!op.ranked(0))
    return;
  std::optional<int64_t> named = op.has(2) ? op.scalar(2).constant() : op.intAttribute("axis", -2);
  if (op.rank(0) == 2)
    return;
  // The last axis holds a real number, or the two parts of a complex one.
  bool isHalf = op.intAttribute("onesided") != 0, givesReal = isHalf && op.intAttribute("inverse") != 0;
  if (Dim parts = op.shape(0).back();
      !op.canBeAtMost(parts, isHalf && !givesReal ? 1 : 2) || !op.canBeAtMost(givesReal ? 2 : 1, parts))
    op.failOperand(Fault::Kind::ShapeMismatch, 0,
                   str("DFT needs a last axis of {0}, but its input is {1}",
                       givesReal ? "2"
                       : isHalf  ? "1"
                                 : "1 or 2",
                       op.in(0)));
  if (!named)
    return;
  Shape result(op.shape(0));
  Dim &size = result[op.axis(*named, result.size())];
  if (&size == &result.back())
    op.failOperand(Fault::Kind::AxisRange, op.has(2) ? 2 : 0,
                   "DFT cannot transform the last axis, which holds the parts of a number");
  size = op.has(1) ? op.scalar(1) : givesReal ? (size - 1) * 2 : size;
  size = isHalf && !givesReal ? floorDiv(size, 2) + 1 : size;
  result.back() = givesReal ? 1 : 2;
  op.setShape(result);
}

void inferSpectralTable(OpContext &op) {
  op.setElemFromAttribute("output_datatype", ElemType::Float);
  inferWithOnnx(op);
}

} // namespace

ArrayRef<Entry> signal() {
  static constexpr Entry kEntries[] = {{"STFT", inferStft},
                                       {"DFT", inferDft},
                                       {"BlackmanWindow HammingWindow HannWindow MelWeightMatrix", inferSpectralTable}};
  return kEntries;
}

} // namespace onnxlint::families
