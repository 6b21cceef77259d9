#include "core/lint/rule.h"

namespace onnxlint::rules::output_differs {

Rule rule() {
  return {
      .name = "output-differs",
      .severity = Severity::Error,
      .summary = "Under --verify, an output differs from that of the model that --compare names.",
      .doc = R"md(
The finding points at the first node whose result differs by more than `--tolerance`, among the values that have one name in both models.
Raise the tolerance to find where a quantised model goes really wrong.
)md",
      .help = "if such a difference is expected, as after quantising, raise --tolerance",
      .whyNoFix = "only the run shows it",
  };
}

} // namespace onnxlint::rules::output_differs
