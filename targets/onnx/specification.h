#pragma once

#include "core/target/target.h"

namespace onnxlint::targets::specification {

TargetKind kind();

} // namespace onnxlint::targets::specification
