#include "core/lint/fault_report.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::invalid_operand_value {

Rule rule() {
  return {
      .name = "invalid-operand-value",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Shapes,
      .summary = "A constant operand has a value that its operator refuses.",
      .doc = "Examples are a step of zero, an integer division by zero, a negative size, and two -1 in a Reshape. In "
             "Expand, the fix writes 1 for the -1 with which PyTorch keeps an axis.",
      .help = "correct the constant in the source model",
      .whyNoFix = "the file does not say which value was meant",
      .faults = {Fault::Kind::OperandValue},
      .onFault = reportFault,
  };
}

} // namespace onnxlint::rules::invalid_operand_value
