#include "core/analysis/declared_type.h"
#include "passes/passes.h"

namespace onnxlint::passes {
namespace {

using Role = Declaration::Role;

void annotate(Rewriter &rewriter, const Value &value, const Fact &fact) {
  Type type = typeFor(fact, rewriter.arena());
  const Declaration *output = value.declaration(Role::Output);
  // An output's axis names are the user's, so only a missing shape is filled in.
  if (output && output->graph == value.graph) {
    if (!output->dataType().known() || (!output->shape() && fact.ranked && output->dataType() == fact.type))
      rewriter.setType(*output, type);
  } else if (const Declaration *old = value.declaration(Role::Annotation)) {
    if (fact.ranked || old->dataType() != fact.type)
      rewriter.setType(*old, type);
  } else {
    rewriter.declare(*value.graph, Role::Annotation, value, rewriter.arena().make(type));
  }
}

} // namespace

Pass annotateShapes() {
  return {"annotate-shapes", "Write the inferred types and symbolic shapes to value_info",
          [](Rewriter &rewriter, AnalysisManager &analyses) -> Expected<PreservedAnalyses> {
            const auto &shapes = analyses.get<ShapeAnalysis>();
            if (!shapes.exceededLimit().empty())
              return failure("shapes cannot be derived: " + shapes.exceededLimit());
            const auto &declarable = analyses.get<DeclarableShapes>();
            forEachNode(rewriter.model().graph(), [&](const Node &node) {
              for (const Value *result : node.results)
                if (result && shapes.main()[result].type.known())
                  annotate(rewriter, *result, declarable.of(*result));
            });
            return PreservedAnalyses::none();
          }};
}

} // namespace onnxlint::passes
