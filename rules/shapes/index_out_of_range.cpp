#include "core/lint/fault_report.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::index_out_of_range {

Rule rule() {
  return {
      .name = "index-out-of-range",
      .summary = "A constant index lies outside the axis that it indexes.",
      .doc = "The model loads and fails at the first run. TopK's `k` and a tree's feature numbers count as indices.",
      .help = "correct the index, or the size of the table, in the source model",
      .whyNoFix = "the file does not say which element was meant",
      .faults = {Fault::Kind::IndexRange},
      .onFault = reportFault,
  };
}

} // namespace onnxlint::rules::index_out_of_range
