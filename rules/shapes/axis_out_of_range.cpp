#include "core/lint/fault_report.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::axis_out_of_range {

Rule rule() {
  return {
      .name = "axis-out-of-range",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Shapes,
      .summary = "A node names an axis that its operand lacks, or names one twice.",
      .doc = "An axis must lie from minus the rank up to the rank less one. Negative axes are accepted at every opset, "
             "as runtimes do. The unsafe fix moves a Softmax that is one past the last axis onto it.",
      .help = "check the operand's rank; a Squeeze or a reduction before it may have removed an axis",
      .whyNoFix = "the file does not say which axis was meant",
      .faults = {Fault::Kind::AxisRange},
      .onFault = reportFault,
  };
}

} // namespace onnxlint::rules::axis_out_of_range
