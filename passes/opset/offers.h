#pragma once

#include "core/lint/rule.h"

namespace onnxlint {

/// Offers to convert the whole model, if the target takes that opset and every node has a form there. Otherwise says
/// why not, and returns false.
bool offerConversion(RuleContext &context, Diagnostic &diagnostic, int64_t opset);
/// Offers to rewrite one node from the form of opset `from` into that of its import.
bool offerNodeConversion(RuleContext &context, Diagnostic &diagnostic, const Node &node, int64_t from, Safety safety);

/// Offers to import another version of a domain other than the default, if all of its nodes fit that.
void offerImport(const RuleContext &context, Diagnostic &diagnostic, const Function &function, StringRef domain,
                 int64_t version);

} // namespace onnxlint
