#include "targets/onnxruntime/kernels.h"
#include "core/analysis/shapes/conformance.h"
#include "core/ops/onnx_bridge.h"
#include "core/target/judges.h"
#include "passes/opset/definition.h"

namespace onnxlint::targets::onnxruntime {

namespace {

/// All that decides which operators and types a node's definition has: Gelu's has an Erf or a Tanh, by an attribute.
std::string definitionKey(const Node &node, const Form &form) {
  std::string key = str("{0} {1} {2} ", *node.op, form.opset, listed(form.types));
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

const std::vector<Release::Kernel> &Kernels::of(const Schema &schema) const {
  auto [entry, isNew] = kernels_.try_emplace(&schema);
  if (isNew)
    entry->second = release_.kernels(schema);
  return entry->second;
}

bool Kernels::hasExactly(const Schema &schema, const TypeBinding &binding) const {
  return llvm::any_of(of(schema), [&](const Release::Kernel &kernel) {
    return llvm::all_of(kernel, [&](const auto &entry) {
      return !binding[entry.first].known() || entry.second.contains(binding[entry.first]);
    });
  });
}

bool Kernels::has(const Schema &schema, TypeBinding binding) const {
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
  // It inserts casts only where an operand is float16.
  if (llvm::none_of(schema.inputs, [&](const Schema::Parameter &input) {
        return binding[input.constraint].elem == ElemType::Float16;
      }))
    return false;
  std::replace(binding.begin(), binding.end(), DataType::tensor(ElemType::Float16), DataType::tensor(ElemType::Float));
  return hasExactly(schema, binding);
}

bool Kernels::usesDefinition(const Form &form) const {
  const Schema &schema = *form.schema;
  return schema.hasBody && !hasExactly(schema, form.types) && bridge::hasBodyFor(schema, form.opset);
}

bool Kernels::canRunDefinition(const Node &node, const Form &form, FactOf factOf) const {
  if (!bridge::hasBodyFor(*form.schema, form.opset))
    return false;
  std::shared_ptr<Model> definition = opset::defineNode(node, *form.schema, form.opset, factOf);
  if (!definition)
    return true;
  // The runtime reads the definition at the model's opset.
  int64_t opset = node.op->inDefaultDomain ? form.opset : node.function().opset().value_or(form.opset);
  Rewriter(*definition).setOpset(definition->main(), "", opset);
  return allowsDefinition(*this, *definition, *form.schema, settings_);
}

bool Kernels::canRun(const Node &node, const Form &form, FactOf factOf) const {
  const Schema &schema = *form.schema;
  // The runtime turns a Constant into an initializer.
  if (node.is("Constant"))
    return true;
  // This one's definition mixes float constants with the data, so it fails on float16 where casts would have worked.
  if (has(schema, form.types))
    return !node.is("MeanVarianceNormalization") || !usesDefinition(form);
  // The runtime has definitions of a few of its own operators, which its schemas do not show.
  if (!schema.isStandard() && release_.outcomeOf("runs-by-definition", node.op) == Release::Outcome::Runs &&
      llvm::is_contained(form.types, DataType::tensor(ElemType::Double)))
    return true;
  if (!schema.hasBody || !(schema.domain.empty() || !schema.isStandard()))
    return false;
  // Up to opset 18 every definition runs on plain floats, which spares registering ONNX's schemas.
  auto isPlain = [](DataType type) { return !type.known() || type == DataType::tensor(ElemType::Float); };
  if (form.opset <= 18 && llvm::all_of(form.types, isPlain))
    return true;
  std::string key = definitionKey(node, form);
  if (auto known = definitionVerdicts_.find(key); known != definitionVerdicts_.end())
    return known->second;
  bool runs = canRunDefinition(node, form, factOf);
  definitionVerdicts_[key] = runs;
  return runs;
}

Legality Kernels::describeMissing(const Form &form) const {
  const Schema &schema = *form.schema;
  std::string op = str("{0}{1}{2}", schema.domain, schema.domain.empty() ? "" : ".", schema.name), label;
  SmallVector<DataType> types;
  for (auto [constraint, type] : llvm::enumerate(form.types)) {
    if (type.known() && !llvm::is_contained(types, type))
      types.push_back(type);
    TypeSet taken;
    for (const Release::Kernel &kernel : of(schema))
      for (const auto &[index, members] : kernel)
        if (index == constraint)
          taken |= members;
    if (type.known() && !taken.contains(type) && !taken.members().empty())
      label = str("it has kernels for {0}", taken);
  }
  if (of(schema).empty() && (!schema.hasBody || types.empty()))
    return Legality::illegal(str("{0} has no CPU kernel for {1} at opset {2}", release_.title(), op, form.opset));
  return Legality::illegal(str("{0} has no CPU kernel for {1} on {2}", release_.title(), op, joined(types, " with ")),
                           label);
}

Legality Kernels::ofForm(const Form &form) const {
  if (has(*form.schema, form.types))
    return {};
  // An operator without kernels runs by its definition, which takes float, but only a node says what that is.
  auto isOtherFloat = [](DataType type) { return isFloat(type.elem) && type.elem != ElemType::Float; };
  if (form.schema->hasBody && of(*form.schema).empty() && llvm::none_of(form.types, isOtherFloat) &&
      llvm::is_contained(form.types, DataType::tensor(ElemType::Float)))
    return {Legality::Kind::Unknown};
  return describeMissing(form);
}

Legality Kernels::ofNode(const Node &node, const Form &form, FactOf factOf) const {
  // The node was read with the first target's schema, and the runtime changes its own between releases.
  if (const Schema &schema = *form.schema; !schema.isStandard() && settings_.targets.stated.size() > 1)
    if (const Schema *own = release_.ownSchema(schema.domain, schema.name, form.opset);
        own && fitsForm(node, schema) && !fitsForm(node, *own))
      return Legality::illegal(str("{0} has other operands or attributes in {1}", *node.op, release_.title()));
  return canRun(node, form, factOf) ? Legality{} : describeMissing(form);
}

} // namespace onnxlint::targets::onnxruntime
