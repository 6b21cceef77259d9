#include "core/lint/rule.h"
#include "passes/opset/conversion.h"

namespace onnxlint::rules::old_upsample_sampling {
namespace {

bool interpolatesTheOldWay(const Node &node) {
  return (node.is("Upsample") || node.is("Resize")) && node.function().opset() < 11 &&
         node.stringAttribute("mode", "").ends_with("linear");
}

void check(const Node &node, RuleContext &context) {
  // The sampling is right for TensorFlow 1, Caffe2 and whoever chose it, so only a model of PyTorch's is known to
  // differ.
  if (!interpolatesTheOldWay(node) || !context.model.producerName.starts_with_insensitive("pytorch") ||
      (context.operandFact(node, 0).ranked && context.operandFact(node, 0).shape == context.fact(node.result()).shape))
    return;
  Diagnostic &diagnostic = context.report(
      {node, "mode"}, "linear {0} before opset 11 samples at other coordinates than PyTorch does", *node.op);
  const opset::ModelPlan &plan = context.get<opset::Conversions>().toOpset(11);
  if (plan.isPossible())
    diagnostic.fixModel(
        {}, Safety::Unsafe, "convert to opset 11 and sample at half_pixel coordinates", [&plan](Rewriter &rewriter) {
          std::vector<const Node *> nodes;
          forEachNode(rewriter.model(), [&](const Node &other) {
            nodes.insert(nodes.end(), interpolatesTheOldWay(other) ? 1 : 0, &other);
          });
          plan.apply(rewriter);
          for (const Node *resize : nodes)
            rewriter.setAttribute(*resize, rewriter.stringAttribute("coordinate_transformation_mode", "half_pixel"));
        });
}

} // namespace

Rule rule() {
  return {
      .name = "old-upsample-sampling",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Opset,
      .summary = "Linear Upsample or Resize before opset 11 does not match the source model.",
      .doc = R"md(
Those opsets have one way to sample, and it is not PyTorch's, so the image shifts by a fraction of a pixel. Only a model
that PyTorch exported is reported, since other frameworks do sample that way. The unsafe fix assumes `align_corners=False`.
)md",
      .help = "export with opset_version=11 or later",
      .whyNoFix = "the model cannot be converted to opset 11",
      .operators = "Upsample Resize",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::old_upsample_sampling
