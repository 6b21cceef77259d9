#include "core/analysis/remedy_trial.h"

namespace onnxlint {
namespace {

class RemediedShapes : public ShapeAnalysis {
public:
  static constexpr StringRef kName = "remedied-shapes";
  explicit RemediedShapes(AnalysisManager &analyses) : ShapeAnalysis(analyses, {.triesRemedies = true}) {}
};

bool isContradicted(const Declaration &declaration, const ShapeAnalysis &shapes) {
  Fact fact = shapes.commonFact(*declaration.value);
  auto fits = [&](const Axis &axis, Dim size) {
    Dim claimed = axis.isStatic() ? *axis.size : shapes.meaningOf(axis.name);
    return (claimed - size).constant().value_or(0) == 0;
  };
  return fact.ranked && declaration.shape() && !std::ranges::equal(*declaration.shape(), fact.shape, fits);
}

} // namespace

RemedyTrial::RemedyTrial(AnalysisManager &analyses) {
  const ShapeAnalysis &written = analyses.get<ShapeAnalysis>(), &remedied = analyses.get<RemediedShapes>();
  forEachGraph(analyses.model(), [&](const Graph &graph) {
    for (const Declaration *entry : llvm::concat<const Declaration *const>(graph.outputs, graph.annotations)) {
      if (!isContradicted(*entry, remedied) || isContradicted(*entry, written))
        continue;
      // Back through the values whose shapes the faults hide.
      for (SmallVector<const Value *> pending{entry->value}; !pending.empty();) {
        const Value &value = *pending.pop_back_val();
        Fact fact = written.commonFact(value);
        bool isHidden = !fact.ranked || !llvm::all_of(fact.shape, dependsOnInputsAlone);
        if (isHidden && value.producer && contradictions_.try_emplace(value.producer, entry).second)
          forEachRead(*value.producer, [&](const Value &read) { pending.push_back(&read); });
      }
    }
  });
  bool areCertain = contradictions_.empty() && llvm::all_of(remedied.instances(), [](const Instance &instance) {
                      return llvm::all_of(instance.faults, [](const Fault &fault) {
                        return !fault.remedy.changesAttribute() || fault.remedy.isCertain;
                      });
                    });
  for (const Fault &fault : remedied.main().faults)
    if (fault.kind == Fault::Kind::MissingAttribute)
      (supplied_[fault.node] = fault.remedy).isCertain &= areCertain;
}

} // namespace onnxlint
