#pragma once

#include "core/analysis/ranges/trials.h"
#include "core/lint/rule.h"

namespace onnxlint {

/// Offers to compute the node at fault in a wider type, and with it the nodes that follow until the numbers fit again.
void offerWidening(RuleContext &context, Diagnostic &diagnostic, const Harm &harm);

} // namespace onnxlint
