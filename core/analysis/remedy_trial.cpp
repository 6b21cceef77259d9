#include "core/analysis/remedy_trial.h"

namespace onnxlint {
namespace {

class RemediedShapes : public ShapeAnalysis {
public:
  static constexpr StringRef kName = "remedied-shapes";
  explicit RemediedShapes(AnalysisManager &analyses) : ShapeAnalysis(analyses, {.triesRemedies = true}) {}
};

class RivalShapes : public ShapeAnalysis {
public:
  static constexpr StringRef kName = "rival-shapes";
  explicit RivalShapes(AnalysisManager &analyses)
      : ShapeAnalysis(analyses, {.triesRemedies = true, .triesRivals = true}) {}
};

bool isContradicted(const Declaration &declaration, const ShapeAnalysis &shapes) {
  Fact fact = shapes.commonFact(*declaration.value);
  auto fits = [&](const Axis &axis, Dim size) {
    Dim claimed = axis.isStatic() ? *axis.size : shapes.meaningOf(axis.name);
    return (claimed - size).constant().value_or(0) == 0;
  };
  return fact.ranked && declaration.shape() && !std::ranges::equal(*declaration.shape(), fact.shape, fits);
}

/// For each node before a declaration that the remedies make false: that declaration.
DenseMap<const Node *, const Declaration *> findContradictions(const Model &model, const ShapeAnalysis &written,
                                                               const ShapeAnalysis &remedied) {
  DenseMap<const Node *, const Declaration *> found;
  forEachGraph(model, [&](const Graph &graph) {
    for (const Declaration *entry : llvm::concat<const Declaration *const>(graph.outputs, graph.annotations)) {
      if (!isContradicted(*entry, remedied) || isContradicted(*entry, written))
        continue;
      // Back through the values whose shapes the faults hide.
      for (SmallVector<const Value *> pending{entry->value}; !pending.empty();) {
        const Value &value = *pending.pop_back_val();
        Fact fact = written.commonFact(value);
        bool isHidden = !fact.ranked || !llvm::all_of(fact.shape, dependsOnInputsAlone);
        if (isHidden && value.producer && found.try_emplace(value.producer, entry).second)
          forEachRead(*value.producer, [&](const Value &read) { pending.push_back(&read); });
      }
    }
  });
  return found;
}

} // namespace

RemedyTrial::RemedyTrial(AnalysisManager &analyses) {
  const ShapeAnalysis &written = analyses.get<ShapeAnalysis>(), &remedied = analyses.get<RemediedShapes>();
  contradictions_ = findContradictions(analyses.model(), written, remedied);
  for (const Instance &instance : remedied.instances())
    rivalries_ += llvm::count_if(instance.faults, [](const Fault &fault) { return !fault.rival.empty(); });
  if (rivalries_ > 0)
    rivalContradictions_ = findContradictions(analyses.model(), written, analyses.get<RivalShapes>());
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
