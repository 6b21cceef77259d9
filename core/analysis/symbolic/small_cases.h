#pragma once

#include "core/analysis/symbolic/solver.h"

namespace onnxlint {

/// Whether some sizes of the axes make `small` 0 or less, meet the requirements on those axes, and give `sizes` values
/// that `matter`. It tries a few thousand of the smallest, so a no is no proof.
bool existsSmallCase(Dim small, ArrayRef<Dim> sizes, ArrayRef<Requirement> requirements,
                     function_ref<bool(ArrayRef<int64_t>)> matter);

} // namespace onnxlint
