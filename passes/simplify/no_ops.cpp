#include "passes/simplify/steps.h"

namespace onnxlint::simplify {

Error removeNoOps(const Round &round) {
  for (const Node *node : round.nodes())
    if (const Value *operand = round.known.forwardedBy(*node); operand && node->result())
      round.bypass(*node, *operand);
  return Error::success();
}

} // namespace onnxlint::simplify
