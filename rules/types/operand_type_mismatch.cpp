#include "core/lint/rule.h"
#include "passes/retyping/casts.h"

namespace onnxlint::rules::operand_type_mismatch {
namespace {

void check(const Fault &fault, RuleContext &context) {
  const Node &node = *fault.node;
  const retyping::InstanceTypes &types = mendedTypes(context);
  SmallVector<size_t, 4> operands =
      operandsBoundBy(node, *fault.schema, fault.schema->input(*fault.operand)->constraint);
  if (llvm::any_of(operands, [&](size_t index) { return types.inheritsFault(*node.operand(index)); }))
    return;
  llvm::erase_if(operands, [&](size_t index) { return !context.operandFact(node, index).type.known(); });
  const size_t *converted =
      llvm::find_if(operands, [&](size_t index) { return types.isConverted(node.operands[index]); });
  Diagnostic &diagnostic =
      context.report(node.operands[converted == operands.end() ? *fault.operand : *converted],
                     "{0} needs operands of one type, but got {1} and {2}", *node.op,
                     context.operandFact(node, operands.front()).type, context.operandFact(node, *fault.operand).type);
  offerTypeRepair(context, diagnostic, node);
}

} // namespace

Rule rule() {
  return {
      .name = "operand-type-mismatch",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Types,
      .summary = "Operands that must share a type do not.",
      .doc = R"md(
ONNX never promotes types, so a runtime refuses the model. The fix promotes as PyTorch does or, if that contradicts the
declared outputs, takes the type that the result is declared or used as. It stores a small constant anew and casts
anything else, in this node and in those whose types follow from it.

It is safe when every operand converts exactly, and every plausible reading gives the same results. `uint8 - 128` is a
guess, since it wraps round in one reading and not in another.
)md",
      .help = "cast explicitly in the source model, and give constants the dtype of the tensors that they meet",
      .whyNoFix = "the types do not convert into each other",
      .faults = {Fault::Kind::OperandTypesDiffer},
      .onFault = check,
  };
}

} // namespace onnxlint::rules::operand_type_mismatch
