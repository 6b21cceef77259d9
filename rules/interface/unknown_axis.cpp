#include "core/lint/rule.h"
#include "passes/passes.h"

namespace onnxlint::rules::unknown_axis {
namespace {

void check(RuleContext &context) {
  for (const std::string &name : passes::unknownAxes(context.analyses)) {
    NearestName nearest(name);
    for (const Atom *axis : context.shapes.inputAxes())
      nearest.consider(axis->name);
    context.report(context.model.graph(), "--dim binds \"{0}\", but no input has a dynamic axis of that name{1}", name,
                   didYouMean(nearest.best()));
  }
  auto inputs =
      llvm::map_range(context.model.graph().inputs, [](const Declaration *input) { return input->value->name; });
  for (const auto &[name, range] : context.settings.ranges)
    if (!range.isOfFeed && !llvm::is_contained(inputs, name))
      context.report(context.model.graph(), "--range names \"{0}\", but the model has no such input{1}", name,
                     didYouMean(nearestName(name, inputs)));
}

} // namespace

Rule rule() {
  return {
      .name = "unknown-axis",
      .severity = Severity::Warning,
      .summary = "An axis given with --dim, or an input given with --range, is not in the model.",
      .doc = "The option has no effect. An axis with no name is written by position, as in `--dim 'image[0]=1'`.",
      .help = "--summary lists the inputs and their axes",
      .whyNoFix = "the fault is in the options, not the model",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::unknown_axis
