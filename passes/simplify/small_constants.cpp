#include "core/families/evaluation.h"
#include "passes/simplify/steps.h"

namespace onnxlint::simplify {
namespace {

/// A copy that the model owns; null if the result is not a small constant.
const Tensor *smallConstant(const Round &round, const Value &result) {
  const Fact &fact = round.known[&result];
  // Before opset 9 a Constant holds only floats, and an output cannot become an initializer.
  if (!fact.constant || !isSmall(fact) || round.known.mustStayComputed(&result) ||
      (result.isOutput() && !isFloat(fact.elem()) && result.graph->function->opset() < 9))
    return nullptr;
  std::string bytes;
  if (llvm::errorToBool(streamRaw(*fact.constant, [&](StringRef piece) { bytes += piece; })) ||
      bytes.size() != byteSizeOf(fact))
    return nullptr;
  return makeRawTensor(round.rewriter.arena(), fact.elem(), fact.constant->dims, bytes);
}

/// This frees the first operand from the second, which need not be constant.
void spellOutCast(const Round &round, const Node &node) {
  ElemType to = round.known[node.operand(1)].elem();
  if (!isKnown(to))
    return;
  round.rewriter.setOperator(node, round.rewriter.op("Cast"));
  round.rewriter.setOperands(node, node.operand(0));
  round.rewriter.setAttribute(node, round.rewriter.intAttribute("to", static_cast<int64_t>(to)));
}

} // namespace

Error foldSmallConstants(const Round &round) {
  if (!round.rewriter.model().main().opset())
    return Error::success();
  // Backwards, so that of a chain of constants only the last is made.
  std::vector<const Node *> nodes = round.nodes();
  for (const Node *node : llvm::reverse(nodes)) {
    if (!round.known.isSound(*node) || node->is("Constant"))
      continue;
    SmallVector<const Tensor *, 1> tensors;
    bool isFolded = llvm::all_of(node->results, [&](const Value *result) {
      bool isNeeded = result && result->isUsed();
      return tensors.emplace_back(isNeeded ? smallConstant(round, *result) : nullptr) || !isNeeded;
    });
    if (isFolded)
      round.replaceByConstants(*node, tensors);
    else if (node->is("CastLike"))
      spellOutCast(round, *node);
  }
  return Error::success();
}

} // namespace onnxlint::simplify
