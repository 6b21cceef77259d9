#pragma once

#include "core/pass/analysis_manager.h"

namespace onnxlint {

/// An input whose elements are indices, and the numbers that the model's tables have a row for.
struct ValueLimit {
  const Value *input;
  int64_t lowest, highest;
};

/// In the order of the inputs. Negative indices, which count from a table's end, are left out.
std::vector<ValueLimit> findValueLimits(AnalysisManager &analyses);

/// Limits on an axis whose elements are counted to give positions, as in `length <= 512, not counting padding`.
std::vector<std::string> describeCountLimits(AnalysisManager &analyses);

} // namespace onnxlint
