#include "passes/precision/quantization_grid.h"

#include "core/analysis/ranges/bounds.h"

namespace onnxlint {
namespace {

std::optional<Grid> gridAt(const RuleContext &context, const Node &node, size_t scale, ElemType levels) {
  std::optional<double> step = context.operandFact(node, scale).scalar(),
                        zero = node.operand(scale + 1) ? context.operandFact(node, scale + 1).scalar() : 0;
  if (!node.function().isMain || !isInteger(levels) || !zero || !(step > 0) || std::isinf(*step))
    return std::nullopt;
  Range all = Range::ofType(levels);
  return Grid{&node.operands[scale], levels, *step,
              Range::between((all.low - *zero) * *step, (all.high - *zero) * *step)};
}

} // namespace

std::optional<Grid> resultGrid(const RuleContext &context, const Node &node) {
  const Schema *schema = context.operators.schema(node);
  for (StringRef name : {"y_scale", "Y_scale", "C_scale"})
    if (std::optional<size_t> scale = schema ? schema->inputNamed(name) : std::nullopt)
      return gridAt(context, node, *scale, context.fact(node.result()).elem());
  return std::nullopt;
}

std::optional<Grid> operandGrid(const RuleContext &context, const Node &node, size_t operand) {
  return gridAt(context, node, operand + 1, context.operandFact(node, operand).elem());
}

void offerRescaling(const RuleContext &context, Diagnostic &diagnostic, const Node &node, const Grid &grid) {
  const Value *data = node.operand(0), *result = node.result();
  const Range &bounds = context.get<Bounds>().of(data);
  auto undoesIt = [&](const Use &use) {
    std::optional<Grid> own =
        use.user->op->name == "DequantizeLinear" ? operandGrid(context, *use.user, 0) : std::nullopt;
    return use.index() == 0 && own && own->span.low == grid.span.low && own->span.high == grid.span.high;
  };
  if (node.op->name != "QuantizeLinear" || !data->producer || !hasTrait(*data->producer, Trait::Squashes) ||
      !bounds.isBounded() || result->isOutput() || !isPlainNumber(grid.levels) ||
      !llvm::all_of(result->uses(), undoesIt))
    return;
  Range levels = Range::ofType(grid.levels);
  double low = std::min(bounds.low, 0.0), step = (std::max(bounds.high, 0.0) - low) / levels.width(),
         zero = std::round(levels.low - low / step);
  diagnostic.fix(
      Safety::Unsafe, str("use the scale {0} and the zero point {1}", roughly(step), roughly(zero)),
      [&node, step, zero, levels = grid.levels, real = context.fact(grid.scale->value).elem()](Rewriter &rewriter) {
        Builder builder = Builder::before(rewriter, node);
        const Value *scale = builder.scalar(real, step), *zeroPoint = builder.scalar(levels, zero);
        SmallVector<const Node *> pair{&node};
        for (const Use &use : node.result()->uses())
          pair.push_back(use.user);
        for (const Node *member : pair)
          replaceOperands(rewriter, *member, {member->operand(0), scale, zeroPoint});
      });
}

} // namespace onnxlint
