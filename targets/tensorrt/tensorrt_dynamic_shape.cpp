#include "targets/tensorrt/tensorrt.h"

namespace onnxlint::targets::tensorrt {
namespace {

void checkProfile(RuleContext &context) {
  if (const auto *release = context.settings.targets.find<Release>(); release && !context.shapes.inputAxes().empty())
    context
        .report(context.model.graph(), "TensorRT needs an optimisation profile for the axes {0}",
                joined(llvm::map_range(context.shapes.inputAxes(), [](const Atom *axis) { return sizeOf(*axis); })))
        .concerns(*release)
        .help("pass --minShapes, --optShapes and --maxShapes to trtexec, or make the axes static with --dim AXIS=N "
              "--fix");
}

void checkSizes(const Node &node, RuleContext &context) {
  if (context.settings.targets.stated.empty())
    return;
  for (Dim size : context.fact(node.result()).shape)
    if (const Atom *symbol = size.asSymbol();
        symbol && symbol->kind == Atom::Kind::DataDependent && symbol->source == node.result()) {
      if (const auto *release = context.settings.targets.find<Release>())
        context.report(node, "the size of the result of {0} depends on the data", *node.op).concerns(*release);
      return;
    }
}

} // namespace

Rule dynamicShape() {
  return {
      .name = "tensorrt-dynamic-shape",
      .severity = Severity::Warning,
      .summary = "A size is not known when TensorRT builds its engine.",
      .doc = R"md(
It runs only with `--target tensorrt`. A dynamic input axis needs an optimisation profile. A size that depends on the
data needs an output allocator, and stalls the GPU while it is read back.
)md",
      .help = "give the result a fixed size, with TopK or padding, or move the operation out of the model",
      .whyNoFix = "the sizes are yours to choose",
      .onModel = checkProfile,
      .onNode = checkSizes,
  };
}

} // namespace onnxlint::targets::tensorrt
