#pragma once

#include "core/lint/rule.h"

namespace onnxlint {

constexpr size_t kResizeScales = 2, kResizeSizes = 3;

/// The sizes that these scales give the last axes of a Resize's data; empty unless all are constant and whole.
SmallVector<double> scaledSizes(const RuleContext &context, const Node &resize, ArrayRef<double> scales);
/// Whether the result is declared to end in these sizes.
bool isDeclaredToEndIn(const Value *result, ArrayRef<double> sizes);

/// For a Resize whose last operand holds integers but is not in the place of sizes, and may be meant as either list.
bool offerForIntegerScales(const RuleContext &context, Diagnostic &diagnostic, const Node &resize, size_t operand);

} // namespace onnxlint
