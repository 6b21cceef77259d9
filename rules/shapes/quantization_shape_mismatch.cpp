#include "core/lint/fault_report.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::quantization_shape_mismatch {

Rule rule() {
  return {
      .name = "quantization-shape-mismatch",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Shapes,
      .summary = "A scale or zero point does not fit the tensor that it quantises.",
      .doc = "There must be one for the tensor, or one for each index along `axis`. If just one axis has that size, "
             "the safe fix sets `axis` to it.",
      .help = "set axis for per-channel quantisation; it defaults to 1, but a Conv's weight has its channels on axis 0",
      .whyNoFix = "no one axis has that size",
      .faults = {Fault::Kind::Quantization},
      .onFault = reportFault,
  };
}

} // namespace onnxlint::rules::quantization_shape_mismatch
