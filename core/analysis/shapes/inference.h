#pragma once

#include "core/analysis/operators.h"
#include "core/analysis/order.h"
#include "core/analysis/shape_analysis.h"
#include "core/families/operator_info.h"

namespace onnxlint {

/// The walk that fills a ShapeAnalysis.
class Inference {
public:
  Inference(ShapeAnalysis &result, AnalysisManager &analyses, ShapeGuide *guide = nullptr);
  void run(ArrayRef<Fact> inputs);

  /// How sure it is that the nodes being visited run.
  enum class Reach : uint8_t {
    Always,
    /// In a branch that the input's data selects.
    ByData,
    /// In a branch that may be dead for all we know.
    Perhaps,
    Never,
    /// Being visited again, with everything already reported.
    Revisited,
  };
  /// Returns the facts of the graph's outputs. Inputs beyond `inputs` take their declared type.
  SmallVector<Fact, 4> inferGraph(const Graph &graph, ArrayRef<Fact> inputs, Reach reach);
  /// Whether there is effort left for visiting a loop's body again.
  bool canRevisit() const { return effortLeft_ > 0; }

  Instance &instance() { return *frame_.instance; }
  Arena &arena() { return result_.arena_; }
  /// For a fact's constant, which may outlive the analysis.
  Arena &modelArena() { return model_.arena; }
  DimContext &dims() { return *result_.dims_; }
  Origins &origins() { return result_.origins_; }
  Fact constantFact(const Tensor &tensor, const Value *value);
  void report(Fault fault);
  /// Solves a requirement, and records it if it constrains the inputs.
  Verdict require(const Requirement &requirement, const Node &node);
  Verdict verdictOn(const Requirement &required) const { return solved_.lookup(keyOf(required)).verdict; }
  void exceed(std::string limit) { result_.exceededLimit_ = std::move(limit); }

  using RequirementKey = std::tuple<int, const Sum *, int64_t, const Sum *, int64_t>;
  static RequirementKey keyOf(const Requirement &need) {
    return {static_cast<int>(need.relation), need.left.sum(), need.left.offset(), need.right.sum(),
            need.right.offset()};
  }

private:
  struct Frame {
    Instance *instance = nullptr;
    /// What the function's attribute references resolve to; nothing if no call is known.
    std::optional<ArrayRef<Attribute>> arguments;
    Reach reach = Reach::Always;
    unsigned depth = 0;
  };
  struct Call {
    SmallVector<Fact, 1> outputs;
    /// The atoms that were made while the body was analysed.
    uint32_t firstAtom = 0, endAtom = 0;
  };
  struct Solved {
    Verdict verdict;
    bool recorded = false;
  };

  SmallVector<Fact, 4> inferFunction(const Function &function, ArrayRef<Fact> inputs, const Node *callSite,
                                     std::optional<ArrayRef<Attribute>> arguments);
  void inferNode(const Node &node);
  void inferOperator(const Node &node, const Resolution &resolution, ArrayRef<Attribute> attributes);
  void inferOnce(const Node &node, const Resolution &resolution, ArrayRef<Attribute> attributes);
  void inferCall(const Node &node, const Function &callee, ArrayRef<Attribute> attributes);
  void inferOpaque(const Node &node);
  std::optional<ArrayRef<Attribute>> resolveAttributes(const Node &node);
  void checkRestrictions(OpContext &op);

  ShapeAnalysis &result_;
  const Model &model_;
  const OperatorAnalysis &operators_;
  const OrderAnalysis &order_;
  const Targets &targets_;
  ShapeGuide *guide_;
  Frame frame_;
  int64_t effortLeft_;
  /// By operator id.
  std::vector<std::optional<SmallVector<Restriction, 1>>> restrictions_;
  DenseMap<RequirementKey, Solved> solved_;
  llvm::StringMap<Call> calls_;
  DenseSet<const Function *> activeFunctions_, recursiveFunctions_;
  /// Set when a subgraph is visited, so that those of a node that gave up can still be checked.
  DenseSet<const Graph *> visitedSubgraphs_;
};

} // namespace onnxlint
