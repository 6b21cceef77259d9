// Where the runtime treats a node differently at another opset, although the specification does not.

#include "passes/opset/stable_forms.h"
#include "targets/onnxruntime/kernels.h"

namespace onnxlint::targets::onnxruntime {

namespace {

using opset::Draft;

/// From opset 21 the optimiser cannot load `DequantizeLinear(int8) -> Transpose`, or any other such move of data. It
/// quantises the moved data again with output_dtype = int8, and then changes the zero point to uint8. It adds nothing
/// where a QuantizeLinear follows already, so this writes the pair out. The data is on the grid, and keeps its values.
void requantizeAfterMoves(Draft &draft) {
  if (draft.fact(0).elem() != ElemType::Int8 || draft.fact(0).constant || !draft.fact(1).scalar() ||
      !draft.fact(2).scalar() || !draft.node.result())
    return;
  auto isOneOf = [](const Node &node, std::initializer_list<StringRef> ops) {
    return node.op->inDefaultDomain && llvm::is_contained(ops, node.op->name);
  };
  auto isQuantized = [](const Use &use) { return use.user->is("QuantizeLinear"); };
  SmallVector<const Node *> moves;
  SmallVector<const Value *> onGrid{draft.node.result()};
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
                 (user.is("Cast") && draft.factOf(*user.result()).type == draft.factOf(*use.value).type)) {
        // The optimiser may remove these first.
        onGrid.push_back(user.result());
      }
    }
  if (moves.empty())
    return;
  llvm::sort(moves, [](const Node *a, const Node *b) { return a->id < b->id; });
  draft.finishers.emplace_back([moves](Rewriter &rewriter, const Node &node) {
    for (const Node *move : moves)
      wrapResult(rewriter, *move, 0, [&](Builder &builder, const Value *moved) {
        const Value *quantized = builder.op("QuantizeLinear", {moved, node.operand(1), node.operand(2)});
        return builder.op("DequantizeLinear", {quantized, node.operand(1), node.operand(2)});
      });
  });
}

/// Softplus on float16 runs in the float kernel at opset 17, but as log(exp(x) + 1) at 18, where the runtime finds a
/// definition. Casts bring the kernel back. These operators have one operand of data and one result.
void computeFloat16InFloat(Draft &draft) {
  draft.finishers.emplace_back([](Rewriter &rewriter, const Node &node) {
    castOperand(rewriter, node, 0, ElemType::Float);
    castResult(rewriter, node, 0, ElemType::Float16);
  });
}

} // namespace

bool Kernels::departsFromDefinition(const Node &node, const Schema &schema, FactOf factOf) const {
  if (of(schema).empty())
    return false;
  // The definition splits the heads with a -1, which fails for an empty batch unless the hidden size is fixed.
  if (node.is("RotaryEmbedding") && node.operand(0)) {
    Fact data = factOf(*node.operand(0));
    return data.rank() == 3 && !data.shape.back().isConstant() && product(data.shape.drop_back()).range().contains(0);
  }
  // Attention's kernel reports a masked score as the lowest finite number, and not as -infinity.
  constexpr size_t kMask = 3, kValidLengths = 6, kScores = 3;
  constexpr int64_t kScoresAfterMasking = 2;
  return node.is("Attention") && node.result(kScores) && node.result(kScores)->isUsed() &&
         node.intAttribute("qk_matmul_output_mode", 0) == kScoresAfterMasking &&
         (node.intAttribute("is_causal", 0) != 0 || node.operand(kValidLengths) ||
          (node.operand(kMask) && factOf(*node.operand(kMask)).elem() == ElemType::Bool));
}

void Kernels::suit(Draft &draft, const Form &before, const Form &after, bool ran) const {
  if (draft.op == "DequantizeLinear" && before.opset < 21 && after.opset >= 21)
    requantizeAfterMoves(draft);
  // Asking about definitions loads ONNX's schemas, so it is done only for the operators where it matters.
  auto usedDefinition = [&] { return ran && usesDefinition(before); };
  if (opset::hasUnstableDefinition(draft.op) && usesDefinition(after) && !usedDefinition()) {
    if (draft.fact(0).elem() == ElemType::Float16 && has(*after.schema, after.types))
      return computeFloat16InFloat(draft);
    Draft::refuse("ONNX Runtime would replace it there by a formula that overflows or cancels");
  }
  if (ran && draft.op == "Attention" && usedDefinition() != usesDefinition(after)) {
    Draft::require(!usedDefinition(), "ONNX Runtime's kernel there takes no empty axis and no short mask");
    Draft::require(!departsFromDefinition(draft.node, *after.schema, draft.factOf),
                   "ONNX Runtime would give other scores there for masked positions");
  }
  Draft::require(!ran || canRun(draft.node, after, draft.factOf),
                 "ONNX Runtime has no CPU kernel for it there; for another runtime, pass --target onnx");
}

} // namespace onnxlint::targets::onnxruntime
