#include "core/lint/rule.h"
#include "core/ops/schema_table.h"

namespace onnxlint::rules::cannot_check {
namespace {

constexpr StringRef kWhyNoFix = "what cannot be checked cannot be repaired";

struct Obstacle {
  Anchor anchor;
  std::string message;
  StringRef help;
};

std::vector<Obstacle> findObstacles(const RuleContext &context) {
  const Model &model = context.model;
  std::vector<Obstacle> found;
  if (model.irVersion > schemas::kNewestIrVersion)
    found.push_back({{},
                     str("the model has IR version {0}, and this build knows those up to {1}", *model.irVersion,
                         schemas::kNewestIrVersion)});
  DenseSet<StringRef> reported;
  for (const Function *function : model.functions)
    for (const OpsetImport &import : function->imports)
      if (std::optional<int> newest = schemas::newestOpset(canonicalDomain(import.domain));
          newest && import.version > *newest && reported.insert(canonicalDomain(import.domain)).second)
        found.push_back({{},
                         str("the model imports {0} at opset {1}, and this build knows those up to {2}",
                             domainLabel(import.domain), *import.version, *newest)});
  auto checkElem = [&](const Anchor &anchor, StringRef name, ElemType elem) {
    if (static_cast<int>(elem) >= kElemTypeCount)
      found.push_back({anchor, str("\"{0}\" has {1}, which this build does not know", name, elem)});
  };
  forEachTensor(model, [&](const TensorSite &site) { checkElem(site, site.name(), site.tensor->elem); });
  for (const Declaration *input : model.graph().inputs)
    if (input->type && !input->value->initializer)
      checkElem(*input, input->value->name, input->type->innermost().elem);
  if (StringRef limit = context.shapes.exceededLimit(); !limit.empty())
    found.push_back({{}, str("the model is past a limit of this tool: {0}", limit), "docs/limits.md lists the limits"});
  return found;
}

void check(RuleContext &context) {
  for (const Obstacle &obstacle : findObstacles(context))
    context.report(obstacle.anchor, "{0}", obstacle.message).help(obstacle.help.str());
}

void withdrawFixes(ArrayRef<Diagnostic *> fixable, RuleContext &context) {
  if (!findObstacles(context).empty())
    for (Diagnostic *diagnostic : fixable)
      diagnostic->noFix(kWhyNoFix.str());
}

} // namespace

Rule rule() {
  return {
      .name = "cannot-check",
      .summary = "The model is newer than this build, or past one of its limits.",
      .doc = "The model may well be valid, but nothing can be promised of it. No fix is applied to it.",
      .help = "upgrade onnx-lint, or export at an older opset",
      .whyNoFix = kWhyNoFix,
      .onModel = check,
      .reviewFixes = withdrawFixes,
  };
}

} // namespace onnxlint::rules::cannot_check
