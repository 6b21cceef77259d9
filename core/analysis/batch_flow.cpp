#include "core/analysis/batch_flow.h"

#include "core/analysis/order.h"
#include "core/families/operator_info.h"

#include <set>

namespace onnxlint {
namespace {

ptrdiff_t countBatchAxes(ArrayRef<Dim> shape, const Atom &batch) {
  return llvm::count_if(shape, [&](Dim size) { return holdsBatch(size, batch); });
}

/// The axes of the first operand along which the node computes one element from several.
Shape combinedAxes(const Node &node, const Instance &facts) {
  ArrayRef<Dim> shape = facts[node.operand(0)].shape;
  auto at = [&](int64_t axis) {
    return fromFront(axis, shape.size()) < shape.size() ? shape[fromFront(axis, shape.size())] : Dim();
  };
  if (Dim length = choiceLength(node, facts); length.known())
    return {length};
  if (hasTrait(node, Trait::Reduces))
    return Shape(llvm::map_range(reducedAxes(node, facts).value_or(SmallVector<int64_t>()), at));
  if (node.is("MatMul") || node.is("Gemm"))
    return {at(node.intAttribute("transA", 0) ? 0 : -1)};
  if (hasTrait(node, Trait::Contracts | Trait::Pools) || node.is("InstanceNormalization"))
    return Shape(shape.drop_front(std::min<size_t>(shape.size(), 2)));
  if (std::optional<double> axis = hasTrait(node, Trait::Scans) ? facts[node.operand(1)].scalar() : std::nullopt)
    return {at(static_cast<int64_t>(*axis))};
  if (node.is("LSTM") || node.is("GRU") || node.is("RNN"))
    return {at(node.intAttribute("layout", 0))};
  if (node.is("LpNormalization") || node.is("TopK"))
    return {at(node.intAttribute("axis", -1))};
  if (node.is("LayerNormalization"))
    return Shape(shape.drop_front(std::min(shape.size(), fromFront(node.intAttribute("axis", -1), shape.size()))));
  return {};
}

/// The row that a Gather, Slice or Split takes out of the batch, as in `x[0]` and `x[:1]`.
std::optional<int64_t> singleRowRead(const Node &node, const Instance &facts, const Atom &batch) {
  const Fact &data = facts[node.operand(0)], &result = facts[node.result()];
  if ((!node.is("Gather") && !node.is("Slice")) || !llvm::is_contained(data.shape, sizeOf(batch)) || !result.ranked ||
      !llvm::all_of(result.shape, dependsOnInputsAlone) ||
      llvm::any_of(result.shape, [&](Dim size) { return llvm::is_contained(symbolsOf(size), &batch); }))
    return std::nullopt;
  std::optional<SmallVector<int64_t>> rows =
      node.operand(1) ? facts[node.operand(1)].ints() : SmallVector<int64_t>(node.intsAttribute("starts"));
  return rows && rows->size() == 1 ? std::optional(rows->front()) : std::nullopt;
}

/// For `softmax(x - x.max())` and `x[0] * 0`.
bool cancelsOut(const Node &node, const Instance &facts) {
  const Node *user = node.result() ? node.result()->soleUser() : nullptr;
  if (user && user->is("Mul"))
    return facts[user->operand(0)].scalar() == 0 || facts[user->operand(1)].scalar() == 0;
  const Node *next = user && user->result() ? user->result()->soleUser() : nullptr;
  return node.is("ReduceMax") && next && user->is("Sub") && (next->is("Exp") || hasTrait(*next, Trait::Chooses));
}

/// Walks the graph once for one batch. Each value carries whether it differs by row, and the first crossing behind it.
class CrossingFinder {
public:
  CrossingFinder(const Instance &facts, const Atom &batch) : facts_(facts), batch_(batch) {}

  std::optional<BatchFlow::Crossing> crossingAt(const Node &node) const {
    const Fact &data = facts_[node.operand(0)];
    // Lengths and masks are compared across a batch to choose a size, soundly.
    if (!isFloat(data.elem()) || hasTrait(node, Trait::IsPointwise | Trait::Reshapes) ||
        countBatchAxes(data.shape, batch_) == 0)
      return std::nullopt;
    // A matrix has no other axis to attend along, so its rows are a set.
    if ((data.rank() == 2 && countBatchAxes(data.shape, batch_) == 2) || cancelsOut(node, facts_))
      return std::nullopt;
    std::optional<int64_t> row = singleRowRead(node, facts_, batch_);
    if (!row && countBatchAxes(combinedAxes(node, facts_), batch_) == 0)
      return std::nullopt;
    return BatchFlow::Crossing{&node, &batch_, row, nullptr};
  }

  void find(const Graph &graph, const OrderAnalysis &order, std::vector<BatchFlow::Crossing> &found) {
    states_.resize(facts_.facts.size());
    for (const Declaration *input : graph.inputs)
      states_[input->value->id].variesByRow = countBatchAxes(facts_[input->value].shape, batch_) > 0;
    order.forEachNodeInOrder(graph, [&](const Node &node) { visit(node); });

    // A loss sums over the batch, and a pair of rows is taken apart; but a model that reads one row has lost the
    // others.
    bool readsOneRow = rowsRead_.size() == 1 && llvm::none_of(graph.outputs, [&](const Declaration *output) {
                         return states_[output->value->id].variesByRow;
                       });
    DenseSet<const Node *> reported;
    for (const Declaration *output : graph.outputs)
      if (const BatchFlow::Crossing *crossing = states_[output->value->id].crossing;
          crossing && (hasRowsOfSamples(*output->value) || (crossing->row && readsOneRow)) &&
          reported.insert(crossing->node).second)
        found.push_back({crossing->node, &batch_, crossing->row, output->value});
  }

private:
  struct State {
    bool variesByRow = false;
    const BatchFlow::Crossing *crossing = nullptr;
  };

  /// A matrix of scores between two batches is compared along one of them on purpose.
  bool hasRowsOfSamples(const Value &output) const {
    ArrayRef<Dim> shape = facts_[&output].shape;
    return countBatchAxes(shape, batch_) == 1 && llvm::is_contained(shape, sizeOf(batch_)) &&
           llvm::none_of(shape, [&](Dim size) {
             return size.asSymbol() && size.asSymbol() != &batch_ && isBatchAxis(*size.asSymbol(), facts_);
           });
  }

  void visit(const Node &node) {
    State state;
    if (!hasTrait(node, Trait::ReadsShapeOnly))
      forEachRead(node, [&](const Value &value) {
        state.variesByRow |= states_[value.id].variesByRow;
        state.crossing = state.crossing ? state.crossing : states_[value.id].crossing;
      });
    // What only decides a size or a branch gives no row another's numbers.
    if (node.hasSubgraphs || llvm::any_of(node.operands, [&](const Use &use) {
          return use.value && state.crossing && states_[use.value->id].crossing == state.crossing && decidesShape(use);
        }))
      state.crossing = nullptr;
    if (std::optional<BatchFlow::Crossing> own =
            node.operand(0) && states_[node.operand(0)->id].variesByRow ? crossingAt(node) : std::nullopt) {
      state.crossing = state.crossing ? state.crossing : &crossings_.emplace_back(*own);
      state.variesByRow = !own->row;
      if (own->row)
        rowsRead_.insert(*own->row);
    }
    for (const Value *result : node.results)
      if (result)
        states_[result->id] = state;
  }

  const Instance &facts_;
  const Atom &batch_;
  std::vector<State> states_;
  std::deque<BatchFlow::Crossing> crossings_;
  std::set<int64_t> rowsRead_;
};

} // namespace

bool isBatchAxis(const Atom &symbol, const Instance &facts) {
  if (symbol.kind != Atom::Kind::InputAxis)
    return false;
  constexpr size_t kImageRank = 4;
  StringRef name = symbol.name;
  return name.contains_insensitive("batch") || name.equals_insensitive("b") || name.equals_insensitive("bs") ||
         (symbol.axis == 0 && facts[symbol.source].rank() == kImageRank &&
          (name.empty() || name.equals_insensitive("n") || name.starts_with("unk")));
}

bool holdsBatch(Dim size, const Atom &batch) {
  return size.isSymbolic() && size.offset() == 0 &&
         llvm::all_of(size.sum()->terms, [&](const Term &term) { return llvm::is_contained(term.factors, &batch); });
}

BatchFlow::BatchFlow(AnalysisManager &analyses) {
  constexpr size_t kMostBatches = 4;
  const auto &shapes = analyses.get<ShapeAnalysis>();
  const Graph &graph = analyses.model().graph();
  auto batches = llvm::to_vector(
      llvm::make_filter_range(shapes.inputAxes(), [&](const Atom *axis) { return isBatchAxis(*axis, shapes.main()); }));
  for (const Atom *batch : ArrayRef(batches).take_front(kMostBatches))
    if (CrossingFinder finder(shapes.main(), *batch);
        llvm::any_of(graph.nodes, [&](const Node &node) { return finder.crossingAt(node).has_value(); }))
      finder.find(graph, analyses.get<OrderAnalysis>(), crossings);
}

} // namespace onnxlint
