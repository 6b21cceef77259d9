#pragma once

#include "core/pass/analysis_manager.h"

namespace onnxlint::driver {

/// Seeded inputs for a model, at two sizes that meet its axis constraints.
class Verification {
public:
  static Expected<Verification> plan(AnalysisManager &analyses);

  /// Runs both models in the user's ONNX Runtime, in another process, and returns its verdict.
  Expected<std::string> run(StringRef originalPath, StringRef resultPath, bool mustMatch) const;

private:
  struct Input {
    std::string name, elem;
    std::vector<int64_t> shape;
  };
  std::vector<std::vector<Input>> feeds_;
};

} // namespace onnxlint::driver
