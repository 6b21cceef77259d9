#include "core/lint/fault_report.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::shape_mismatch {

Rule rule() {
  return {
      .name = "shape-mismatch",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Shapes,
      .summary = "The shapes of a node's operands cannot fit each other at any input size.",
      .doc = R"md(
This covers broadcasting, MatMul and Gemm, Conv channels and kernels, Concat, Split, Transpose, normalisation
parameters and recurrent states. Most such models load, and fail at the first run. It is only a warning in a branch
that may never run. Where just one reshaping of an operand fits, such as a bias of `[1, C]` for `[C]`, the fix makes it.
)md",
      .help = "--print-ir shows where each shape comes from; look for a changed input size or a missing Transpose",
      .whyNoFix = "the file does not say which operand is wrong",
      .faults = {Fault::Kind::ShapeMismatch},
      .onFault = reportFault,
  };
}

} // namespace onnxlint::rules::shape_mismatch
