#include "core/lint/rule.h"

namespace onnxlint::rules::nearest_release {

namespace {

void check(RuleContext &context) {
  for (const auto &[target, release] : context.settings.targets.standIns)
    context
        .report({}, "there is no table for release {0}, so the model was checked for the nearest, {1}", release,
                target->title())
        .note("what that release cannot run is a warning, since yours may differ")
        .concerns(*target);
}

} // namespace

Rule rule() {
  return {
      .name = "nearest-release",
      .severity = Severity::Info,
      .summary = "The stated release of a target has no table, so the nearest one stands in.",
      .doc = "That is the last known release before it, or the first that is known. `--list-targets` shows them all.",
      .help = "for errors in place of warnings, state a known release, or pass --fail-on warning",
      .whyNoFix = "it is not about the model",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::nearest_release
