#include "passes/dynamic_batch.h"
#include "core/analysis/declared_type.h"
#include "passes/declarations.h"
#include <llvm/ADT/Sequence.h>

namespace onnxlint {

std::shared_ptr<const Edit> planDynamicBatch(AnalysisManager &analyses, ArrayRef<const Value *> inputs) {
  const Model &model = analyses.model();
  const auto &written = analyses.get<ShapeAnalysis>();
  StringRef name =
      model.arena.save(written.meaningOf("batch").known() ? freshAxisName(written, *inputs.front(), 0) : "batch");
  ShapeAnalysis freed(analyses, {.batched = SmallVector<const Value *, 2>(inputs), .batchName = name});
  Dim batch = freed.meaningOf(name);
  auto limitsBatch = [&](const Requirement &need) { return llvm::is_contained(need.symbols(), batch.asSymbol()); };
  // A Reshape to [1, -1] takes any batch, and folds it into its rows.
  auto carriesBatch = [&](const Declaration *output) {
    return llvm::is_contained(freed.main()[output->value].shape, batch);
  };
  if (freed.uncheckedNodes() > 0 || llvm::any_of(freed.requirements(), limitsBatch) ||
      !llvm::all_of(model.graph().outputs, carriesBatch) ||
      llvm::any_of(freed.instances(),
                   [](const Instance &instance) { return !instance.faults.empty() || !instance.choices.empty(); }))
    return nullptr;

  std::vector<std::pair<const Declaration *, SmallVector<Axis, 4>>> shapes;
  forEachGraph(model, [&](const Graph &graph) {
    for (const Declaration *entry :
         llvm::concat<const Declaration *const>(graph.inputs, graph.outputs, graph.annotations)) {
      Fact fact = freed.commonFact(*entry->value);
      auto isFreed = [&](size_t axis) { return (*entry->shape())[axis].isStatic() && !fact.shape[axis].isConstant(); };
      if (entry->shape() && entry->shape()->size() == fact.rank() && llvm::any_of(llvm::seq(fact.rank()), isFreed))
        shapes.emplace_back(entry, correctedShape(*entry, fact, model.arena, isFreed));
    }
  });
  return std::make_shared<const Edit>([shapes](Rewriter &rewriter) {
    for (const auto &[entry, axes] : shapes)
      rewriter.setShape(*entry, ArrayRef(axes));
  });
}

} // namespace onnxlint
