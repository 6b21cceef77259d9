#include "passes/passes.h"

#include "core/ir/verifier.h"

namespace onnxlint::passes {

Pass verify() {
  return {"verify", "Check the IR and change nothing",
          [](Rewriter &rewriter, AnalysisManager &) -> Expected<PreservedAnalyses> {
            if (Error error = onnxlint::verify(rewriter.model()))
              return error;
            return PreservedAnalyses::all();
          }};
}

std::vector<Pass> builtin() {
  std::vector<Pass> all = simplifications();
  all.insert(all.end(), {annotateShapes(), bindDims(), convertOpset(), cut(), inlineFunctions(), moveWeightsIn(),
                         moveWeightsOut(), removeDeadCode(), sort(), uniqueNames(), verify()});
  std::ranges::sort(all, {}, &Pass::name);
  return all;
}

} // namespace onnxlint::passes
