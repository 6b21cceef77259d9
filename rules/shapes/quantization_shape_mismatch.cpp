#include "core/lint/fault_report.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::quantization_shape_mismatch {

namespace {

/// MatMulNBits takes several zero points to a byte, the first in the low bits, and starts each row on a new byte.
void offerPacking(const RuleContext &context, Diagnostic &diagnostic, const Fault &fault) {
  constexpr size_t kScales = 2, kZeroPoints = 3, kMostZeroPoints = 1 << 24;
  const Node &node = *fault.node;
  const Fact &zeros = context.operandFact(node, kZeroPoints);
  int64_t bits = node.intAttribute("bits", 4), rows = node.intAttribute("N", 0),
          count = zeros.elementCount().value_or(0);
  if (node.op->name != "MatMulNBits" || fault.operand != kZeroPoints || zeros.elem() != ElemType::UInt8 ||
      !zeros.constant || !node.function().isMain || rows < 1 || count % rows != 0 ||
      count != context.operandFact(node, kScales).elementCount() || count > int64_t{kMostZeroPoints} ||
      zeros.findNumber([&](double zero) { return zero >= 1 << bits; }))
    return;
  diagnostic.fix(Safety::Unsafe, str("pack the zero points {0} to a byte", 8 / bits),
                 [=, &node, tensor = zeros.constant](Rewriter &rewriter) {
                   int64_t blocks = count / rows, width = llvm::divideCeil(blocks * bits, 8);
                   std::vector<int64_t> bytes(rows * width);
                   std::optional<SmallVector<int64_t>> unpacked = readInts(*tensor, kMostZeroPoints);
                   if (!unpacked)
                     return;
                   for (int64_t index = 0; index < count; ++index)
                     bytes[index / blocks * width + index % blocks * bits / 8] |= (*unpacked)[index]
                                                                                  << (index % blocks * bits % 8);
                   wrapOperand(rewriter, node, kZeroPoints, [&](Builder &builder, const Value *) {
                     return builder.constant(makeIntTensor(rewriter.arena(), ElemType::UInt8, {rows, width}, bytes));
                   });
                 });
}

void check(const Fault &fault, RuleContext &context) {
  if (Diagnostic *diagnostic = describeFault(fault, context); diagnostic && !diagnostic->hasFix())
    offerPacking(context, *diagnostic, fault);
}

} // namespace

Rule rule() {
  return {
      .name = "quantization-shape-mismatch",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Shapes,
      .summary = "A scale or zero point does not fit the tensor that it quantises.",
      .doc = "There must be one for the tensor, or one for each index along `axis`. If just one axis has that size, "
             "the safe fix sets `axis` to it.",
      .help = "set axis for per-channel quantisation; it defaults to 1, but a Conv's weight has its channels on axis 0",
      .whyNoFix = "no one axis has that size",
      .faults = {Fault::Kind::Quantization},
      .onFault = check,
  };
}

} // namespace onnxlint::rules::quantization_shape_mismatch
