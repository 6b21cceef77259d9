#include "passes/simplify/reshapes.h"

#include "core/ir/builder.h"
#include "passes/simplify/steps.h"

namespace onnxlint::simplify {
namespace {

/// Expand keeps an axis for which it is given 1.
std::optional<SmallVector<int64_t>> constantExpansion(const Fact &source, const Fact &result) {
  if (!source.ranked || !result.ranked)
    return std::nullopt;
  SmallVector<int64_t> target;
  size_t added = result.rank() - source.rank();
  for (auto [axis, size] : llvm::enumerate(result.shape)) {
    if (!size.isConstant() && (axis < added || size != source.shape[axis - added]))
      return std::nullopt;
    target.push_back(size.constant().value_or(1));
  }
  return target;
}

} // namespace

/// A dynamic size can be written as 0 if the source has it on the same axis, and one other as -1. Turning
/// [batch, sequence, 64] into [batch, sequence, 4, 16] is [0, 0, 4, 16]. But [0, -1, 16] fails on an empty batch, where
/// nothing tells what -1 is, so 0 and -1 come together only if the node fails in the same way.
std::optional<SmallVector<int64_t>> constantTarget(const KnownValues &known, const Node &node, const Value &source) {
  const Fact &from = known[&source], &to = known[node.result()];
  if (!to.ranked)
    return std::nullopt;
  bool copiesZeros = node.is("Reshape") && node.intAttribute("allowzero", 0) == 0;
  ArrayRef<Dim> asked = copiesZeros ? known[node.operand(1)].values : ArrayRef<Dim>();
  SmallVector<int64_t> target;
  bool bringsRemainder = false;
  for (auto [axis, size] : llvm::enumerate(to.shape)) {
    if (size.constant() > 0)
      target.push_back(size.offset());
    else
      target.push_back(axis < from.rank() && size == from.shape[axis] ? 0 : -1);
    bringsRemainder |= target.back() == -1 && (axis >= asked.size() || asked[axis] != -1);
  }
  if (llvm::count(target, -1) > 1 || (bringsRemainder && llvm::is_contained(target, 0)))
    return std::nullopt;
  return target;
}

Error foldTargets(const Round &round) {
  const KnownValues &known = round.known;
  for (const Node *node : round.nodes()) {
    bool isReshape = node->is("Reshape");
    if ((!isReshape && !node->is("Expand")) || !known.isSound(*node) || !node->operand(1) ||
        known.constantOf(node->operand(1)))
      continue;
    if (auto target = isReshape ? constantTarget(known, *node, *node->operand(0))
                                : constantExpansion(known[node->operand(0)], known[node->result()])) {
      round.rewriter.setOperand(*node, 1, Builder::before(round.rewriter, *node).ints(*target));
      round.rewriter.removeAttribute(*node, "allowzero");
    }
  }
  return Error::success();
}

} // namespace onnxlint::simplify
