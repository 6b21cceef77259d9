#pragma once

#include "core/analysis/shape_analysis.h"

namespace onnxlint::simplify {

/// What a rewrite may rely on: shapes that hold for empty inputs too and trust no axis's name, and the value of every
/// small constant. It stays true of the values that remain through any rewrite that keeps values, and knows nothing of
/// new ones.
class KnownValues {
public:
  static constexpr StringRef kName = "known-values";
  explicit KnownValues(AnalysisManager &analyses);

  // These concern the main graph and its subgraphs.
  const Fact &operator[](const Value *value) const { return shapes_->main()[value]; }
  /// Null unless the value is constant. The tensor of a value that is no literal goes with this analysis.
  const Tensor *constantOf(const Value *value) const;
  /// Whether the node has no fault, not even one that some runtime tolerates.
  bool isSound(const Node &node) const { return node.id < nodes_.size() && nodes_[node.id].isSound; }
  /// The operand that the node gives back unchanged; null if there is none.
  const Value *forwardedBy(const Node &node) const;

  /// Whether the last digit of a result can change a later one by a whole step, as `Floor(Log(x))` does.
  bool mustBeExact(const Node &node) const { return mustBeExact_.contains(&node); }
  /// The scales of a Resize, if shape inference and kernels find different sizes from them: 10 times 0.7 is 7 in float,
  /// and just below in double. Once a runtime sees such scales as a constant, it may refuse the model.
  const Value *disputedScales(const Node &node) const { return disputedScales_.lookup(&node); }
  bool mustStayComputed(const Value *value) const { return staysComputed_.contains(value); }
  /// A fault in a subgraph that may never run, for which a runtime refuses the model if it can see the shapes.
  const Fault *dormantFault() const;
  /// Whether some call of the function has a node to fold.
  bool hasWork(const Function &function) const { return functionsWithWork_.contains(&function); }
  StringRef exceededLimit() const { return shapes_->exceededLimit(); }

private:
  void findExactNodes(const Model &model);
  void refine(OpContext &op);
  void computeSmallResults(OpContext &op) const;

  struct NodeFacts {
    bool isSound = false;
    std::optional<uint32_t> forwardedOperand;
  };
  std::vector<NodeFacts> nodes_;
  DenseSet<const Node *> mustBeExact_;
  DenseMap<const Node *, const Value *> disputedScales_;
  DenseSet<const Value *> staysComputed_;
  DenseSet<const Function *> functionsWithWork_;
  std::optional<ShapeAnalysis> shapes_;
};

/// Whether a value is a tensor of a static shape that takes so few bytes that a constant is always the better form.
bool isSmall(const Fact &fact);

} // namespace onnxlint::simplify
