#include "passes/static_squeeze.h"

namespace onnxlint {

void offerStaticSqueeze(const RuleContext &context, Diagnostic &diagnostic, const Node &node) {
  SmallVector<int64_t> axes;
  for (auto [axis, size] : llvm::enumerate(context.operandFact(node, 0).shape))
    axes.append(size == 1 ? 1 : 0, static_cast<int64_t>(axis));
  diagnostic.fix(Safety::Unsafe, axes.empty() ? "remove the Squeeze" : str("squeeze only the axes {0}", listed(axes)),
                 [&node, axes](Rewriter &rewriter) {
                   replaceNode(rewriter, node, [&](Builder &builder) {
                     return axes.empty() ? node.operand(0) : builder.squeeze(node.operand(0), axes);
                   });
                 });
}

} // namespace onnxlint
