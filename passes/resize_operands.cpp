#include "passes/resize_operands.h"
#include "core/support/limits.h"
#include "passes/retyping/casts.h"

#include <cmath>

namespace onnxlint {

SmallVector<double> scaledSizes(const RuleContext &context, const Node &resize, ArrayRef<double> scales) {
  ArrayRef<Dim> shape = context.operandFact(resize, 0).shape;
  SmallVector<double> sizes;
  if (scales.size() > shape.size() || resize.attribute("axes"))
    return {};
  for (auto [size, scale] : llvm::zip_equal(shape.take_back(scales.size()), scales)) {
    double scaled = static_cast<double>(size.offset()) * scale;
    if (!size.isConstant() || std::floor(scaled) != scaled)
      return {};
    sizes.push_back(scaled);
  }
  return sizes;
}

bool isDeclaredToEndIn(const Value *result, ArrayRef<double> sizes) {
  std::optional<ArrayRef<Axis>> declared =
      result && result->firstDeclaration ? result->firstDeclaration->shape() : std::nullopt;
  return declared && !sizes.empty() &&
         std::ranges::equal(declared->take_back(sizes.size()), sizes, [](const Axis &axis, double size) {
           return axis.isStatic() && static_cast<double>(*axis.size) == size;
         });
}

bool offerForIntegerScales(const RuleContext &context, Diagnostic &diagnostic, const Node &resize, size_t operand) {
  const Fact &given = context.operandFact(resize, operand);
  std::optional<Retyping> asScales = planRetyping(context, resize, operand, ElemType::Float);
  if (!isInteger(given.elem()) || operand == 0 || operand >= kResizeSizes || !asScales ||
      llvm::any_of(resize.operands.drop_front(operand + 1), [](const Use &use) { return use.value; }))
    return false;
  // Batch and channels are seldom resized, so scales start with two ones, and sizes with those of the data.
  constexpr size_t kKeptAxes = 2;
  SmallVector<double> numbers = given.numbers(limits::kRank).value_or(SmallVector<double>());
  ArrayRef<Dim> data = context.operandFact(resize, 0).shape;
  ArrayRef<double> spatial = ArrayRef(numbers).drop_front(std::min(kKeptAxes, numbers.size()));
  bool startsAsScales =
      given.hasValues && llvm::all_of(given.values.take_front(kKeptAxes), [](Dim entry) { return entry == 1; });
  bool startsAsSizes = given.hasValues && given.values.take_front(kKeptAxes) == data.take_front(kKeptAxes);
  bool areSizes = isDeclaredToEndIn(resize.result(), spatial) || (startsAsSizes && !startsAsScales);
  if (!areSizes && startsAsScales) {
    asScales->isExact &= isDeclaredToEndIn(resize.result(), scaledSizes(context, resize, spatial)) ||
                         (data.size() > 1 && data[1].isConstant() && data[1] != 1);
    offerRetypings(diagnostic, {std::move(*asScales)});
    return true;
  }
  if (resize.function().opset() < 11) {
    diagnostic.noFix("the operand may hold sizes, which Resize takes from opset 11");
    return true;
  }
  diagnostic.fix(safeIf(areSizes), "pass the operand as sizes", [&resize, operand](Rewriter &rewriter) {
    Builder builder = Builder::before(rewriter, resize);
    const Value *omitted = builder.opset() >= 13 ? nullptr : builder.numbers(ElemType::Float, int64_t{0}, {});
    const Value *roi = operand == kResizeScales ? resize.operand(1) : omitted;
    rewriter.setOperands(resize, {resize.operand(0), roi, omitted, resize.operand(operand)});
  });
  return true;
}

} // namespace onnxlint
