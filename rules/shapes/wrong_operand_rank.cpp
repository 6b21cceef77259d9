#include "core/lint/fault_report.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::wrong_operand_rank {

Rule rule() {
  return {
      .name = "wrong-operand-rank",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Shapes,
      .summary = "An operand has a rank that its operator does not take.",
      .doc = R"md(
Often a scalar stands where a vector of one is required, or the reverse. Reshaping such an operand is safe. A form that
ONNX Runtime tolerates is a warning.
)md",
      .help = "mind the difference between np.array(1) and np.array([1]) when building constants",
      .whyNoFix = "more than one shape would fit",
      .faults = {Fault::Kind::OperandRank},
      .onFault = reportFault,
  };
}

} // namespace onnxlint::rules::wrong_operand_rank
