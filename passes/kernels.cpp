#include "passes/kernels.h"

#include "core/analysis/shape_analysis.h"
#include "core/ops/onnx_bridge.h"
#include "core/support/text.h"
#include "passes/opset/definition.h"

namespace onnxlint {
namespace {

/// All that decides which operators and types a node's definition has: Gelu's has an Erf or a Tanh, by an attribute.
std::string definitionKey(const Node &node, const Resolution &resolution, const Kernels::Binding &binding) {
  std::string key = str("{0} {1} {2} ", *node.op, resolution.opset, listed(binding));
  for (const Use &use : node.operands)
    key += use.value ? 'i' : '-';
  for (const Value *result : node.results)
    key += result ? 'o' : '_';
  for (const Attribute &attribute : node.attributes)
    key += str(" {0}={1}{2}{3}{4}", attribute.name, attribute.reference, listed(attribute.ints()),
               listed(attribute.floats()), listed(attribute.strings()));
  return key;
}

} // namespace

std::optional<Kernels::Binding> Kernels::bind(const Schema &schema, ArrayRef<DataType> operands,
                                              ArrayRef<DataType> results) {
  Binding binding(schema.constraints.size());
  auto add = [&](const Schema::Parameter *parameter, DataType type) {
    if (!parameter || !type.known())
      return parameter != nullptr;
    DataType &bound = binding[parameter->constraint];
    if (bound.known())
      return bound == type || parameter->arity == Schema::Arity::MixedVariadic;
    bound = type;
    return schema.allowed(*parameter).contains(type);
  };
  for (auto [index, type] : llvm::enumerate(operands))
    if (!add(schema.input(index), type))
      return std::nullopt;
  for (auto [index, type] : llvm::enumerate(results))
    if (!add(schema.output(index), type))
      return std::nullopt;
  return binding;
}

std::optional<Kernels::Binding> Kernels::bind(const Node &node, const Schema &schema, FactOf factOf) {
  SmallVector<DataType> operands, results;
  for (const Use &use : node.operands)
    operands.push_back(use.value ? factOf(*use.value).type : DataType{});
  for (const Value *result : node.results)
    results.push_back(result ? factOf(*result).type : DataType{});
  return bind(schema, operands, results);
}

const std::vector<RuntimeRelease::Kernel> &Kernels::of(const Schema &schema) const {
  auto [entry, isNew] = kernels_.try_emplace(&schema);
  if (isNew)
    entry->second = settings_.target.runtime().kernels(schema);
  return entry->second;
}

bool Kernels::hasExactly(const Schema &schema, const Binding &binding) const {
  return llvm::any_of(of(schema), [&](const RuntimeRelease::Kernel &kernel) {
    return llvm::all_of(kernel, [&](const auto &entry) {
      return !binding[entry.first].known() || entry.second.contains(binding[entry.first]);
    });
  });
}

bool Kernels::has(const Schema &schema, Binding binding) const {
  // These are registered for double, and throw when they run.
  if (schema.domain.empty() && (schema.name == "GRU" || schema.name == "LSTM") &&
      llvm::is_contained(binding, DataType::tensor(ElemType::Double)))
    return false;
  if (hasExactly(schema, binding))
    return true;
  // The runtime tries a definition before it inserts casts, and Attention's does not let V differ from Q.
  if (schema.name == "Attention" && schema.domain.empty() &&
      llvm::is_contained(binding, DataType::tensor(ElemType::Float)))
    return false;
  std::replace(binding.begin(), binding.end(), DataType::tensor(ElemType::Float16), DataType::tensor(ElemType::Float));
  return hasExactly(schema, binding);
}

TypeSet Kernels::typesFor(const Schema &schema, unsigned constraint) const {
  TypeSet types;
  for (const RuntimeRelease::Kernel &kernel : of(schema))
    for (const auto &[index, taken] : kernel)
      for (DataType type : index == constraint ? taken.members() : SmallVector<DataType>())
        types.insert(type);
  return types;
}

bool Kernels::usesDefinition(const Resolution &resolution, const Binding &binding) const {
  const Schema &schema = *resolution.schema;
  return schema.hasBody && !hasExactly(schema, binding) && bridge::hasBodyFor(schema, resolution.opset);
}

bool Kernels::canRunAll(const Model &definition, const Schema &defined) const {
  AnalysisManager analyses(definition, settings_);
  const Instance &inner = analyses.get<ShapeAnalysis>().main();
  bool runs = true;
  forEachNode(definition, [&](const Node &part) {
    const Resolution &resolved = analyses.get<OperatorAnalysis>().resolve(part);
    if (!resolved.schema || resolved.schema == &defined)
      return;
    std::optional<Binding> types = bind(part, *resolved.schema, inner);
    runs = runs && (part.is("Constant") || (types && canRun(part, resolved, *types, inner)));
  });
  return runs;
}

bool Kernels::canRunDefinition(const Node &node, const Resolution &resolution, FactOf factOf) const {
  if (!bridge::hasBodyFor(*resolution.schema, resolution.opset))
    return false;
  std::shared_ptr<Model> definition = opset::defineNode(node, *resolution.schema, resolution.opset, factOf);
  if (!definition)
    return true;
  // The runtime reads the definition at the model's opset.
  int64_t opset = node.op->inDefaultDomain ? resolution.opset : node.function().opset().value_or(resolution.opset);
  Rewriter(*definition).setOpset(definition->main(), "", opset);
  return canRunAll(*definition, *resolution.schema);
}

bool Kernels::canRun(const Node &node, const Resolution &resolution, const Binding &binding, FactOf factOf) const {
  const Schema &schema = *resolution.schema;
  // The runtime turns a Constant into an initializer.
  if (node.is("Constant"))
    return true;
  // This one's definition mixes float constants with the data, so it fails on float16 where casts would have worked.
  if (has(schema, binding))
    return !node.is("MeanVarianceNormalization") || !usesDefinition(resolution, binding);
  if (!schema.hasBody || !(schema.domain.empty() || schema.runtimeOnly))
    return false;
  // Up to opset 18 every definition runs on plain floats, which spares registering ONNX's schemas.
  auto isPlain = [](DataType type) { return !type.known() || type == DataType::tensor(ElemType::Float); };
  if (resolution.opset <= 18 && llvm::all_of(binding, isPlain))
    return true;
  std::string key = definitionKey(node, resolution, binding);
  if (auto known = definitionVerdicts_.find(key); known != definitionVerdicts_.end())
    return known->second;
  bool runs = canRunDefinition(node, resolution, factOf);
  definitionVerdicts_[key] = runs;
  return runs;
}

} // namespace onnxlint
