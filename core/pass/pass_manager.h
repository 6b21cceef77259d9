#pragma once

#include "core/ir/rewriter.h"
#include "core/pass/analysis_manager.h"

#include <functional>

namespace onnxlint {

/// A transformation with a name. It asks for its analyses before it edits. If it fails, the model is dropped.
struct Pass {
  StringRef name, summary;
  std::function<Expected<PreservedAnalyses>(Rewriter &, AnalysisManager &)> run;
  /// It is run again until it changes nothing.
  bool repeats = false;
};

/// Runs passes in order, and the verifier after each that changed the model.
class PassManager {
public:
  /// Reads a pipeline such as `sort,remove-dead-code`.
  static Expected<PassManager> parse(ArrayRef<std::string> names, ArrayRef<Pass> known);

  void add(Pass pass) { passes_.push_back(std::move(pass)); }
  void onPassFinished(std::function<void(const Pass &)> hook) { hook_ = std::move(hook); }
  /// Says whether the model changed.
  Expected<bool> run(Model &model, AnalysisManager &analyses) const;

private:
  std::vector<Pass> passes_;
  std::function<void(const Pass &)> hook_;
};

} // namespace onnxlint
