#pragma once

#include "core/ir/model.h"

#include <llvm/ADT/SetVector.h>

namespace onnxlint {

/// The only way to edit a model. It keeps use lists right and remembers what it touched, so that a fix planned
/// against the old model can be dropped. Removed declarations and initializers leave their lists on commit.
class Rewriter {
public:
  /// Thrown when an edit reaches for a node that has been erased. The model must then be dropped.
  struct Stale {};

  explicit Rewriter(Model &model) : model_(model) {}
  Rewriter(const Rewriter &) = delete;
  Rewriter &operator=(const Rewriter &) = delete;
  ~Rewriter() { commit(); }

  void commit();
  const Model &model() const { return model_; }
  Arena &arena() { return model_.arena; }
  bool changed() const { return edits_ > 0; }
  /// Grows with every change.
  uint64_t editCount() const { return edits_; }
  /// Takes a Node, Value or Declaration.
  bool touched(const void *object) const { return touched_.contains(object); }
  struct Journal {
    llvm::SetVector<const Node *> nodes;
    llvm::SetVector<const Declaration *> declarations;
    bool touchedVersions = false;
  };
  /// Records what is touched from now on; null stops that.
  void recordIn(Journal *journal) { journal_ = journal; }
  /// Keeps memory that the model now points into.
  void retain(std::shared_ptr<const void> memory) {
    if (model_.retained.empty() || model_.retained.back() != memory)
      model_.retained.push_back(std::move(memory));
  }

  /// Tells later edits the type of a value that this rewriter made, of which no analysis knows.
  void noteType(const Value &value, ElemType elem) { notedTypes_[&value] = elem; }
  ElemType notedType(const Value *value) const { return notedTypes_.lookup(value); }

  /// The values of a function and its subgraphs that have this name, undefined ones included.
  SmallVector<const Value *, 2> valuesNamed(const Function &function, StringRef name);
  /// A name that nothing in the model has.
  StringRef freshName(StringRef base);
  void rename(const Value &value, StringRef name);
  void rename(const Node &node, StringRef name);
  void rename(const Graph &graph, StringRef name);

  Attribute intAttribute(StringRef name, int64_t value) { return attribute(name, AttrKind::Int, ArrayRef(value)); }
  Attribute intsAttribute(StringRef name, ArrayRef<int64_t> values) { return attribute(name, AttrKind::Ints, values); }
  Attribute floatAttribute(StringRef name, float value) { return attribute(name, AttrKind::Float, ArrayRef(value)); }
  Attribute stringAttribute(StringRef name, StringRef value);
  Attribute tensorAttribute(StringRef name, const Tensor *value) {
    return attribute(name, AttrKind::Tensor, ArrayRef(value));
  }
  template <class Item> Attribute attribute(StringRef name, AttrKind kind, ArrayRef<Item> items) {
    return Attribute::of<Item>(arena().save(name), kind, arena().copy(items));
  }

  /// Adds a node without results before `before`, or at the end of the graph.
  const Node &insert(const Graph &graph, const Node *before, const Operator &op, ArrayRef<const Value *> operands);
  /// Results that are still used become undefined, until something defines them again.
  void erase(const Node &node);
  void reorder(const Graph &graph, ArrayRef<const Node *> order);
  const Operator &op(StringRef name, StringRef domain = {}, StringRef overload = {});
  void setOperator(const Node &node, const Operator &op);
  /// Omitted operands fill any gap.
  void setOperand(const Node &node, size_t index, const Value *value);
  void setOperands(const Node &node, ArrayRef<const Value *> values);
  /// Each value must be undefined, or a result of this node already.
  void setResults(const Node &node, ArrayRef<const Value *> values);
  /// Replaces any attribute of the same name.
  void setAttribute(const Node &node, const Attribute &attribute);
  void setAttributes(const Node &node, ArrayRef<Attribute> attributes);
  void removeAttribute(const Node &node, StringRef name);
  /// Copies the doc string and metadata.
  void copyUnmodelledFields(const Node &from, const Node &to);
  /// An empty graph, to be put in an attribute.
  const Graph &addSubgraph(const Function &function);

  /// A value that nothing defines yet.
  const Value &addValue(const Graph &graph, StringRef name);
  /// Gives the node a new result in that place and returns it. The old one keeps its name and uses, undefined.
  const Value &detachResult(const Node &node, size_t index);
  /// Makes the producer of `result` define `undefined` in its stead.
  void defineBy(const Value &undefined, const Value &result);
  /// Redirects node operands. Outputs keep their value, since its name is what callers ask for.
  void replaceUses(const Value &from, const Value &to);
  /// Takes away a value's definition as an input or initializer, leaving it undefined.
  void undefine(const Value &value);

  /// At the end of its list, unless a position is given.
  const Declaration &declare(const Graph &graph, Declaration::Role role, const Value &value, const Type *type,
                             size_t position = SIZE_MAX);
  void redeclare(const Declaration &declaration, const Value &value);
  /// An input that has an initializer becomes that constant.
  void remove(const Declaration &declaration);
  /// Removes what value_info says of it.
  void dropAnnotations(const Value &value);
  void setType(const Declaration &declaration, Type type);
  /// Replaces the innermost tensor type's shape.
  void setShape(const Declaration &declaration, std::optional<ArrayRef<Axis>> shape);

  /// Also defines the value, if it is undefined.
  void setInitializer(const Value &value, const Tensor &tensor);
  void replaceTensor(const TensorSite &site, const Tensor &tensor);

  void setIrVersion(int64_t version);
  void setImports(const Function &function, std::vector<OpsetImport> imports);
  void setOpset(const Function &function, StringRef domain, int64_t version);
  void removeFunction(const Function &function);
  void setMetadata(ArrayRef<KeyValue> entries);

  /// Throws Stale for an erased node.
  static const Graph &graphOf(const Node &node) {
    if (!node.graph)
      throw Stale();
    return *node.graph;
  }

private:
  template <class T> T &touch(const T &object) {
    if constexpr (std::is_same_v<T, Node>)
      graphOf(object);
    ++edits_;
    touched_.insert(&object);
    if (journal_)
      record(object);
    return const_cast<T &>(object);
  }
  void record(const Node &node) { journal_->nodes.insert(&node); }
  void record(const Declaration &declaration) { journal_->declarations.insert(&declaration); }
  template <class T> void record(const T & /*object*/) {
    journal_->touchedVersions |= llvm::is_one_of<T, Model, Function>::value;
  }
  void index(const Value &value);

  Model &model_;
  uint64_t edits_ = 0;
  Journal *journal_ = nullptr;
  DenseSet<const void *> touched_;
  DenseSet<const Graph *> graphsToCompact_;
  DenseSet<const Function *> removedFunctions_;
  std::vector<const Value *> orphans_;
  uint64_t nextSuffix_ = 0;
  DenseMap<const Value *, ElemType> notedTypes_;
  /// Built on first use. A value stays listed under the names that it had.
  std::optional<DenseMap<StringRef, llvm::SmallSetVector<const Value *, 2>>> valuesByName_;
};

} // namespace onnxlint
