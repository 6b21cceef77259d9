#include "core/lint/rule.h"

namespace onnxlint::rules::newer_runtime_needed {

Rule rule() {
  return {
      .name = "newer-runtime-needed",
      .severity = Severity::Warning,
      .summary = "The model needs a newer runtime than the one that --compare names.",
      .doc = R"md(
Its opset or IR version has risen, or it uses another domain of operators. `--target` tells whether a given release takes it.
)md",
      .help = "check it with --target for the oldest runtime in use, or convert it with --opset",
      .whyNoFix = "the change may be meant",
  };
}

} // namespace onnxlint::rules::newer_runtime_needed
