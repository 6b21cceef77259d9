#include "core/analysis/contract.h"

#include "core/analysis/ranges/value_limits.h"
#include "core/analysis/symbolic/requirement_text.h"
#include "core/support/text.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringSet.h>

namespace onnxlint {
namespace {

std::vector<std::string> describeConstraints(const ShapeAnalysis &shapes) {
  std::vector<std::string> lines = describeRequirements(shapes.requirements());
  for (const Instance &instance : shapes.instances())
    for (const Choice &choice : instance.choices) {
      auto cases = llvm::to_vector(llvm::map_range(choice.branches, describeTogether));
      std::string line = cases.size() == 1 ? cases.front() : "(" + joined(cases, ") or (") + ")";
      if (!llvm::is_contained(cases, "") && !llvm::is_contained(lines, line))
        lines.push_back(line);
    }
  return lines;
}

} // namespace

Contract describeContract(AnalysisManager &analyses) {
  const Model &model = analyses.model();
  const auto &shapes = exactShapes(analyses);
  Contract contract{.producer = (model.producerName + " " + model.producerVersion).str(),
                    .irVersion = model.irVersion.value_or(0)};
  contract.producer = StringRef(contract.producer).trim().str();
  for (const OpsetImport &import : model.main().imports)
    contract.opsets.emplace_back(domainLabel(import.domain), import.version.value_or(0));
  forEachNode(model, [&](const Node &) { ++contract.nodes; });
  forEachTensor(model, [&](const TensorSite &site) { contract.weightBytes += site.tensor->data().bytes.size; });
  auto entry = [&](const Declaration &declared) {
    const Fact &fact = shapes.main()[declared.value];
    bool knowsLess = !fact.type.known() || !fact.ranked;
    return Contract::Entry{declared.value->name.str(),
                           knowsLess && declared.type ? str("{0}", *declared.type) : str("{0}", fact)};
  };
  for (const Declaration *input : model.graph().inputs)
    if (!input->value->initializer)
      contract.inputs.push_back(entry(*input));
  for (const Declaration *output : model.graph().outputs)
    contract.outputs.push_back(entry(*output));
  contract.constraints = describeConstraints(shapes);
  for (const auto &[input, lowest, highest] : findValueLimits(analyses))
    contract.limits.push_back(str("{0} <= {1} <= {2}", lowest, input->name, highest));
  llvm::append_range(contract.limits, describeCountLimits(analyses));
  return contract;
}

} // namespace onnxlint
