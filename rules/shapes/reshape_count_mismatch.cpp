#include "core/lint/fault_report.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::reshape_count_mismatch {

Rule rule() {
  return {
      .name = "reshape-count-mismatch",
      .summary = "A Reshape's target cannot hold the elements of its input at any input size.",
      .doc = "The model loads and fails at the first run. It often follows from editing the declared size of an input "
             "that was traced as static.",
      .help = "export at the size that you need, or make the axis dynamic in {axes}",
      .whyNoFix = "the file does not say which entry is wrong",
      .faults = {Fault::Kind::ReshapeCount},
      .onFault = reportFault,
  };
}

} // namespace onnxlint::rules::reshape_count_mismatch
