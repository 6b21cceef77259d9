#pragma once

#include "core/lint/rule.h"

namespace onnxlint {

inline bool isSqueezeWithoutAxes(const Node &node) {
  return node.is("Squeeze") && !node.operand(1) && !node.attribute("axes");
}

/// For such a node: offers to name those that are 1 at every size.
void offerStaticSqueeze(const RuleContext &context, Diagnostic &diagnostic, const Node &node);

} // namespace onnxlint
