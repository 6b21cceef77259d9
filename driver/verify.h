#pragma once

#include "core/pass/analysis_manager.h"

#include <llvm/ADT/StringSet.h>

namespace onnxlint::driver {

/// Seeded inputs for a model, at two sizes that meet its axis constraints.
class Verification {
public:
  static Expected<Verification> plan(AnalysisManager &analyses);

  /// Runs both models in the user's ONNX Runtime, in another process, and returns its verdict. If the result was cut,
  /// `uncut` has the inputs of the original, whose values at the cut are then fed and compared.
  Expected<std::string> run(StringRef originalPath, StringRef resultPath, bool mustMatch,
                            const std::optional<Verification> &uncut) const;

private:
  struct Input {
    std::string name, elem;
    std::vector<int64_t> shape;
  };
  std::vector<std::vector<Input>> feeds_;
  /// Those that the graph defines, and those of them that are its inputs or outputs.
  llvm::StringSet<> values_;
  std::vector<std::string> interface_;
};

} // namespace onnxlint::driver
