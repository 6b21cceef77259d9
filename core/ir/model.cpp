#include "core/ir/model.h"

#include "core/ir/editing.h"

namespace onnxlint {

raw_ostream &operator<<(raw_ostream &out, const Operator &op) {
  if (!op.inDefaultDomain)
    out << op.domain << '.';
  out << op.name;
  return op.overload.empty() ? out : out << ':' << op.overload;
}

const Declaration *Value::declaration(Declaration::Role role) const {
  for (const Declaration &candidate : declarations())
    if (candidate.role == role)
      return &candidate;
  return nullptr;
}

bool Value::isInterface() const {
  return llvm::any_of(declarations(), [](const Declaration &entry) {
    return entry.role != Declaration::Role::Annotation && entry.graph->isMain();
  });
}

SmallVector<const Value *> Node::operandValues() const {
  return llvm::to_vector(llvm::map_range(operands, [](const Use &use) { return use.value; }));
}

std::optional<Attribute> Function::resolve(const Attribute &reference, ArrayRef<Attribute> arguments) const {
  const Attribute *source = findAttribute(arguments, reference.reference);
  source = source ? source : findAttribute(attributeDefaults, reference.reference);
  if (!source)
    return std::nullopt;
  Attribute resolved = *source;
  resolved.name = reference.name;
  return resolved;
}

SmallVector<const Graph *, 2> Node::subgraphs() const {
  SmallVector<const Graph *, 2> graphs;
  for (const Attribute &entry : attributes)
    llvm::append_range(graphs, entry.graphs());
  return graphs;
}

const Node *Graph::ancestorOf(const Node &node) const {
  const Node *ancestor = &node;
  while (ancestor && ancestor->graph != this)
    ancestor = ancestor->graph ? ancestor->graph->owner : nullptr;
  return ancestor;
}

std::optional<int64_t> Function::opset(StringRef importedDomain) const {
  auto found = opsets.find(canonicalDomain(importedDomain));
  return found == opsets.end() ? std::nullopt : std::optional(found->second);
}

Model::Model() { editing::addFunction(*this).isMain = true; }

size_t Model::nodeCount() const {
  size_t count = 0;
  for (const Function *function : functions)
    count += function->nodeCount;
  return count;
}

void forEachGraph(const Graph &graph, function_ref<void(const Graph &)> visit) {
  visit(graph);
  if (!graph.holdsSubgraphs)
    return;
  for (const Node &node : graph.nodes)
    if (node.hasSubgraphs)
      for (const Graph *subgraph : node.subgraphs())
        forEachGraph(*subgraph, visit);
}

void forEachGraph(const Model &model, function_ref<void(const Graph &)> visit) {
  for (const Function *function : model.functions)
    forEachGraph(*function->body, visit);
}

void forEachNode(const Graph &graph, function_ref<void(const Node &)> visit) {
  for (const Node &node : graph.nodes) {
    visit(node);
    if (node.hasSubgraphs)
      for (const Graph *subgraph : node.subgraphs())
        forEachNode(*subgraph, visit);
  }
}

void forEachNode(const Model &model, function_ref<void(const Node &)> visit) {
  for (const Function *function : model.functions)
    forEachNode(*function->body, visit);
}

void forEachDefinition(const Graph &graph, function_ref<void(const Value &)> visit) {
  for (const Declaration *input : graph.inputs)
    visit(*input->value);
  for (const Value *value : graph.initializers)
    if (value->kind == Value::Kind::Initializer)
      visit(*value);
  for (const Node &node : graph.nodes)
    for (const Value *result : node.results)
      if (result)
        visit(*result);
}

void forEachRead(const Node &node, function_ref<void(const Value &)> visit) {
  for (const Use &use : node.operands)
    if (use.value)
      visit(*use.value);
  if (!node.hasSubgraphs)
    return;
  for (const Graph *subgraph : node.subgraphs()) {
    for (const Node &inner : subgraph->nodes)
      forEachRead(inner, visit);
    for (const Declaration *output : subgraph->outputs)
      visit(*output->value);
  }
}

void forEachTensor(const Model &model, function_ref<void(const TensorSite &)> visit) {
  auto visitParts = [&](const Tensor *tensor, const Value *value, const Node *node) {
    visit({tensor, value, node});
    if (tensor->sparse && tensor->sparse->indices)
      visit({tensor->sparse->indices, value, node});
  };
  forEachGraph(model, [&](const Graph &graph) {
    for (const Value *value : graph.initializers)
      visitParts(value->initializer, value, nullptr);
    for (const Node &node : graph.nodes)
      for (const Attribute &attribute : node.attributes)
        for (const Tensor *tensor : attribute.tensors())
          visitParts(tensor, node.result(), &node);
  });
}

} // namespace onnxlint
