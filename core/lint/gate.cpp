#include "core/lint/gate.h"

#include "core/analysis/downstream.h"

namespace onnxlint {
namespace {

SmallVector<const void *, 2> placesOf(const Anchor &anchor) {
  if (!anchor.node)
    return {anchor.value};
  SmallVector<const void *, 2> places{anchor.node};
  // Whoever reads it, it is one fault.
  if (anchor.value && anchor.value->kind == Value::Kind::Undefined)
    places.push_back(anchor.value);
  llvm::copy_if(anchor.node->results, std::back_inserter(places), [](const Value *result) { return result; });
  return places;
}

} // namespace

Gate::Gate(AnalysisManager &analyses, ArrayRef<Linter::Fatal> fatal)
    : mainNodeCount_(analyses.model().main().nodeCount) {
  if (fatal.empty())
    return;
  bool importIsRefused = false;
  for (const Linter::Fatal &entry : fatal) {
    importIsRefused |= !entry.anchor.graph && entry.rule->phase == FixPhase::Opset;
    if (entry.anchor.graph && !entry.anchor.graph->function->isMain)
      rulesInFunctions_.insert(entry.rule);
    for (const void *place : placesOf(entry.anchor))
      known_.insert({entry.rule, place});
    // A damaged constant, an input with no type, a name that means two things.
    if (entry.anchor.value && !entry.anchor.operand)
      uncheckedValues_.insert(entry.anchor.value);
  }
  for (const Instance &instance : analyses.get<ShapeAnalysis>().instances())
    for (const Fault &fault : instance.faults)
      uncheckedNodes_.insert(fault.node);
  const auto &operators = analyses.get<OperatorAnalysis>();
  auto isUndefined = [](const Use &use) { return use.value && use.value->kind == Value::Kind::Undefined; };
  forEachNode(analyses.model(), [&](const Node &node) {
    if (importIsRefused || operators.resolve(node).status > Resolution::Status::Custom ||
        llvm::any_of(node.operands, isUndefined))
      uncheckedNodes_.insert(&node);
  });
  for (const Node *node : uncheckedNodes_)
    for (const Value *result : node->results)
      if (result)
        uncheckedValues_.insert(result);
}

const Linter::Fatal *Gate::findNew(AnalysisManager &analyses, ArrayRef<Linter::Fatal> fatal) const {
  if (fatal.empty())
    return nullptr;
  Downstream downstream(analyses, uncheckedNodes_.getArrayRef(), uncheckedValues_.getArrayRef());
  auto wasUnchecked = [&](const Anchor &anchor) {
    auto has = [&](const Value *value) { return downstream.contains(value); };
    return anchor.node ? downstream.contains(anchor.node) || llvm::any_of(anchor.node->results, has)
                       : has(anchor.value);
  };
  for (const Linter::Fatal &entry : fatal) {
    auto isKnown = [&](const void *place) { return known_.contains({entry.rule, place}); };
    bool isInlined = rulesInFunctions_.contains(entry.rule) && analyses.model().localFunctions().empty() &&
                     (!entry.anchor.node || entry.anchor.node->id >= mainNodeCount_);
    if (llvm::none_of(placesOf(entry.anchor), isKnown) && !wasUnchecked(entry.anchor) && !isInlined)
      return &entry;
  }
  return nullptr;
}

} // namespace onnxlint
