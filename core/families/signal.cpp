#include "core/families/families.h"

namespace onnxlint::families {
namespace {

void inferStft(OpContext &op) {
  enum Operand : uint8_t { Signal, Step, Window, Length };
  // Runtimes also take a real signal without its last axis of 1, and PyTorch writes it so.
  op.expectRank(Signal, 2, 3);
  op.expectRank(Window, 1);
  op.expectOneElement(Step);
  op.expectOneElement(Length);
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
  if (!op.ranked(0))
    return;
  std::optional<int64_t> named = op.has(2) ? op.scalar(2).constant() : op.intAttribute("axis", -2);
  if (!named || op.rank(0) == 2)
    return;
  Shape result(op.shape(0));
  Dim &size = result[op.axis(*named, result.size())];
  bool isHalf = op.intAttribute("onesided") != 0, givesReal = isHalf && op.intAttribute("inverse") != 0;
  size = op.has(1) ? op.scalar(1) : givesReal ? (size - 1) * 2 : size;
  size = isHalf && !givesReal ? floorDiv(size, 2) + 1 : size;
  result.back() = givesReal ? 1 : 2;
  op.setShape(result);
}

} // namespace

ArrayRef<Entry> signal() {
  static constexpr Entry kEntries[] = {{"STFT", inferStft}, {"DFT", inferDft}};
  return kEntries;
}

} // namespace onnxlint::families
