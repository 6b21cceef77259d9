#include "core/pass/pass_manager.h"

#include "core/ir/verifier.h"
#include "core/support/text.h"

namespace onnxlint {

Expected<PassManager> PassManager::parse(ArrayRef<std::string> names, ArrayRef<Pass> known) {
  PassManager manager;
  for (StringRef name : names) {
    const auto *pass = llvm::find_if(known, [&](const Pass &candidate) { return candidate.name == name; });
    if (pass == known.end())
      return failure(
          str("there is no pass \"{0}\"{1} (see --list-passes)", name,
              didYouMean(nearestName(name, llvm::map_range(known, [](const Pass &entry) { return entry.name; })))));
    manager.add(*pass);
  }
  return manager;
}

Expected<bool> PassManager::run(Model &model, AnalysisManager &analyses) const {
  bool changed = false;
  for (const Pass &pass : passes_) {
    Timings::Scope timer(analyses.timings(), pass.name);
    for (bool isDue = true; isDue;) {
      Rewriter rewriter(model);
      Expected<PreservedAnalyses> preserved = pass.run(rewriter, analyses);
      if (!preserved)
        return preserved.takeError();
      rewriter.commit();
      isDue = pass.repeats && rewriter.changed();
      if (!rewriter.changed())
        continue;
      changed = true;
      analyses.invalidate(*preserved);
      Timings::Scope verifying(analyses.timings(), "verify");
      if (Error error = verify(model))
        return failure(str("after the pass {0}, {1}", pass.name, toString(std::move(error))));
    }
    if (hook_)
      hook_(pass);
  }
  return changed;
}

} // namespace onnxlint
