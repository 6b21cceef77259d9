#include "core/lint/fault_report.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::wrong_operand_count {
namespace {

void check(const Fault &fault, RuleContext &context) {
  Diagnostic *diagnostic = describeFault(fault, context);
  const Node &node = *fault.node;
  const Schema &schema = *fault.schema;
  if (fault.kind == Fault::Kind::OperandCount) {
    bool onlyOmitted =
        llvm::none_of(node.operands.drop_front(schema.maxInputs), [](const Use &use) { return use.value; });
    if (onlyOmitted)
      diagnostic->fix(Safety::Safe, "drop the empty operands", [&node, &schema](Rewriter &rewriter) {
        rewriter.setOperands(node, ArrayRef<const Value *>(node.operandValues()).take_front(schema.maxInputs));
      });
  } else if (node.results.size() > schema.maxOutputs &&
             llvm::none_of(node.results.drop_front(schema.maxOutputs),
                           [](const Value *result) { return result && result->isUsed(); })) {
    diagnostic->fix(Safety::Safe, "drop the unused results", [&node, &schema](Rewriter &rewriter) {
      rewriter.setResults(node, node.results.take_front(schema.maxOutputs));
    });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "wrong-operand-count",
      .fixes = Fixes::Sometimes,
      .summary = "A node has too many operands, or the wrong number of results.",
      .doc = "No opset of the operator has this form. Surplus entries that are empty or unused can be dropped safely.",
      .help = "compare the node with its operator's documentation at this opset",
      .whyNoFix = "the file does not say which are right",
      .faults = {Fault::Kind::OperandCount, Fault::Kind::ResultCount},
      .onFault = check,
  };
}

} // namespace onnxlint::rules::wrong_operand_count
