#include "core/analysis/operators.h"
#include "core/support/limits.h"
#include "passes/inline_functions.h"
#include "passes/simplify/steps.h"

namespace onnxlint::simplify {
namespace {

/// Each call would get a copy of them, and constants are shared only within a graph.
bool hasWeightsInSubgraphs(const Function &function) {
  auto isLarge = [](const Tensor *tensor) { return tensor->rawSize() > limits::kGrowthBytes; };
  bool found = false;
  forEachGraph(*function.body, [&](const Graph &graph) {
    for (const Value *value : graph.initializers)
      found |= graph.owner && isLarge(value->initializer);
    for (const Node &node : graph.nodes)
      for (const Attribute &attribute : node.attributes)
        found |= graph.owner && llvm::any_of(attribute.tensors(), isLarge);
  });
  return found;
}

/// A function with nothing to fold keeps its name, under which a runtime may have a kernel for it.
class UsefulCalls {
public:
  explicit UsefulCalls(const Round &round) : known_(round.known), operators_(round.analyses.get<OperatorAnalysis>()) {}

  /// Null unless the node calls a function that has work, or leads to one. The calls must not be recursive.
  const Function *calleeOf(const Node &node) {
    const Function *callee = operators_.resolve(node).callee;
    if (callee && !isUseful_.contains(callee)) {
      bool isUseful = known_.hasWork(*callee);
      forEachNode(*callee->body, [&](const Node &inner) { isUseful = isUseful || calleeOf(inner); });
      isUseful_[callee] = isUseful && !hasWeightsInSubgraphs(*callee);
    }
    return callee && isUseful_[callee] ? callee : nullptr;
  }

private:
  const KnownValues &known_;
  const OperatorAnalysis &operators_;
  DenseMap<const Function *, bool> isUseful_;
};

} // namespace

Error inlineUsefulCalls(const Round &round) {
  if (round.rewriter.model().localFunctions().empty() || llvm::errorToBool(passes::checkInlinable(round.analyses)))
    return Error::success();
  UsefulCalls calls(round);
  std::vector<const Node *> nodes = round.nodes();
  for (size_t next = 0; next < nodes.size(); ++next)
    if (const Function *callee = calls.calleeOf(*nodes[next]))
      llvm::append_range(nodes, passes::inlineCall(round.rewriter, *nodes[next], *callee));
  return Error::success();
}

Error inlineDecidedBranches(const Round &round) {
  // From the inside out, so that the copy of a branch has nothing left to decide.
  std::vector<const Node *> nodes = round.nodes();
  for (const Node *node : llvm::reverse(nodes)) {
    const Tensor *condition =
        node->is("If") && round.known.isSound(*node) ? round.known.constantOf(node->operand(0)) : nullptr;
    if (std::optional<SmallVector<int64_t>> flag = condition ? readInts(*condition, 1) : std::nullopt)
      passes::inlineBranch(round.rewriter, *node,
                           *node->attribute(flag->front() != 0 ? "then_branch" : "else_branch")->asGraph());
  }
  return Error::success();
}

} // namespace onnxlint::simplify
