#include "core/families/families.h"

namespace onnxlint::families {
namespace {

/// Integers of fewer than 8 bits cannot be read, and 8-bit floats have no even steps.
std::optional<Range> zeroPointOf(RangeContext &op, ElemType levels) {
  if (!isInteger(levels))
    return std::nullopt;
  return op.has(2) ? op.in(2) : Range::holding(0.0, levels);
}

Range quantizeRange(RangeContext &op) {
  Range levels = Range::ofType(op.result.elem());
  std::optional<Range> zeroPoint = zeroPointOf(op, op.result.elem());
  // Runtimes differ on a scale of 0, which has a rule of its own.
  if (!zeroPoint || op.in(1).low <= 0)
    return levels;
  return op.pointwise({op.operand(0), {op.in(1)}, {*zeroPoint}}, [&](double x, double scale, double zero) {
    return std::clamp(std::nearbyint(x / scale) + zero, levels.low, levels.high);
  });
}

Range dequantizeRange(RangeContext &op) {
  std::optional<Range> zeroPoint = zeroPointOf(op, op.fact(0).elem());
  if (!zeroPoint)
    return {};
  Range all = Range::ofType(op.fact(0).elem());
  // A quantised weight that is only computed with is not worth reading.
  bool isPassedOn = llvm::any_of(op.node.result()->uses(), [](const Use &use) {
    return operationOf(*use.user) == Operation::Move || hasTrait(*use.user, Trait::MarksPrecision);
  });
  bool takesType = op.fact(0).constant ? !isPassedOn && op.fact(0).elementCount() > int64_t{limits::kFoldedElements}
                                       : op.in(0).saysNothing();
  return op.pointwise({{takesType ? all : op.in(0), &op.fact(0)}, {op.in(1)}, {*zeroPoint}},
                      [](double level, double scale, double zero) { return (level - zero) * scale; });
}

} // namespace

ArrayRef<Entry> quantizationRanges() {
  static constexpr Entry kEntries[] = {
      ranges("QuantizeLinear ms.QuantizeLinear", quantizeRange),
      ranges("DequantizeLinear ms.DequantizeLinear", dequantizeRange),
  };
  return kEntries;
}

} // namespace onnxlint::families
