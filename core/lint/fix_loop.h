#pragma once

#include "core/lint/linter.h"

namespace onnxlint {

struct FixResult {
  /// What the model had before any fix, and what it has now.
  std::vector<Finding> initial, remaining;
  std::vector<Finding> applied;
  /// Of the model as it is now.
  std::vector<Linter::Fatal> fatal;
};

/// Lints, applies fixes, and lints again until nothing changes. After an error the model must not be written: the
/// verifier failed, or a fix brought in a fault.
Error fixUntilStable(Model &model, AnalysisManager &analyses, const LintOptions &options, Safety allowed,
                     FixResult &result);

} // namespace onnxlint
