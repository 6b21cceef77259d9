#pragma once

// The SSA IR. It holds whatever a file holds, valid or not. Everything in it is reached through const pointers;
// only the reader and the Rewriter change it.
//
// A null StringRef is a field that the file lacks, as opposed to an empty one. A member named `rest` holds the
// encoded fields that the IR does not model, which the writer puts back.

#include "core/ir/attribute.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/simple_ilist.h>

#include <deque>
#include <memory>

namespace onnxlint {

struct Function;
struct Node;
struct OperatorInfo;
struct Value;

constexpr StringRef kMlDomain = "ai.onnx.ml";
constexpr StringRef kMicrosoftDomain = "com.microsoft";

/// The default domain has two spellings.
inline StringRef canonicalDomain(StringRef domain) { return domain.empty() || domain == "ai.onnx" ? "" : domain; }
inline StringRef domainLabel(StringRef domain) { return domain.empty() ? "ai.onnx" : domain; }

/// Walks a singly linked list whose links are the member `next`.
template <class Item>
class LinkIterator : public llvm::iterator_facade_base<LinkIterator<Item>, std::forward_iterator_tag, const Item> {
public:
  explicit LinkIterator(const Item *item = nullptr) : item_(item) {}
  const Item &operator*() const { return *item_; }
  bool operator==(const LinkIterator &other) const { return item_ == other.item_; }
  LinkIterator &operator++() {
    item_ = item_->next;
    return *this;
  }

private:
  const Item *item_;
};

/// An operand slot, linked into its value's use list. Reading an outer value from a subgraph is a Use like any other.
struct Use {
  /// Null for an omitted optional operand.
  const Value *value = nullptr;
  const Node *user = nullptr;
  const Use *next = nullptr;
  const Use **previous = nullptr;

  size_t index() const;
};

/// An entry in a graph's inputs, outputs or value_info.
struct Declaration {
  enum class Role : uint8_t { Input, Output, Annotation };

  Role role = Role::Annotation;
  const Value *value = nullptr;
  const Type *type = nullptr;
  const Graph *graph = nullptr;
  /// The value's next declaration.
  const Declaration *next = nullptr;
  StringRef rest;

  DataType dataType() const { return type ? type->dataType() : DataType{}; }
  std::optional<ArrayRef<Axis>> shape() const { return type ? type->innermost().shape : std::nullopt; }
};

/// One definition. A name defined twice is two values; a name defined nowhere is a placeholder.
struct Value {
  enum class Kind : uint8_t { Undefined, Input, Initializer, Result };

  StringRef name;
  /// Dense within its function.
  uint32_t id = 0;
  Kind kind = Kind::Undefined;
  const Graph *graph = nullptr;
  const Node *producer = nullptr;
  /// An input may have one too, as its default.
  const Tensor *initializer = nullptr;
  const Use *firstUse = nullptr;
  const Declaration *firstDeclaration = nullptr;

  /// In no particular order.
  auto uses() const { return llvm::make_range(LinkIterator(firstUse), LinkIterator<Use>()); }
  auto declarations() const { return llvm::make_range(LinkIterator(firstDeclaration), LinkIterator<Declaration>()); }
  const Declaration *declaration(Declaration::Role role) const;
  bool isOutput() const { return declaration(Declaration::Role::Output) != nullptr; }
  bool isUsed() const { return firstUse || isOutput(); }
  /// The node that reads it, if it has just one use and is no output.
  const Node *soleUser() const { return firstUse && !firstUse->next && !isOutput() ? firstUse->user : nullptr; }
  /// Whether callers know it by name.
  bool isInterface() const;
};

/// An operator's name as a node spells it, interned in the model.
struct Operator {
  StringRef domain, name, overload;
  /// Dense within the model.
  uint32_t id = 0;
  bool inDefaultDomain = true;
  /// Filled in by `infoOf`.
  mutable const OperatorInfo *info = nullptr;
};
raw_ostream &operator<<(raw_ostream &out, const Operator &op);

struct Node : llvm::ilist_node<Node>, AttributeReader<Node> {
  Node() = default;

  const Operator *op = nullptr;
  StringRef name;
  ArrayRef<Use> operands;
  /// Null for an omitted optional result.
  ArrayRef<const Value *> results;
  ArrayRef<Attribute> attributes;
  /// Null once the node is erased.
  const Graph *graph = nullptr;
  StringRef rest;
  /// Dense within its function.
  uint32_t id = 0;
  bool hasSubgraphs = false;

  /// Whether it is this operator of the default domain.
  bool is(StringRef opName) const { return op->inDefaultDomain && op->name == opName; }
  const Value *operand(size_t index) const { return index < operands.size() ? operands[index].value : nullptr; }
  const Value *result(size_t index = 0) const { return index < results.size() ? results[index] : nullptr; }
  SmallVector<const Value *> operandValues() const;
  const Attribute *attribute(StringRef attributeName) const { return findAttribute(attributes, attributeName); }
  SmallVector<const Graph *, 2> subgraphs() const;
  const Function &function() const;
};

struct Graph {
  StringRef name;
  /// In the file's order, which need not be topological.
  llvm::simple_ilist<Node> nodes;
  std::vector<const Declaration *> inputs, outputs, annotations;
  std::vector<const Value *> initializers;
  /// The node whose attribute this is; null for the body of a function.
  const Node *owner = nullptr;
  const Function *function = nullptr;
  StringRef rest;
  /// Quantisation annotations, in `rest`, refer to values by name.
  bool hasOpaqueReferences = false;
  /// False only if no node has a subgraph, which spares walks a pass over the nodes.
  bool holdsSubgraphs = false;

  const Graph *parent() const { return owner ? owner->graph : nullptr; }
  bool isMain() const;
  /// The node of this graph that is `node` or holds it in a subgraph.
  const Node *ancestorOf(const Node &node) const;
};

struct OpsetImport {
  StringRef domain;
  std::optional<int64_t> version;
  StringRef rest;
};

/// A local function, or the model's main graph with the model's imports.
struct Function {
  StringRef domain, name, overload;
  bool isMain = false;
  const Graph *body = nullptr;
  std::vector<OpsetImport> imports;
  /// The imports by canonical domain. The last import of a domain wins, as in ONNX Runtime.
  llvm::SmallDenseMap<StringRef, int64_t> opsets;
  std::vector<StringRef> attributeNames;
  /// Read from `rest`, which keeps them.
  std::vector<Attribute> attributeDefaults;
  StringRef rest;
  /// Upper bounds on the ids.
  uint32_t valueCount = 0, nodeCount = 0;

  std::optional<int64_t> opset(StringRef importedDomain = "") const;
  /// What a reference in its body comes to in a call with these attributes; nothing if the call leaves it unset.
  std::optional<Attribute> resolve(const Attribute &reference, ArrayRef<Attribute> arguments) const;
};

struct Model {
  Model();
  Model(const Model &) = delete;
  Model &operator=(const Model &) = delete;

  /// As the user gave it. External data is found from here.
  std::string path;
  /// Null for a model read from memory.
  std::unique_ptr<InputFile> file;
  bool readFromText = false;
  bool hasGraph = false;
  std::optional<int64_t> irVersion;
  StringRef producerName, producerVersion;
  std::vector<KeyValue> metadata;
  bool hasTrainingInfo = false;
  StringRef rest;
  /// The main function first, then the local ones.
  std::vector<const Function *> functions;

  const Function &main() const { return *functions.front(); }
  const Graph &graph() const { return *main().body; }
  ArrayRef<const Function *> localFunctions() const { return ArrayRef(functions).drop_front(); }
  size_t nodeCount() const;

  // Storage.
  /// Analyses allocate here whatever a fix may go on to put into the model.
  mutable Arena arena;
  /// Apart from the rest, so that a walk over the nodes reads memory in order.
  Arena nodeArena, valueArena, useArena;
  std::deque<Graph> graphStorage;
  std::deque<Function> functionStorage;
  llvm::StringMap<SmallVector<const Operator *, 1>> operatorsByName;
  uint32_t operatorCount = 0;
  llvm::StringMap<std::unique_ptr<InputFile>> dataFiles;
  /// Memory that names and small tensors point into.
  std::vector<std::shared_ptr<const void>> retained;
};

inline size_t Use::index() const { return this - user->operands.data(); }
inline const Function &Node::function() const { return *graph->function; }
inline bool Graph::isMain() const { return !owner && function->isMain; }

/// Whether the file holds the value's elements.
inline bool isLiteral(const Value &value) {
  return value.initializer || (value.producer && value.producer->is("Constant"));
}

/// Visits a graph, then the graphs nested in it.
void forEachGraph(const Graph &graph, function_ref<void(const Graph &)> visit);
void forEachGraph(const Model &model, function_ref<void(const Graph &)> visit);
/// Visits each node, then the nodes of its subgraphs.
void forEachNode(const Graph &graph, function_ref<void(const Node &)> visit);
void forEachNode(const Model &model, function_ref<void(const Node &)> visit);
/// Visits the values that a graph itself defines, in order.
void forEachDefinition(const Graph &graph, function_ref<void(const Value &)> visit);
/// Visits what a node reads: its operands, and everything that its subgraphs read or return.
void forEachRead(const Node &node, function_ref<void(const Value &)> visit);

/// A tensor and what holds it: an initializer's value, or a node with the tensor in an attribute.
struct TensorSite {
  const Tensor *tensor;
  /// For a node, its first result, if any.
  const Value *value;
  const Node *node;

  StringRef name() const { return value ? value->name : tensor->name; }
};
void forEachTensor(const Model &model, function_ref<void(const TensorSite &)> visit);

} // namespace onnxlint
