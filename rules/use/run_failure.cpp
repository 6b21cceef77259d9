#include "core/lint/rule.h"

namespace onnxlint::rules::run_failure {

Rule rule() {
  return {
      .name = "run-failure",
      .severity = Severity::Error,
      .summary = "Under --verify, the model does not load or run in ONNX Runtime.",
      .doc = R"md(
It fails on a stated feed, or on every feed that was made up for one of its branches. See
[Checking against real use](../real-use.md#verify).
)md",
      .help = "mend the errors above first; if the feed is at fault, pass a real one with --feed",
      .whyNoFix = "only the run shows it",
  };
}

} // namespace onnxlint::rules::run_failure
