#include "core/analysis/weight_scan.h"
#include "core/support/text.h"
#include "passes/opset/edited_import.h"
#include "passes/passes.h"

namespace onnxlint::passes {

Pass convertOpset() {
  return {"convert-opset", "Convert the model to the opset given by --opset",
          [](Rewriter &rewriter, AnalysisManager &analyses) -> Expected<PreservedAnalyses> {
            std::optional<int64_t> wanted = analyses.settings().opset;
            if (!wanted)
              return failure("convert-opset needs --opset");
            if (const Node *node = analyses.get<opset::EditedImport>().nodeInDoubt())
              return failure(str("cannot convert to opset {0}: it is unclear which opset {1} \"{2}\" was written for; "
                                 "--fix --unsafe-fixes takes the likeliest",
                                 *wanted, *node->op, node->name));
            const opset::ModelPlan &plan = analyses.get<opset::Conversions>().toOpset(*wanted);
            if (!plan.isPossible()) {
              const auto &[node, reason] = plan.obstacles.front();
              return failure(str("cannot convert to opset {0}: {1}{2}", *wanted,
                                 node ? str("{0} \"{1}\": ", *node->op, node->name) : "", reason));
            }
            plan.apply(rewriter);
            return PreservedAnalyses::none().preserve<WeightScan>();
          }};
}

} // namespace onnxlint::passes
