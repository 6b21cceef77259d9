// Where the runtime treats a node differently at another opset, although the specification does not.

#include "passes/opset/stable_forms.h"
#include "targets/onnxruntime/int8_moves.h"
#include "targets/onnxruntime/kernels.h"

namespace onnxlint::targets::onnxruntime {

namespace {

using opset::Draft;

void requantizeAfterMoves(Draft &draft) {
  if (SmallVector<const Node *> moves = unquantizedMoves(draft.node, draft.factOf); !moves.empty())
    draft.finishers.emplace_back([moves](Rewriter &rewriter, const Node &node) { requantize(rewriter, node, moves); });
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
