#pragma once

#include "core/lint/linter.h"

namespace onnxlint::driver {

using StatedSizes = decltype(Settings::dims);

/// Lints a model at sizes that it is only checked at. The model stays dynamic, so a fix that holds at those sizes alone
/// would be wrong: each finding offers the fix that it has without them, if any.
///
/// `settings` are those of `analyses`. They are left with the sizes added.
std::vector<Finding> lintAtSizes(const StatedSizes &sizes, Settings &settings, AnalysisManager &analyses,
                                 const LintOptions &options);

/// Replaces the sizes that the analyses assume.
void assumeSizes(StatedSizes sizes, Settings &settings, AnalysisManager &analyses);

} // namespace onnxlint::driver
