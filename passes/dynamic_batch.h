#pragma once

#include "core/lint/rule.h"

namespace onnxlint {

/// An edit that makes the first axis of these inputs dynamic, and every declared size that follows from it. Null
/// unless every node is checked and takes any size there, and every output has that size on some axis.
std::shared_ptr<const Edit> planDynamicBatch(AnalysisManager &analyses, ArrayRef<const Value *> inputs);

} // namespace onnxlint
