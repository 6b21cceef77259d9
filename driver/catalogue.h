#pragma once

#include "core/lint/rule.h"
#include "core/pass/pass_manager.h"

namespace onnxlint::driver {

/// The rules, passes and targets of one program.
struct Catalogue {
  std::vector<Rule> rules;
  std::vector<Pass> passes;
  std::vector<TargetKind> targets;
  /// The target that a model is held to if none is stated.
  StringRef assumedTarget;

  static Catalogue builtin();
  /// Null if there is none.
  const Rule *findRule(StringRef name) const;
};

} // namespace onnxlint::driver
