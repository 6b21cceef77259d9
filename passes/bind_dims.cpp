#include "core/analysis/declared_type.h"
#include "passes/passes.h"

#include <llvm/ADT/StringSet.h>

namespace onnxlint::passes {
namespace {

/// An axis keeps its name unless the graph shows its size. The name proves nothing: an axis that a filter shortens or a
/// loop lengthens is often called after the input's.
void bindDeclaration(Rewriter &rewriter, const Declaration &declaration, ArrayRef<Dim> sizes) {
  std::optional<ArrayRef<Axis>> declared = declaration.shape();
  if (!declared || declared->size() != sizes.size())
    return;
  SmallVector<Axis, 4> axes(*declared);
  bool changed = false;
  for (auto [axis, size] : llvm::zip_equal(axes, sizes))
    if (!axis.isStatic() && size.isConstant()) {
      axis = {.size = size.offset(), .rest = axis.rest};
      changed = true;
    }
  if (changed)
    rewriter.setShape(declaration, ArrayRef(axes));
}

/// A branch that fails at these sizes does no harm while it is not taken. Once they are declared, it can stop the load.
Error checkOpenBranches(AnalysisManager &analyses) {
  auto stopsLoad = [](const Fault &fault) { return fault.isRefusedByInference && !fault.isInDeadBranch; };
  const std::vector<Fault> &faults = analyses.get<ShapeAnalysis>().main().faults;
  if (llvm::none_of(faults, stopsLoad))
    return Error::success();
  Settings dynamic = analyses.settings();
  dynamic.dims.clear();
  AnalysisManager before(analyses.model(), dynamic);
  DenseSet<const Node *> known;
  for (const Fault &fault : before.get<ShapeAnalysis>().main().faults)
    known.insert(fault.node);
  for (const Fault &fault : faults)
    if (stopsLoad(fault) && !known.contains(fault.node))
      return failure("with these sizes static, a branch would stop the model from loading: " + fault.message);
  return Error::success();
}

} // namespace

std::vector<std::string> unknownAxes(AnalysisManager &analyses) {
  if (analyses.settings().dims.empty() && analyses.settings().dimRanges.empty())
    return {};
  llvm::StringSet<> known;
  for (const Declaration *input : analyses.model().graph().inputs)
    for (auto [index, axis] : llvm::enumerate(input->shape().value_or(ArrayRef<Axis>()))) {
      known.insert(axis.name);
      std::string positional = positionalAxisName(*input->value, index);
      auto wanted = analyses.settings().dims.find(positional);
      if (!axis.isStatic() || (wanted != analyses.settings().dims.end() && wanted->second == axis.size))
        known.insert(positional);
    }
  std::vector<std::string> unknown;
  for (const auto &[name, size] : analyses.settings().dims)
    if (!known.contains(name))
      unknown.push_back(name);
  for (const auto &[name, sizes] : analyses.settings().dimRanges)
    if (!known.contains(name))
      unknown.push_back(name);
  return unknown;
}

Pass bindDims() {
  return {"bind-dims", "Make the axes named by --dim static, and every size that follows from them",
          [](Rewriter &rewriter, AnalysisManager &analyses) -> Expected<PreservedAnalyses> {
            if (std::vector<std::string> unknown = unknownAxes(analyses);
                llvm::all_of(analyses.settings().dims,
                             [&](const auto &entry) { return llvm::is_contained(unknown, entry.first); }))
              return PreservedAnalyses::all();
            if (Error error = checkOpenBranches(analyses))
              return error;
            const auto &shapes = analyses.get<DeclarableShapes>();
            forEachGraph(rewriter.model(), [&](const Graph &graph) {
              for (const Declaration *entry :
                   llvm::concat<const Declaration *const>(graph.inputs, graph.outputs, graph.annotations))
                bindDeclaration(rewriter, *entry, shapes.of(*entry->value).shape);
            });
            return PreservedAnalyses::none();
          }};
}

} // namespace onnxlint::passes
