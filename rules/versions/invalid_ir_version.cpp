#include "core/lint/rule.h"
#include "core/ops/schema_table.h"
#include "passes/opset/conversion.h"
#include "passes/opset/imports.h"

namespace onnxlint::rules::invalid_ir_version {
namespace {

void offerVersion(Diagnostic &diagnostic, int64_t version) {
  diagnostic.fixModel({.variant = version}, Safety::Safe, str("set the IR version to {0}", version),
                      [version](Rewriter &rewriter) { opset::raiseIrVersion(rewriter, version); });
}

void check(RuleContext &context) {
  const Model &model = context.model;
  auto [required, feature] = requiredIrVersion(model);
  if (model.irVersion < 3) {
    return offerVersion(
        model.irVersion ? context.report({}, "IR version {0} is older than opset imports, which came with version 3",
                                         *model.irVersion)
                        : context.report({}, "the model has no IR version (ir_version)"),
        std::max({required, 4, schemas::irVersionFor(model.main().opset().value_or(0))}));
  }
  const Value *unlisted = nullptr;
  if (model.irVersion == 3)
    forEachGraph(model.graph(), [&](const Graph &graph) {
      for (const Value *value : graph.initializers)
        unlisted = !unlisted && value->kind == Value::Kind::Initializer ? value : unlisted;
    });
  if (unlisted) {
    Diagnostic &diagnostic = context.report(
        *unlisted, "IR version 3 requires the initializer \"{0}\" to be listed as an input", unlisted->name);
    if (unlisted->graph->isMain())
      context.rate(diagnostic, oddity::kUnlistedInitializer);
    offerVersion(diagnostic, std::max(required, 4));
  } else if (model.irVersion < required) {
    offerVersion(context.report({}, "the model uses {0}, which IR version {1} lacks", feature, *model.irVersion)
                     .severity(Severity::Warning),
                 required);
  }
}

} // namespace

Rule rule() {
  return {
      .name = "invalid-ir-version",
      .fixes = Fixes::Always,
      .phase = FixPhase::Imports,
      .summary = "The IR version is missing, or too old for what the model uses.",
      .doc = R"md(
A feature newer than the IR version is a warning, since runtimes accept it. When the fix leaves version 3 it takes the
weights out of the inputs, which keeps them constant as they were.
)md",
      .help = "set model.ir_version to the version that goes with the opset",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::invalid_ir_version
