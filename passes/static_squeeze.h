#pragma once

#include "core/lint/rule.h"

namespace onnxlint {

/// For a Squeeze without axes: offers to name those that are 1 at every size.
void offerStaticSqueeze(const RuleContext &context, Diagnostic &diagnostic, const Node &node);

} // namespace onnxlint
