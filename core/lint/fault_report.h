#pragma once

#include "core/lint/rule.h"

namespace onnxlint {

/// Reports a fault in the words of the shape function that found it, with its remedy as the fix.
void reportFault(const Fault &fault, RuleContext &context);
/// The same, for a rule that adds to the finding. Null if misnamed axes explain the fault.
Diagnostic *describeFault(const Fault &fault, RuleContext &context);

} // namespace onnxlint
