#include "passes/opset/imports.h"
#include "core/analysis/shapes/conformance.h"
#include "core/ops/schema_table.h"

namespace onnxlint {

const bool &OpsetFits::of(const Function &function, StringRef domain, int64_t version) const {
  auto [entry, isNew] = known_.try_emplace({&function, domain, version}, true);
  bool &fits = entry->second;
  if (!isNew)
    return fits;
  DenseMap<const Operator *, const Schema *> known;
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

} // namespace onnxlint
