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
  /// The outputs of both branches of an If whose condition is open. `conditions` say when each is taken, if known.
  std::array<SmallVector<Fact, 4>, 2> inferEither(const Node &node, std::array<const Graph *, 2> branches, Reach reach,
                                                  std::array<std::optional<Requirement>, 2> conditions);
  /// A loop's body. A branch in it is taken in some iterations only, to which the body's facts may not apply.
  SmallVector<Fact, 4> inferIteration(const Graph &body, ArrayRef<Fact> inputs, Reach reach);
  bool isInLoop() const { return frame_.isInLoop; }
  /// Whether the nodes being visited run only if a condition that we cannot follow holds in that iteration.
  bool isGuardedInLoop() const { return frame_.isGuarded; }
  bool servesRewrite() const { return result_.assumptions_.refine != nullptr; }
  std::optional<int64_t> assumedCount() const { return result_.assumptions_.foundCount; }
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
  /// Whether inputs that meet the constraints so far make `small` 0 or less, and give `sizes` values that `matter`.
  /// It tries small inputs. An analysis that does not heed small sizes always says no.
  bool canVanish(Dim small, ArrayRef<Dim> sizes, function_ref<bool(ArrayRef<int64_t>)> matter);
  /// The lowest and highest element of a constant of any size.
  const Extent *extentOf(const Tensor &tensor);
  void exceed(std::string limit) { result_.exceededLimit_ = std::move(limit); }

  using RequirementKey = std::tuple<int, const Sum *, int64_t, const Sum *, int64_t>;
  static RequirementKey keyOf(const Requirement &need) {
    return {static_cast<int>(need.relation), need.left.sum(), need.left.offset(), need.right.sum(),
            need.right.offset()};
  }

private:
  struct Branch {
    std::vector<Requirement> needs;
    bool fails = false;
  };
  struct Frame {
    Instance *instance = nullptr;
    /// What the function's attribute references resolve to; nothing if no call is known.
    std::optional<ArrayRef<Attribute>> arguments;
    Reach reach = Reach::Always;
    unsigned depth = 0;
    bool isInLoop = false, isGuarded = false;
    /// Set while the nodes being visited run whenever an open branch is taken.
    Branch *branch = nullptr;
  };
  struct Call {
    SmallVector<Fact, 1> outputs;
    /// The atoms that were made while the body was analysed.
    uint32_t firstAtom = 0, endAtom = 0;
  };
  struct Solved {
    Verdict verdict;
    bool recorded = false;
    /// Where it stands among the main function's constraints, if it ties axes.
    std::optional<size_t> tie;
  };

  SmallVector<Fact, 4> inferFunction(const Function &function, ArrayRef<Fact> inputs, const Node *callSite,
                                     std::optional<ArrayRef<Attribute>> arguments);
  SmallVector<Fact, 4> inferGraphInFrame(const Graph &graph, ArrayRef<Fact> inputs);
  void inferNode(const Node &node);
  void inferOperator(const Node &node, const Resolution &resolution, ArrayRef<Attribute> attributes);
  void inferOnce(const Node &node, const Resolution &resolution, ArrayRef<Attribute> attributes);
  void inferCall(const Node &node, const Function &callee, ArrayRef<Attribute> attributes);
  void inferOpaque(const Node &node);
  std::optional<ArrayRef<Attribute>> resolveAttributes(const Node &node);
  void requireEither(const Node &node, std::array<Branch, 2> branches,
                     std::array<std::optional<Requirement>, 2> conditions);
  void keepWhatFailsTheLoad(OpContext &op, size_t firstFault);
  void checkRestrictions(OpContext &op);

  ShapeAnalysis &result_;
  const Model &model_;
  const OperatorAnalysis &operators_;
  const OrderAnalysis &order_;
  const Targets &targets_;
  ShapeGuide *guide_;
  Frame frame_;
  int64_t effortLeft_;
  bool hasStatedSizes_;
  /// By operator id.
  std::vector<std::optional<SmallVector<Restriction, 1>>> restrictions_;
  DenseMap<RequirementKey, Solved> solved_;
  llvm::StringMap<Call> calls_;
  llvm::StringMap<bool> vanishes_;
  DenseMap<const Tensor *, const Extent *> extents_;
  DenseSet<const Function *> activeFunctions_, recursiveFunctions_;
  /// Set when a subgraph is visited, so that those of a node that gave up can still be checked.
  DenseSet<const Graph *> visitedSubgraphs_;
};

} // namespace onnxlint
