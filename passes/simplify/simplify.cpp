#include "passes/passes.h"
#include "passes/simplify/steps.h"

namespace onnxlint::passes {

std::vector<Pass> simplifications() {
  using namespace simplify;
  return {
      passOf("fold-constants", "Compute what depends on constants and static sizes alone",
             {spellOutDisputedSizes, padDisputedPoolsExactly, foldSmallConstants, foldTargets, foldLargeConstants}),
      passOf("inline-branches", "Replace each If whose condition is decided by its branch", {inlineDecidedBranches}),
      passOf("merge-chains", "Merge Reshapes, Transposes or Casts that follow each other", {mergeChains}),
      passOf("remove-no-ops", "Remove the nodes that give back an operand unchanged", {removeNoOps}),
      passOf("share-constants", "Make each constant an initializer, and keep one of those that are equal",
             {shareConstants}),
      passOf("share-nodes", "Keep one of the nodes that compute the same", {shareNodes}),
      // Sharing comes first so that nothing large is computed twice, and inlining last since nothing is known of
      // copies.
      passOf("simplify", "Fold, inline, merge, share and remove until nothing changes",
             {spellOutDisputedSizes, padDisputedPoolsExactly, foldSmallConstants, removeNoOps, mergeChains, foldTargets,
              shareConstants, shareNodes, foldLargeConstants, inlineDecidedBranches, inlineUsefulCalls}),
  };
}

} // namespace onnxlint::passes
