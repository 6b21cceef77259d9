#include "core/lint/fault_report.h"
#include "core/lint/rule.h"
#include "core/support/limits.h"
#include "passes/opset/offers.h"
#include "passes/resize_operands.h"

#include <llvm/ADT/Sequence.h>

namespace onnxlint::rules::invalid_resize_operands {
namespace {

bool scalesGiveSizes(const RuleContext &context, const Node &node) {
  std::optional<SmallVector<double>> scales = context.operandFact(node, kResizeScales).numbers(limits::kRank),
                                     sizes = context.operandFact(node, kResizeSizes).numbers(limits::kRank);
  return scales && sizes && scaledSizes(context, node, *scales) == *sizes;
}

/// Whether the first two entries each leave their axis as it is, or are a 0 or -1 that was meant to.
bool startsWithPlaceholders(ArrayRef<double> numbers, ArrayRef<Dim> shape, bool areSizes) {
  return numbers.size() == shape.size() && numbers.size() > 2 &&
         llvm::all_of(llvm::seq(2),
                      [&](int axis) {
                        return numbers[axis] <= 0 ||
                               (areSizes ? shape[axis] == static_cast<int64_t>(numbers[axis]) : numbers[axis] == 1);
                      }) &&
         llvm::all_of(numbers.drop_front(2), [](double entry) { return entry > 0; });
}

/// Frameworks list only the spatial axes, where ONNX wants batch and channels too.
void offerLeadingAxes(const RuleContext &context, Diagnostic &diagnostic, const Node &node, size_t operand) {
  const Fact &list = context.operandFact(node, operand);
  ArrayRef<Dim> shape = context.operandFact(node, 0).shape;
  if (!node.operand(operand) || node.attribute("axes") || list.rank() != 1 || list.elementCount() == 0)
    return;
  bool areSizes = operand == kResizeSizes;
  SmallVector<double> numbers = list.numbers(limits::kRank).value_or(SmallVector<double>());
  bool hasPlaceholders = startsWithPlaceholders(numbers, shape, areSizes);
  if (hasPlaceholders)
    numbers.erase(numbers.begin(), numbers.begin() + 2);
  else if (list.elementCount() != std::ssize(shape) - 2)
    return;
  diagnostic.fix(
      safeIf(isDeclaredToEndIn(node.result(), areSizes ? numbers : scaledSizes(context, node, numbers))),
      "keep the batch and channel axes as they are", [=, &node, rank = std::ssize(shape)](Rewriter &rewriter) {
        wrapOperand(rewriter, node, operand, [&](Builder &builder, const Value *spatial) {
          if (hasPlaceholders)
            spatial = builder.op("Gather", {spatial, builder.ints(llvm::to_vector(llvm::seq<int64_t>(2, rank)))});
          const Value *leading =
              areSizes ? builder.op("Gather", {builder.op("Shape", node.operand(0)), builder.ints({0, 1})})
                       : builder.numbers(ElemType::Float, 2, {1, 1});
          return builder.concat({leading, spatial});
        });
      });
}

void check(const Fault &fault, RuleContext &context) {
  const Node &node = *fault.node;
  // Integers in place of roi are the missing list, and invalid-operand-type moves them.
  if (fault.schema->since >= 11 && node.operands.size() == 2 && isInteger(context.operandFact(node, 1).elem()))
    return;
  Diagnostic *diagnostic = describeFault(fault, context);
  if (!diagnostic)
    return;
  if (diagnostic->hasFix() && fault.remedy.kind == Remedy::Kind::OmitOperand && scalesGiveSizes(context, node))
    diagnostic->finding.fix->safety = Safety::Safe;
  if (!diagnostic->hasFix() && fault.operand && (fault.schema->since < 11 || fault.operand >= kResizeScales))
    offerLeadingAxes(context, *diagnostic, node, *fault.operand);
  // From opset 13 the two operands of opset 10 are a legal form, with the scales where roi belongs.
  const Fact &second = context.operandFact(node, 1);
  if (node.is("Resize") && fault.schema->since >= 11 && node.operands.size() == 2 && second.elem() == ElemType::Float &&
      second.elementCount() == std::ssize(context.operandFact(node, 0).shape))
    offerNodeConversion(context, diagnostic->note("its second operand looks like the scales of opset 10"), node, 10,
                        safeIf(!node.attribute("coordinate_transformation_mode") && !node.attribute("nearest_mode")));
}

} // namespace

Rule rule() {
  return {
      .name = "invalid-resize-operands",
      .fixes = Fixes::Sometimes,
      .summary = "Resize has both or neither of scales and sizes, or they do not fit its input.",
      .doc = R"md(
Exactly one must be given, with a positive entry for each axis. Dropping a placeholder of zeros is safe; dropping scales
that disagree with the sizes is a guess. A list that lacks the batch and channel axes, or has 0 or -1 for them, is
completed, safely if the declared result confirms it.
)md",
      .help = "pass \"\" for scales when giving sizes, or an empty tensor before opset 13",
      .whyNoFix = "the file does not say which size was meant",
      .faults = {Fault::Kind::ResizeOperands},
      .onFault = check,
  };
}

} // namespace onnxlint::rules::invalid_resize_operands
