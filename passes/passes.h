#pragma once

#include "core/pass/pass_manager.h"

namespace onnxlint::passes {

Pass annotateShapes(), bindDims(), convertOpset(), cut(), inlineFunctions(), moveWeightsIn(), moveWeightsOut(),
    removeDeadCode(), sort(), uniqueNames(), verify();

/// `simplify`, and its steps.
std::vector<Pass> simplifications();

/// In the order of --list-passes.
std::vector<Pass> builtin();

/// The entries of `--dim` that name no axis of the model.
std::vector<std::string> unknownAxes(AnalysisManager &analyses);

} // namespace onnxlint::passes
