#include "core/lint/rule.h"

namespace onnxlint::rules::prepacked_weights {

namespace {

bool isPrepacked(const KeyValue &entry) { return ExternalData::isPrepackedKey(entry.key); }

void check(RuleContext &context) {
  std::vector<TensorSite> sites;
  forEachTensor(context.model, [&](const TensorSite &site) {
    const ExternalData *data = site.tensor->external;
    if (data && data->problem == ExternalData::Problem::None && llvm::any_of(data->entries, isPrepacked))
      sites.push_back(site);
  });
  if (sites.empty() || !context.settings.targets.anyRefuses(oddity::kPrepackedData))
    return;
  Diagnostic &diagnostic =
      context.report(sites.front(), "the external data of {0} lists weights that ONNX Runtime has packed",
                     counted(sites.size(), "tensor"));
  context.rate(diagnostic, oddity::kPrepackedData)
      .fix(Safety::Safe, "drop the packed copies", [sites](Rewriter &rewriter) {
        for (const TensorSite &site : sites) {
          Tensor tensor = *site.tensor;
          ExternalData data = *tensor.external;
          data.entries =
              rewriter.arena().copy(llvm::to_vector(llvm::make_filter_range(data.entries, std::not_fn(isPrepacked))));
          tensor.external = rewriter.arena().make(data);
          rewriter.replaceTensor(site, *rewriter.arena().make(tensor));
        }
      });
}

} // namespace

Rule rule() {
  return {
      .name = "prepacked-weights",
      .fixes = Fixes::Always,
      .phase = FixPhase::Data,
      .summary = "External data lists weights that ONNX Runtime has packed, and a target does not know them.",
      .doc = R"md(
From 1.21, ONNX Runtime can save weights in its kernels' own layout, under keys such as `prepacked_0`. Earlier releases
refuse those keys, and the specification lacks them. The plain weights are there too, so dropping the keys is safe.
)md",
      .help = "save the model without session.save_external_prepacked_constant_initializers",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::prepacked_weights
