#include "rules/shared/opsets.h"

#include "core/analysis/shapes/conformance.h"
#include "core/ops/schema_table.h"
#include "passes/opset/conversion.h"

namespace onnxlint::rules {

bool offerConversion(RuleContext &context, Diagnostic &diagnostic, int64_t version) {
  if (version > context.settings.target.highestOpset()) {
    diagnostic.noFix(str("the target takes no opset above {0}", context.settings.target.highestOpset()));
    return false;
  }
  const opset::ModelPlan &plan = context.get<opset::Conversions>().toOpset(version);
  if (!plan.isPossible()) {
    const auto &[node, reason] = plan.obstacles.front();
    diagnostic.noFix(
        str("{0} cannot be converted to opset {1}: {2}", node ? describe(*node) : "the model", version, reason));
    return false;
  }
  diagnostic.inPhase(FixPhase::Opset)
      .fixModel(Safety::Safe, str("convert the model to opset {0}", version),
                [&plan](Rewriter &rewriter) { plan.apply(rewriter); });
  return true;
}

bool offerNodeConversion(RuleContext &context, Diagnostic &diagnostic, const Node &node, int64_t from, Safety safety) {
  int64_t to = context.operators.resolve(node).opset;
  opset::NodePlan plan = context.get<opset::Conversions>().planNode(node, from, to);
  if (!plan.edit) {
    diagnostic.noFix(
        str("it has no exact form at opset {0}{1}{2}", to, plan.refusal.empty() ? "" : ": ", plan.refusal));
    return false;
  }
  diagnostic.fix(safety, str("rewrite the node for opset {0}", to), std::move(plan.edit));
  return true;
}

void offerImport(const RuleContext &context, Diagnostic &diagnostic, const Function &function, StringRef domain,
                 int64_t version) {
  const Target &target = context.settings.target;
  if (std::optional<int> highest = target.runtime().highestOpset(domain);
      target.checksRuntime() && highest && version > *highest)
    diagnostic.noFix(str("the target takes no version of {0} above {1}", domain, *highest));
  else if (fitsOpset(function, domain, version))
    diagnostic.inPhase(FixPhase::Opset)
        .fixModel(Safety::Safe, str("import {0} at version {1}", domain, version),
                  [&function, domain, version](Rewriter &rewriter) { rewriter.setOpset(function, domain, version); });
}

bool fitsOpset(const Function &function, StringRef domain, int64_t version) {
  DenseMap<const Operator *, const Schema *> known;
  bool fits = true;
  forEachNode(*function.body, [&](const Node &node) {
    if (!fits || canonicalDomain(node.op->domain) != domain)
      return;
    const Schema *&schema = known[node.op];
    schema = schema ? schema : schemas::standard(domain, node.op->name, version);
    fits = schema && !schema->deprecated && fitsForm(node, *schema);
  });
  return fits;
}

std::pair<int, std::string> requiredIrVersion(const Model &model) {
  std::pair<int, std::string> required{3, "opset imports"};
  auto need = [&](int version, StringRef feature) {
    if (version > required.first)
      required = {version, feature.str()};
  };
  auto needElem = [&](ElemType elem) { need(traits(elem).irVersion, traits(elem).name); };
  forEachTensor(model, [&](const TensorSite &site) {
    needElem(site.tensor->elem);
    need(site.tensor->sparse ? 6 : 0, "sparse tensors");
  });
  forEachGraph(model, [&](const Graph &graph) {
    for (const Declaration *entry :
         llvm::concat<const Declaration *const>(graph.inputs, graph.outputs, graph.annotations)) {
      DataType type = entry->dataType();
      needElem(type.elem);
      need(type.container == Container::Optional || type.container == Container::OptionalSequence ? 8 : 0,
           "optional types");
    }
  });
  need(model.hasTrainingInfo ? 7 : 0, "training graphs");
  for (const Function *function : model.localFunctions()) {
    need(8, "local functions");
    need(function->attributeDefaults.empty() ? 0 : 9, "default attributes of functions");
    need(function->overload.empty() ? 0 : 10, "function overloads");
  }
  return required;
}

DenseSet<StringRef> usedDomains(const Model &model, const Function &function) {
  DenseSet<StringRef> domains{""};
  auto add = [&](const Node &node) {
    if (!node.op->inDefaultDomain)
      domains.insert(node.op->domain);
  };
  function.isMain ? forEachNode(model, add) : forEachNode(*function.body, add);
  return domains;
}

void removeImports(Rewriter &rewriter, const Function &function, function_ref<bool(const OpsetImport &)> shouldGo) {
  std::vector<OpsetImport> kept;
  llvm::copy_if(function.imports, std::back_inserter(kept), std::not_fn(shouldGo));
  rewriter.setImports(function, std::move(kept));
}

} // namespace onnxlint::rules
