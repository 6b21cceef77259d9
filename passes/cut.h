#pragma once

#include "core/pass/pass_manager.h"

namespace onnxlint::passes {

/// For a model that is to be cut before some values: a remark on the inputs that the rest needs all the same, since
/// other values lead round the cut. Empty if there are none.
std::string describeBypasses(AnalysisManager &analyses);

} // namespace onnxlint::passes
