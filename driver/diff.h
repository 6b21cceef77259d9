#pragma once

#include "core/support/llvm.h"

namespace onnxlint::driver {

/// A unified diff; empty if the texts are equal. Lines of graph text are nearly all unique, so it anchors on those,
/// which takes n log n time however much changed.
std::string unifiedDiff(StringRef path, StringRef before, StringRef after);

} // namespace onnxlint::driver
