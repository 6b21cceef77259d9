#pragma once

#include "core/ir/model.h"

namespace onnxlint {

/// Whether the caller's data reaches this value other than through its shape. A short search gives `otherwise` if it
/// ends undecided.
bool dependsOnData(const Value *value, bool otherwise);

} // namespace onnxlint
