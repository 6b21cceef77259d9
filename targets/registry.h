#pragma once

#include "core/lint/rule.h"

namespace onnxlint::targets {

/// In the order of --list-targets.
std::vector<TargetKind> builtin();
/// The one that a model is held to if none is stated.
constexpr StringRef kAssumed = "onnxruntime";
/// The rules that concern one runtime alone.
std::vector<Rule> rules();

} // namespace onnxlint::targets
