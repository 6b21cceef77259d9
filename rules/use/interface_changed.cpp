#include "core/lint/rule.h"

namespace onnxlint::rules::interface_changed {

Rule rule() {
  return {
      .name = "interface-changed",
      .severity = Severity::Error,
      .summary = "A caller of the model that --compare names would fail on this one.",
      .doc = R"md(
An input or output is gone, renamed or retyped; an input is new; an axis takes fewer sizes; or a table has fewer rows. A new output, and
outputs in another order, are warnings. An axis that has become dynamic is no change. See [Checking against real use](../real-use.md#compare).
)md",
      .help = "keep the old interface when exporting, or change the callers with the model",
      .whyNoFix = "the change may be meant",
  };
}

} // namespace onnxlint::rules::interface_changed
