#include "core/families/operator_info.h"
#include "core/ir/builder.h"
#include "passes/simplify/reshapes.h"
#include "passes/simplify/steps.h"

namespace onnxlint::simplify {
namespace {

/// The axes of `longer` that `shorter` lacks, if they all have size 1 and the shapes are otherwise the same.
std::optional<SmallVector<int64_t>> extraAxes(const Fact &longer, const Fact &shorter) {
  SmallVector<int64_t> axes;
  ArrayRef<Dim> rest = shorter.shape;
  for (auto [axis, size] : llvm::enumerate(longer.shape))
    if (!rest.empty() && size == rest.front())
      rest = rest.drop_front();
    else if (size == 1)
      axes.push_back(static_cast<int64_t>(axis));
    else
      return std::nullopt;
  return longer.ranked && shorter.ranked && rest.empty() ? std::optional(axes) : std::nullopt;
}

/// A 0 in a Reshape's target copies an axis. With `allowzero`, it makes the runtime guess a -1 from the other axes.
bool mayReadItsShape(const Node &reshape, const Fact &target) {
  auto mayBeZero = [](Dim size) { return size.range().contains(0); };
  bool statesAll =
      reshape.intAttribute("allowzero", 0) != 0 && llvm::all_of(target.values, std::mem_fn(&Dim::isNonNegative));
  return !target.hasValues || (llvm::any_of(target.values, mayBeZero) && !statesAll);
}

/// Lets a node that only changes the shape start from `source`, an earlier value of its chain.
bool reshapeFrom(const Round &round, const Node &node, const Value &source) {
  const Fact &from = round.known[&source], &to = round.known[node.result()];
  std::optional<SmallVector<int64_t>> added = extraAxes(to, from), dropped = extraAxes(from, to),
                                      target = constantTarget(round.known, node, source);
  auto replaceBy = [&](function_ref<const Value *(Builder &)> build) { replaceNode(round.rewriter, node, build); };
  if (added && added->empty())
    round.bypass(node, source);
  else if (added)
    replaceBy([&](Builder &builder) { return builder.unsqueeze(&source, *added); });
  else if (dropped)
    replaceBy([&](Builder &builder) { return builder.squeeze(&source, *dropped); });
  else if (target && node.function().opset() >= 5)
    replaceBy([&](Builder &builder) { return builder.op("Reshape", {&source, builder.ints(*target)}); });
  else if (node.is("Reshape") && !mayReadItsShape(node, round.known[node.operand(1)]))
    round.rewriter.setOperand(node, 0, &source);
  else
    return false;
  return true;
}

void mergeReshapes(const Round &round, const Node &node) {
  constexpr size_t kLongestChain = 8;
  SmallVector<const Value *, kLongestChain> sources;
  bool freesNode = node.operand(0)->soleUser() != nullptr;
  for (const Node *link = node.operand(0)->producer;
       link && hasTrait(*link, Trait::Reshapes) && link->operand(0) && sources.size() < kLongestChain;
       link = link->operand(0)->producer)
    sources.push_back(link->operand(0));
  const Fact &result = round.known[node.result()];
  for (const Value *source : llvm::reverse(sources)) {
    const Fact &given = round.known[source];
    bool cancels = given.ranked && result.ranked && given.shape == result.shape;
    if ((cancels || freesNode) && reshapeFrom(round, node, *source))
      return;
  }
}

void mergeTransposes(const Round &round, const Node &node, const Node &first) {
  const Fact &source = round.known[first.operand(0)];
  SmallVector<int64_t> inner = permutationOf(first.attributes, source.rank()),
                       order = permutationOf(node.attributes, source.rank());
  if (inner.size() != order.size() || order.empty())
    return;
  for (int64_t &axis : order)
    axis = inner[axis];
  if (llvm::is_sorted(order))
    return round.bypass(node, *first.operand(0));
  if (!first.result()->soleUser())
    return;
  round.rewriter.setOperand(node, 0, first.operand(0));
  round.rewriter.setAttribute(node, round.rewriter.intsAttribute("perm", order));
}

/// The first Cast must lose nothing. An integer that passed through a float would not wrap round in the second.
void mergeCasts(const Round &round, const Node &node, const Node &first) {
  ElemType from = round.known[first.operand(0)].elem(), via = round.known[first.result()].elem(),
           to = round.known[node.result()].elem();
  if (!isPlainNumber(from) || !isPlainNumber(to) || !widensExactly(from, via))
    return;
  if (from == to)
    round.bypass(node, *first.operand(0));
  else if (first.result()->soleUser() && (!isInteger(from) || !isFloat(via) || !isInteger(to)))
    round.rewriter.setOperand(node, 0, first.operand(0));
}

} // namespace

Error mergeChains(const Round &round) {
  for (const Node *node : round.nodes()) {
    const Node *first = node->graph && node->operand(0) ? node->operand(0)->producer : nullptr;
    if (!first || !round.known.isSound(*node) || !node->result())
      continue;
    // An Identity that is still there gives a value its name as an output.
    if (hasTrait(*node, Trait::Reshapes) && !node->is("Identity"))
      mergeReshapes(round, *node);
    else if (node->is("Transpose") && first->is("Transpose") && round.known.isSound(*first))
      mergeTransposes(round, *node, *first);
    else if (node->is("Cast") && first->is("Cast") && round.known.isSound(*first))
      mergeCasts(round, *node, *first);
  }
  return Error::success();
}

} // namespace onnxlint::simplify
