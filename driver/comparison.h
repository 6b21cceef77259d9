#pragma once

#include "core/pass/analysis_manager.h"
#include "driver/findings.h"

namespace onnxlint::driver {

/// Reports what a caller of the old model would notice in the new one, without running either.
void compareInterfaces(AnalysisManager &before, AnalysisManager &after, FindingSink &sink);

} // namespace onnxlint::driver
