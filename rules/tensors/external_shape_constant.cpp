#include "core/io/save.h"
#include "core/lint/rule.h"
#include "core/support/limits.h"

namespace onnxlint::rules::external_shape_constant {
namespace {

void check(RuleContext &context) {
  forEachTensor(context.model, [&](const TensorSite &site) {
    const ExternalData *data = site.tensor->external;
    if (!data || data->problem != ExternalData::Problem::None || !site.value ||
        site.tensor->elementCount() > static_cast<int64_t>(limits::kInspectedElements))
      return;
    auto uses = site.value->uses();
    if (auto use = llvm::find_if(uses, decidesShape); use != uses.end())
      context.report(site, "\"{0}\" decides a shape, but is stored as external data", site.name())
          .note(str("{0} reads it", describe(*use->user)))
          .fix(Safety::Safe, "move the constant into the model file",
               [site](Rewriter &rewriter) { inlineTensor(rewriter, site); });
  });
}

} // namespace

Rule rule() {
  return {
      .name = "external-shape-constant",
      .fixes = Fixes::Always,
      .phase = FixPhase::Data,
      .summary = "A constant that decides a shape is stored as external data.",
      .doc = "Shape inference cannot read external data, so the checker and ONNX Runtime refuse the model. Moving the "
             "constant is safe.",
      .help = "leave size_threshold at its default of 1024 when saving with external data",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::external_shape_constant
