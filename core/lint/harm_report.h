#pragma once

#include "core/analysis/ranges/trials.h"
#include "core/lint/rule.h"

namespace onnxlint {

/// Reports the node at which a number went wrong, with the input that shows it and what comes of it.
Diagnostic &reportHarm(RuleContext &context, const Harm &harm);

/// Nothing if the witness speaks of values inside the model, or of more inputs than it names.
std::optional<NamedFeed> feedOf(const Witness &witness, const Grounds &grounds, bool fails);

} // namespace onnxlint
