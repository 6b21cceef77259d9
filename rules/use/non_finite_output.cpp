#include "core/lint/rule.h"

namespace onnxlint::rules::non_finite_output {

Rule rule() {
  return {
      .name = "non-finite-output",
      .severity = Severity::Warning,
      .summary = "Under --verify, an output holds NaN or infinity.",
      .doc = R"md(
The finding points at the first node that gives it. It is made for a stated feed, or if it happens on every feed that was made up for one
of the branches. An infinity that the file holds as a constant, such as a mask, is left alone.
)md",
      .help = "look at the operands of this node with --expose",
      .whyNoFix = "only the run shows it",
  };
}

} // namespace onnxlint::rules::non_finite_output
