#pragma once

#include "core/lint/rule.h"

namespace onnxlint {

/// If the node is part of a Softmax, Sigmoid, Softplus or their logarithm that is spelled so that it overflows, offers
/// a spelling that does not. Returns whether it did.
bool offerStableSpelling(RuleContext &context, Diagnostic &diagnostic, const Node &node);

} // namespace onnxlint
