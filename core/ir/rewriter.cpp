#include "core/ir/rewriter.h"

#include "core/ir/editing.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>

namespace onnxlint {
namespace {

using editing::edit;
using Role = Declaration::Role;
constexpr StringRef kSuffixMark = "__";

/// Splits `name__12` into its base and number.
std::pair<StringRef, uint64_t> splitSuffix(StringRef name) {
  size_t digits = 0;
  while (digits < name.size() && llvm::isDigit(name[name.size() - digits - 1]))
    ++digits;
  StringRef base = name.drop_back(digits);
  uint64_t suffix = 0;
  if (base.consume_back(kSuffixMark) && !name.take_back(digits).getAsInteger(10, suffix) && suffix < INT64_MAX)
    return {base, suffix};
  return {name, 0};
}

/// Visits every node, and every value at least once.
void forEachNamed(const Model &model, function_ref<void(const Node &)> seeNode, function_ref<void(const Value &)> see) {
  auto seeValue = [&](const Value *value) {
    if (value)
      see(*value);
  };
  forEachGraph(model, [&](const Graph &graph) {
    for (const Declaration *entry :
         llvm::concat<const Declaration *const>(graph.inputs, graph.outputs, graph.annotations))
      seeValue(entry->value);
    llvm::for_each(graph.initializers, seeValue);
    for (const Node &node : graph.nodes) {
      seeNode(node);
      llvm::for_each(node.results, seeValue);
      for (const Use &use : node.operands)
        if (use.value && use.value->kind == Value::Kind::Undefined)
          seeValue(use.value);
    }
  });
}

/// Numbering past every suffix in use makes names unique with no table of names.
uint64_t highestSuffix(const Model &model) {
  uint64_t highest = 0;
  auto see = [&](const auto &named) { highest = std::max(highest, splitSuffix(named.name).second); };
  forEachNamed(model, see, see);
  return highest;
}

} // namespace

void Rewriter::commit() {
  for (const Value *value : std::exchange(orphans_, {}))
    if (value->kind == Value::Kind::Undefined && !value->isUsed())
      dropAnnotations(*value);
  for (const Graph *graph : std::exchange(graphsToCompact_, {})) {
    for (Role role : {Role::Input, Role::Output, Role::Annotation})
      llvm::erase_if(editing::declarations(*graph, role), [](const Declaration *entry) { return !entry->value; });
    llvm::erase_if(edit(*graph).initializers, [](const Value *value) { return !value->initializer; });
  }
  if (!removedFunctions_.empty())
    llvm::erase_if(model_.functions, [&](const Function *function) { return removedFunctions_.contains(function); });
  removedFunctions_.clear();
}

StringRef Rewriter::freshName(StringRef base) {
  if (nextSuffix_ == 0)
    nextSuffix_ = highestSuffix(model_) + 1;
  llvm::SmallString<128> name;
  llvm::raw_svector_ostream(name) << splitSuffix(base).first << kSuffixMark << nextSuffix_++;
  return arena().save(name);
}

void Rewriter::index(const Value &value) {
  if (valuesByName_)
    (*valuesByName_)[value.name].insert(&value);
}

SmallVector<const Value *, 2> Rewriter::valuesNamed(const Function &function, StringRef name) {
  if (!valuesByName_) {
    valuesByName_.emplace();
    forEachNamed(model_, [](const Node &) {}, [&](const Value &value) { index(value); });
  }
  SmallVector<const Value *, 2> found;
  llvm::copy_if(valuesByName_->lookup(name), std::back_inserter(found),
                [&](const Value *value) { return value->name == name && value->graph->function == &function; });
  return found;
}

void Rewriter::rename(const Value &value, StringRef name) {
  touch(value).name = arena().save(name);
  index(value);
}

void Rewriter::rename(const Node &node, StringRef name) { touch(node).name = arena().save(name); }
void Rewriter::rename(const Graph &graph, StringRef name) { touch(graph).name = arena().save(name); }

Attribute Rewriter::stringAttribute(StringRef name, StringRef value) {
  return attribute(name, AttrKind::String, ArrayRef<StringRef>(arena().save(value)));
}

const Node &Rewriter::insert(const Graph &graph, const Node *before, const Operator &op,
                             ArrayRef<const Value *> operands) {
  if (before && &graphOf(*before) != &graph)
    throw Stale();
  Node &node = editing::newNode(model_, graph);
  node.op = &op;
  edit(graph).nodes.insert(before ? edit(*before).getIterator() : edit(graph).nodes.end(), node);
  setOperands(node, operands);
  return node;
}

void Rewriter::erase(const Node &node) {
  for (const Graph *subgraph : node.subgraphs()) {
    for (const Node &inner : llvm::make_early_inc_range(subgraph->nodes))
      erase(inner);
    for (const Declaration *entry : llvm::concat<const Declaration *const>(subgraph->outputs, subgraph->annotations))
      remove(*entry);
  }
  setOperands(node, {});
  setResults(node, {});
  edit(*node.graph).nodes.remove(edit(node));
  edit(node).graph = nullptr;
}

void Rewriter::reorder(const Graph &graph, ArrayRef<const Node *> order) {
  touch(graph).nodes.clear();
  for (const Node *node : order)
    edit(graph).nodes.push_back(edit(*node));
}

const Operator &Rewriter::op(StringRef name, StringRef domain, StringRef overload) {
  auto kept = [&](StringRef text) { return text.empty() ? StringRef() : arena().save(text); };
  return *editing::internOperator(model_, kept(domain), kept(name), kept(overload));
}

void Rewriter::setOperator(const Node &node, const Operator &op) { touch(node).op = &op; }

void Rewriter::setOperand(const Node &node, size_t index, const Value *value) {
  if (index < node.operands.size())
    return editing::bind(touch(node).operands[index], value);
  SmallVector<const Value *> values = node.operandValues();
  values.resize(index);
  values.push_back(value);
  setOperands(node, values);
}

void Rewriter::setOperands(const Node &node, ArrayRef<const Value *> values) {
  for (const Use &use : node.operands)
    editing::bind(use, nullptr);
  MutableArrayRef<Use> operands = arena().array<Use>(values.size());
  for (auto [use, value] : llvm::zip_equal(operands, values)) {
    use.user = &node;
    editing::bind(use, value);
  }
  touch(node).operands = operands;
}

void Rewriter::setResults(const Node &node, ArrayRef<const Value *> values) {
  for (const Value *old : node.results)
    if (old) {
      edit(*old).kind = Value::Kind::Undefined;
      edit(*old).producer = nullptr;
      orphans_.push_back(old);
    }
  touch(node).results = arena().copy(values);
  for (const Value *value : values)
    if (value) {
      assert(value->kind == Value::Kind::Undefined);
      edit(*value).kind = Value::Kind::Result;
      edit(*value).producer = &node;
      edit(*value).graph = node.graph;
    }
}

void Rewriter::setAttribute(const Node &node, const Attribute &attribute) {
  SmallVector<Attribute, 4> attributes(node.attributes);
  auto *old = llvm::find_if(attributes, [&](const Attribute &entry) { return entry.name == attribute.name; });
  if (old == attributes.end())
    attributes.push_back(attribute);
  else
    *old = attribute;
  setAttributes(node, attributes);
}

void Rewriter::setAttributes(const Node &node, ArrayRef<Attribute> attributes) {
  editing::attach(touch(node), arena().copy(attributes));
}

void Rewriter::removeAttribute(const Node &node, StringRef name) {
  SmallVector<Attribute, 4> attributes(node.attributes);
  llvm::erase_if(attributes, [&](const Attribute &entry) { return entry.name == name; });
  if (attributes.size() != node.attributes.size())
    setAttributes(node, attributes);
}

void Rewriter::copyUnmodelledFields(const Node &from, const Node &to) { touch(to).rest = from.rest; }

const Graph &Rewriter::addSubgraph(const Function &function) { return editing::addGraph(model_, function, nullptr); }

const Value &Rewriter::addValue(const Graph &graph, StringRef name) {
  const Value &value = editing::newValue(model_, graph, Value::Kind::Undefined, name);
  index(value);
  return value;
}

const Value &Rewriter::detachResult(const Node &node, size_t index) {
  const Graph &graph = graphOf(node);
  SmallVector<const Value *> results(node.results);
  results[index] = &addValue(graph, freshName(results[index]->name));
  setResults(node, results);
  return *results[index];
}

void Rewriter::defineBy(const Value &undefined, const Value &result) {
  if (!result.producer)
    throw Stale();
  const Node &producer = *result.producer;
  SmallVector<const Value *> results(producer.results);
  *llvm::find(results, &result) = &undefined;
  setResults(producer, results);
  replaceUses(result, undefined);
}

void Rewriter::replaceUses(const Value &from, const Value &to) {
  while (&from != &to && from.firstUse) {
    touch(*from.firstUse->user);
    editing::bind(*from.firstUse, &to);
  }
}

void Rewriter::undefine(const Value &value) {
  graphsToCompact_.insert(value.graph);
  touch(value).initializer = nullptr;
  if (const Declaration *input = value.declaration(Role::Input))
    remove(*input);
  edit(value).kind = Value::Kind::Undefined;
  orphans_.push_back(&value);
}

void Rewriter::dropAnnotations(const Value &value) {
  while (const Declaration *annotation = value.declaration(Role::Annotation))
    remove(*annotation);
}

const Declaration &Rewriter::declare(const Graph &graph, Role role, const Value &value, const Type *type,
                                     size_t position) {
  const Declaration &entry = touch(*arena().make(Declaration{.role = role, .type = type, .graph = &graph}));
  editing::bind(entry, &value);
  std::vector<const Declaration *> &list = editing::declarations(graph, role);
  list.insert(list.begin() + std::min(position, list.size()), &entry);
  if (role == Role::Input) {
    touch(value).kind = Value::Kind::Input;
    edit(value).graph = &graph;
  }
  return entry;
}

void Rewriter::redeclare(const Declaration &declaration, const Value &value) {
  if (declaration.role == Role::Input) {
    edit(*declaration.value).kind = declaration.value->initializer ? Value::Kind::Initializer : Value::Kind::Undefined;
    edit(value).kind = Value::Kind::Input;
    edit(value).graph = declaration.graph;
  }
  editing::bind(touch(declaration), &value);
}

void Rewriter::remove(const Declaration &declaration) {
  if (!declaration.value)
    return;
  if (declaration.role == Role::Input) {
    touch(*declaration.value).kind = declaration.value->initializer ? Value::Kind::Initializer : Value::Kind::Undefined;
    orphans_.push_back(declaration.value);
  }
  editing::bind(touch(declaration), nullptr);
  graphsToCompact_.insert(declaration.graph);
}

void Rewriter::setType(const Declaration &declaration, Type type) {
  type.encoded = {};
  touch(declaration).type = arena().make(type);
}

void Rewriter::setShape(const Declaration &declaration, std::optional<ArrayRef<Axis>> shape) {
  Type outermost = *declaration.type;
  Type *level = &outermost;
  for (; level != &level->innermost(); level = &edit(*level->inner)) {
    level->inner = arena().make(*level->inner);
    edit(*level->inner).encoded = {};
  }
  level->shape = shape;
  if (shape)
    level->shape = arena().copy(*shape);
  setType(declaration, outermost);
}

void Rewriter::setInitializer(const Value &value, const Tensor &tensor) {
  if (!value.initializer)
    edit(*value.graph).initializers.push_back(&value);
  if (value.kind == Value::Kind::Undefined)
    edit(value).kind = Value::Kind::Initializer;
  touch(value).initializer = &tensor;
}

void Rewriter::replaceTensor(const TensorSite &site, const Tensor &tensor) {
  // The site may be the indices of a sparse tensor.
  auto replaced = [&](const Tensor *holder) {
    if (holder == site.tensor)
      return &tensor;
    if (!holder->sparse || holder->sparse->indices != site.tensor)
      return holder;
    SparseLayout layout = *holder->sparse;
    layout.indices = &tensor;
    edit(*holder).sparse = arena().make(layout);
    return holder;
  };
  if (!site.node)
    return setInitializer(*site.value, *replaced(site.value->initializer));
  for (const Attribute &entry : touch(*site.node).attributes)
    for (const Tensor *const &slot : entry.tensors())
      edit(slot) = replaced(slot);
}

void Rewriter::setIrVersion(int64_t version) { touch(model_).irVersion = version; }

void Rewriter::setImports(const Function &function, std::vector<OpsetImport> imports) {
  touch(function).imports.clear();
  edit(function).opsets.clear();
  for (const OpsetImport &import : imports)
    editing::addImport(edit(function), import);
}

void Rewriter::setOpset(const Function &function, StringRef domain, int64_t version) {
  if (!function.opset(domain))
    return editing::addImport(touch(function), {arena().save(domain), version});
  std::vector<OpsetImport> imports = function.imports;
  for (OpsetImport &import : imports)
    if (canonicalDomain(import.domain) == canonicalDomain(domain))
      import.version = version;
  setImports(function, std::move(imports));
}

void Rewriter::removeFunction(const Function &function) { removedFunctions_.insert(&touch(function)); }

void Rewriter::setMetadata(ArrayRef<KeyValue> entries) { touch(model_).metadata = entries; }

} // namespace onnxlint
