#include "core/lint/gate.h"

namespace onnxlint {
namespace {

SmallVector<const void *, 2> placesOf(const Anchor &anchor) {
  if (!anchor.node)
    return {anchor.value};
  SmallVector<const void *, 2> places{anchor.node};
  llvm::copy_if(anchor.node->results, std::back_inserter(places), [](const Value *result) { return result; });
  return places;
}

/// The nodes and values that depend on some others, through subgraphs and calls too.
class Downstream {
public:
  explicit Downstream(AnalysisManager &analyses) : operators_(analyses.get<OperatorAnalysis>()) {
    if (!analyses.model().localFunctions().empty())
      forEachNode(analyses.model(),
                  [&](const Node &node) { calls_[operators_.resolve(node).callee].push_back(&node); });
  }

  void add(const Node &node) {
    if (!node.graph || !nodes_.insert(&node).second)
      return;
    llvm::for_each(node.results, [&](const Value *result) { add(result); });
    SmallVector<const Graph *, 2> inner = node.subgraphs();
    if (const Function *callee = operators_.resolve(node).callee)
      inner.push_back(callee->body);
    for (const Graph *graph : inner)
      llvm::for_each(graph->inputs, [&](const Declaration *input) { add(input->value); });
  }
  void add(const Value *value) {
    if (value)
      values_.insert(value);
  }

  void spread() {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (size_t next = 0; next < values_.size(); ++next) {
      for (const Use &use : values_[next]->uses())
        add(*use.user);
      for (const Declaration &entry : values_[next]->declarations()) {
        if (entry.role != Declaration::Role::Output)
          continue;
        if (entry.graph->owner)
          add(*entry.graph->owner);
        else
          llvm::for_each(calls_.lookup(entry.graph->function), [&](const Node *call) { add(*call); });
      }
    }
  }

  bool contains(const Anchor &anchor) const {
    auto has = [&](const Value *value) { return values_.contains(value); };
    return anchor.node ? nodes_.contains(anchor.node) || llvm::any_of(anchor.node->results, has) : has(anchor.value);
  }

private:
  const OperatorAnalysis &operators_;
  DenseMap<const Function *, std::vector<const Node *>> calls_;
  DenseSet<const Node *> nodes_;
  llvm::SetVector<const Value *> values_;
};

} // namespace

Gate::Gate(AnalysisManager &analyses, ArrayRef<Linter::Fatal> fatal) {
  if (fatal.empty())
    return;
  for (const Linter::Fatal &entry : fatal) {
    for (const void *place : placesOf(entry.anchor))
      known_.insert({entry.rule, place});
    // A damaged constant, an input with no type, a name that means two things.
    if (entry.anchor.value && !entry.anchor.operand)
      uncheckedValues_.insert(entry.anchor.value);
  }
  for (const Instance &instance : analyses.get<ShapeAnalysis>().instances())
    for (const Fault &fault : instance.faults)
      uncheckedNodes_.insert(fault.node);
  const auto &operators = analyses.get<OperatorAnalysis>();
  auto isUndefined = [](const Use &use) { return use.value && use.value->kind == Value::Kind::Undefined; };
  forEachNode(analyses.model(), [&](const Node &node) {
    if (operators.resolve(node).status > Resolution::Status::Custom || llvm::any_of(node.operands, isUndefined))
      uncheckedNodes_.insert(&node);
  });
  for (const Node *node : uncheckedNodes_)
    uncheckedValues_.insert(node->results.begin(), node->results.end());
}

Error Gate::check(AnalysisManager &analyses, ArrayRef<Linter::Fatal> fatal) const {
  if (fatal.empty())
    return Error::success();
  Downstream unchecked(analyses);
  llvm::for_each(uncheckedNodes_, [&](const Node *node) { unchecked.add(*node); });
  llvm::for_each(uncheckedValues_, [&](const Value *value) { unchecked.add(value); });
  unchecked.spread();
  for (const Linter::Fatal &entry : fatal) {
    auto isKnown = [&](const void *place) { return known_.contains({entry.rule, place}); };
    if (llvm::none_of(placesOf(entry.anchor), isKnown) && !unchecked.contains(entry.anchor))
      return failure(str("the change would bring in a fault ({0}: {1})", entry.rule->name, entry.message));
  }
  return Error::success();
}

} // namespace onnxlint
