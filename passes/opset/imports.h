#pragma once

#include "core/ir/rewriter.h"
#include "core/pass/analysis_manager.h"

namespace onnxlint {

/// Whether every node of a domain in a function has the form of some opset.
class OpsetFits {
public:
  static constexpr StringRef kName = "opset-fits";
  explicit OpsetFits(AnalysisManager & /*analyses*/) {}

  /// The same question gives the same object.
  const bool &of(const Function &function, StringRef domain, int64_t version) const;

private:
  mutable std::map<std::tuple<const Function *, StringRef, int64_t>, bool> known_;
};

/// The lowest IR version that has every feature which the model uses, and the feature that needs it.
std::pair<int, std::string> requiredIrVersion(const Model &model);

/// The domains that the function's nodes use; for the main function, those of every function.
DenseSet<StringRef> usedDomains(const Model &model, const Function &function);
void removeImports(Rewriter &rewriter, const Function &function, function_ref<bool(const OpsetImport &)> shouldGo);

} // namespace onnxlint
