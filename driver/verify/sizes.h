#pragma once

#include "core/lint/finding.h"
#include "core/pass/analysis_manager.h"

namespace onnxlint::driver {

/// The values of the inputs that select a branch, by name.
using SwitchValues = std::map<std::string, int64_t, std::less<>>;
/// One setting for each branch that an input selects; at least one.
std::vector<SwitchValues> switchSettings(AnalysisManager &analyses);

/// A shape for each input that must be fed.
struct SizedUse {
  std::vector<std::pair<const Value *, std::vector<int64_t>>> shapes;
  SwitchValues switches;
  std::string label;
  /// How many tokens a cache holds.
  int64_t pastLength = 0;
  /// It is worth a run only if the others fail.
  bool isSpare = false;
  /// The user stated every size.
  bool isStated = false;
};

/// Sizes that meet the constraints of that branch and what the user stated: small ones, a decoder's first and later
/// steps, and then larger ones for what the analysis could not see.
std::vector<SizedUse> usualSizes(AnalysisManager &analyses, const SwitchValues &switches);
std::optional<SizedUse> witnessSizes(AnalysisManager &analyses, const NamedFeed &witness);

} // namespace onnxlint::driver
