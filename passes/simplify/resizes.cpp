#include "core/ir/builder.h"
#include "core/support/limits.h"
#include "passes/simplify/steps.h"

namespace onnxlint::simplify {
namespace {

/// Whether a runtime that is given the sizes of the result works out these very scales.
bool followFromSizes(ArrayRef<double> scales, ArrayRef<Dim> from, ArrayRef<Dim> to) {
  return llvm::all_of(llvm::zip_equal(scales, from, to), [](const auto &axis) {
    auto [scale, before, after] = axis;
    return scale == 1 || (before.constant() > 0 && after.constant() > 0 &&
                          static_cast<float>(after.offset()) / static_cast<float>(before.offset()) == scale);
  });
}

} // namespace

Error spellOutDisputedSizes(const Round &round) {
  for (const Node *node : round.nodes()) {
    const Value *disputed = round.known.disputedScales(*node), *data = node->operand(0);
    if (!disputed || node->function().opset() < 11)
      continue;
    ArrayRef<Dim> from = round.known[data].shape, to = round.known[node->result()].shape;
    std::optional<SmallVector<double>> scales = round.known[disputed].numbers(limits::kRank);
    if (node->attribute("axes") || !node->is("Resize") || !followFromSizes(*scales, from, to))
      continue;
    Builder builder = Builder::before(round.rewriter, *node);
    SmallVector<const Value *> sizes;
    for (auto [axis, size] : llvm::enumerate(to))
      sizes.push_back(size.isConstant() ? builder.ints(size.offset())
                                        : builder.axisSize(data, static_cast<int64_t>(axis)));
    const Value *noScales = builder.opset() < 13 ? builder.numbers(ElemType::Float, {int64_t{0}}, {}) : nullptr;
    round.rewriter.setOperands(*node, {data, node->operand(1), noScales, builder.concat(sizes)});
  }
  return Error::success();
}

} // namespace onnxlint::simplify
