#include "targets/onnxruntime/int8_moves.h"
#include "core/ir/builder.h"
#include "core/lint/rule.h"
#include "targets/onnxruntime/onnxruntime.h"

namespace onnxlint::targets::onnxruntime {

SmallVector<const Node *> unquantizedMoves(const Node &dequantize, FactOf factOf) {
  auto operand = [&](size_t index) { return dequantize.operand(index) ? factOf(*dequantize.operand(index)) : Fact(); };
  if (operand(0).elem() != ElemType::Int8 || operand(0).constant || !operand(1).scalar() || !operand(2).scalar() ||
      !dequantize.result())
    return {};
  auto isOneOf = [](const Node &node, std::initializer_list<StringRef> ops) {
    return node.op->inDefaultDomain && llvm::is_contained(ops, node.op->name);
  };
  auto isQuantized = [](const Use &use) { return use.user->is("QuantizeLinear"); };
  SmallVector<const Node *> moves;
  SmallVector<const Value *> onGrid{dequantize.result()};
  while (!onGrid.empty())
    for (const Use &use : onGrid.pop_back_val()->uses()) {
      const Node &user = *use.user;
      if (use.index() != 0 || !user.result())
        continue;
      if (isOneOf(user, {"MaxPool", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"})) {
        if (llvm::none_of(user.result()->uses(), isQuantized))
          moves.push_back(&user);
        onGrid.push_back(user.result());
      } else if (isOneOf(user, {"Expand", "Identity"}) || (user.is("Dropout") && !user.operand(2)) ||
                 (user.is("Cast") && factOf(*user.result()).type == factOf(*use.value).type)) {
        // The optimiser may remove these first.
        onGrid.push_back(user.result());
      }
    }
  llvm::sort(moves, [](const Node *a, const Node *b) { return a->id < b->id; });
  return moves;
}

void requantize(Rewriter &rewriter, const Node &dequantize, ArrayRef<const Node *> moves) {
  const Value *scale = dequantize.operand(1), *zeroPoint = dequantize.operand(2);
  for (const Node *move : moves)
    wrapResult(rewriter, *move, 0, [&](Builder &builder, const Value *moved) {
      return builder.op("DequantizeLinear",
                        {builder.op("QuantizeLinear", {moved, scale, zeroPoint}), scale, zeroPoint});
    });
}

namespace {

void checkInt8Moves(const Node &node, RuleContext &context) {
  if (!node.op->inDefaultDomain || context.operators.resolve(node).opset < 21)
    return;
  SmallVector<const Node *> moves = unquantizedMoves(node, [&](const Value &value) { return context.fact(&value); });
  const auto *release = moves.empty() ? nullptr : context.settings.targets.find<Release>();
  if (release && release->outcomeOf("moved-int8-data", node.op) == Release::Outcome::FailsOptimised)
    context
        .report(node, "the optimiser of {0} may fail on the {1} that reads this int8 data", release->title(),
                *moves.front()->op)
        .concerns(*release)
        .fix(Safety::Safe, "quantise the moved data again, with the same scale",
             [&node, moves](Rewriter &rewriter) { requantize(rewriter, node, moves); });
}

} // namespace

Rule movedInt8Data() {
  return {
      .name = "moved-int8-data",
      .severity = Severity::Warning,
      .fixes = Fixes::Always,
      .phase = FixPhase::Target,
      .summary = "ONNX Runtime's optimiser cannot load int8 data that is dequantised, moved and not quantised again.",
      .doc = R"md(
From opset 21 it fails with "output_dtype INT8 does not match y_zero_point type UINT8" on x86-64, unless optimisation is
turned off. A move is a Transpose, Reshape, Slice, Squeeze, Unsqueeze or MaxPool. The fix keeps the values.
)md",
      .help = "quantise the activations to uint8, or stay at opset 20",
      .operators = "DequantizeLinear",
      .onNode = checkInt8Moves,
  };
}

} // namespace onnxlint::targets::onnxruntime
