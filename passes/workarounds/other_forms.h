#pragma once

#include "core/lint/rule.h"

namespace onnxlint {

/// For a valid node whose attribute a target refuses: offers an exact form without that attribute, or in another type,
/// if there is one that no target calls illegal.
void offerOtherForm(RuleContext &context, Diagnostic &diagnostic, const Fault &fault);

} // namespace onnxlint
