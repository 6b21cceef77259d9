#include "core/lint/fault_report.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::rejected_by_inference {

Rule rule() {
  return {
      .name = "rejected-by-inference",
      .summary = "ONNX's own inference refuses a node.",
      .doc = "Rare operators have no shape function here and go through ONNX's, whose message is passed on. ONNX "
             "Runtime runs the same check at load.",
      .help = "compare the node with its operator's documentation at this opset",
      .whyNoFix = "the cause is known only as ONNX's message",
      .faults = {Fault::Kind::RejectedByOnnx},
      .onFault = reportFault,
  };
}

} // namespace onnxlint::rules::rejected_by_inference
