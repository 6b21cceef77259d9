#pragma once

#include "core/analysis/operators.h"
#include "core/analysis/shape_analysis.h"
#include "core/ir/rewriter.h"
#include "core/target/judges.h"

#include <functional>

namespace onnxlint::opset {

struct NodePlan {
  /// Why there is no exact form; empty if there is one.
  std::string refusal;
  /// Null if the node stays as it is.
  std::function<void(Rewriter &)> edit;
};

struct ModelPlan {
  struct Obstacle {
    /// Null if the model as a whole is in the way.
    const Node *node;
    std::string reason;
  };
  int64_t opset = 0;
  std::vector<Obstacle> obstacles;
  std::vector<std::function<void(Rewriter &)>> edits;

  bool isPossible() const { return obstacles.empty(); }
  void apply(Rewriter &rewriter) const;
};

/// Plans changes of the default domain's opset without making them.
class Conversions {
public:
  static constexpr StringRef kName = "opset-conversions";
  explicit Conversions(AnalysisManager &analyses);

  /// Every node, in subgraphs and functions too, from the form that it is really written in.
  const ModelPlan &toOpset(int64_t opset) const;
  /// One node, read as of opset `from`.
  NodePlan planNode(const Node &node, int64_t from, int64_t to) const;
  /// One node replaced by a definition of its operator, at opset `to`, that all of `runners` can execute.
  NodePlan planExpansion(const Node &node, const Schema &schema, int64_t to,
                         ArrayRef<const Judges::Entry *> runners = {}) const;
  /// Whether a node that loads at both opsets computes something else at each.
  bool changesMeaning(const Node &node, int64_t older, int64_t newer) const;
  /// A quick test that is false for most operators.
  bool mayChangeMeaning(const Node &node) const;
  /// The opset that a node is written for, which differs from its import if the node is faulty.
  int64_t writtenFor(const Node &node) const;

private:
  struct Route;
  const Route &routeFor(const Node &node, int64_t from, int64_t to) const;
  struct Expansion {
    std::shared_ptr<Model> definition;
    std::string refusal;
  };
  /// The judges of the measured targets that take this opset.
  SmallVector<const Judges::Entry *, 2> judgesAt(int64_t opset) const;
  Expansion expand(const Node &node, const Schema &schema, int64_t to, FactOf factOf,
                   ArrayRef<const Judges::Entry *> runners) const;

  AnalysisManager &analyses_;
  const Model &model_;
  const Settings &settings_;
  const ShapeAnalysis &shapes_;
  const OperatorAnalysis &operators_;
  const Judges &judges_;
  DenseMap<const Node *, const Fault *> formFaults_, shapeFaults_;
  /// Shared with the edits, whose constants and attributes it holds.
  std::shared_ptr<Arena> arena_ = std::make_shared<Arena>();
  mutable std::map<int64_t, ModelPlan> plans_;
  mutable DenseMap<std::tuple<uint32_t, int64_t, int64_t>, std::shared_ptr<Route>> routes_;
  /// By signature, since a definition takes far more memory than its nodes.
  mutable llvm::StringMap<Expansion> expansions_;
};

/// Raises the IR version, keeping the weights of an IR 3 model constant.
void raiseIrVersion(Rewriter &rewriter, int64_t version);

} // namespace onnxlint::opset
