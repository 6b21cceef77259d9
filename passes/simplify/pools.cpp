#include "core/families/window.h"
#include "core/lint/rule.h"
#include "core/support/text.h"
#include "passes/simplify/steps.h"

namespace onnxlint::simplify {
namespace {

/// For each spatial axis, the padding at its end that the last window reaches into. Empty unless the sizes are static
/// and, on some axis, rounding up counts a window that kernels drop.
SmallVector<int64_t> endPadsIfDisputed(const Window &window, ArrayRef<Dim> sizes) {
  SmallVector<int64_t> reached;
  bool isDisputed = false;
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    Dim kernel = window.entry("kernel_shape", axis, 1), stride = window.stride(axis);
    Dim count = window.outputSize(axis, size, kernel, true), room = window.room(axis, size, kernel);
    Dim beyond = (count - 1) * stride + window.reach(axis, kernel) - size - window.entry("pads", axis, 0);
    if (!beyond.isConstant() || room.constant().value_or(-1) < 0)
      return {};
    isDisputed |= (ceilDiv(room, stride) + 1).constant() != count.constant();
    reached.push_back(std::max<int64_t>(0, beyond.offset()));
  }
  return isDisputed ? reached : SmallVector<int64_t>();
}

} // namespace

/// With ceil_mode, kernels drop a window that would start past the input, but ONNX's inference counts it: for size 6,
/// kernel 3, stride 2 and pads [0, 2] they find 3 and 4. Once the shapes downstream are constants, a runtime may refuse
/// the model for that. So the pool is given just the padding that its windows reach, here [0, 1], on which both agree.
Error padDisputedPoolsExactly(const Round &round) {
  for (const Node *node : round.nodes()) {
    bool isPool = node->is("MaxPool") || node->is("AveragePool") || node->is("LpPool");
    const Attribute *roundsUp = isPool ? node->attribute("ceil_mode") : nullptr;
    if (!roundsUp || roundsUp->asInt() != 1 || !round.known.isSound(*node))
      continue;
    ArrayRef<Dim> shape = round.known[node->operand(0)].shape;
    if (shape.size() < 3)
      continue;
    Window window(node->attributes, shape.size() - 2);
    SmallVector<int64_t> reached = endPadsIfDisputed(window, shape.drop_front(2));
    if (reached.empty() || window.padsToSame())
      continue;
    SmallVector<int64_t> stated(window.intsAttribute("pads"));
    stated.resize(2 * window.axes());
    SmallVector<int64_t> pads = stated;
    bool needsRounding = false;
    for (auto [axis, needed] : llvm::enumerate(reached)) {
      int64_t &pad = pads[window.axes() + axis];
      // More padding would count in an average, and kernels refuse a pad as large as the window.
      bool mayGrow =
          node->is("MaxPool") && !window.padsAutomatically() && needed < window.intsAttribute("kernel_shape")[axis];
      pad = mayGrow ? needed : std::min(pad, needed);
      needsRounding |= pad < needed;
    }
    // A stride longer than the window can leave the dispute standing. Inference counts as kernels do from opset 22.
    if (pads == stated && needsRounding && node->function().opset() < 22)
      return failure(str("the model cannot be simplified: shape inference and kernels count the windows of {0} "
                         "differently, which could stop the result from loading; export it without ceil_mode",
                         describe(*node)));
    if (pads != stated)
      round.rewriter.setAttribute(*node, round.rewriter.intsAttribute("pads", pads));
    if (!needsRounding)
      round.rewriter.removeAttribute(*node, "ceil_mode");
  }
  return Error::success();
}

} // namespace onnxlint::simplify
