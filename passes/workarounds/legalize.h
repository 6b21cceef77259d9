#pragma once

#include "core/lint/rule.h"

namespace onnxlint {

/// For a valid node that a target calls illegal: offers the first workaround whose result no target calls illegal.
/// Exact ones come first.
void offerWorkaround(RuleContext &context, Diagnostic &diagnostic, const Node &node, const Form &form);

} // namespace onnxlint
