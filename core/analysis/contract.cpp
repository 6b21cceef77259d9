#include "core/analysis/contract.h"

#include "core/analysis/ranges/value_limits.h"
#include "core/analysis/symbolic/requirement_text.h"
#include "core/support/text.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringExtras.h>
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

std::vector<std::pair<std::string, uint64_t>> mostFirst(const std::map<std::string, uint64_t> &counts) {
  std::vector<std::pair<std::string, uint64_t>> sorted(counts.begin(), counts.end());
  llvm::stable_sort(sorted, [](const auto &a, const auto &b) { return a.second > b.second; });
  return sorted;
}

} // namespace

std::vector<Contract::Entry> foldRepeats(ArrayRef<Contract::Entry> entries) {
  struct Series {
    const Contract::Entry *first;
    StringRef before, after;
    uint64_t lowest, highest;
  };
  std::vector<Series> all;
  DenseMap<std::tuple<StringRef, StringRef, StringRef>, size_t> open;
  for (const Contract::Entry &entry : entries) {
    StringRef before = StringRef(entry.name).take_until(llvm::isDigit),
              digits = StringRef(entry.name).substr(before.size()).take_while(llvm::isDigit),
              after = StringRef(entry.name).substr(before.size() + digits.size());
    uint64_t number = 0;
    if (!digits.getAsInteger(10, number) && digits == std::to_string(number)) {
      auto [place, isNew] = open.try_emplace({before, after, entry.type}, all.size());
      if (!isNew && all[place->second].highest + 1 == number) {
        all[place->second].highest = number;
        continue;
      }
      place->second = all.size();
    }
    all.push_back({&entry, before, after, number, number});
  }
  std::vector<Contract::Entry> folded;
  folded.reserve(all.size());
  for (const auto &[first, before, after, lowest, highest] : all)
    folded.push_back({lowest == highest
                          ? first->name
                          : (before + "{" + llvm::Twine(lowest) + ".." + llvm::Twine(highest) + "}" + after).str(),
                      first->type});
  return folded;
}

Contract describeContract(AnalysisManager &analyses) {
  const Model &model = analyses.model();
  const auto &shapes = exactShapes(analyses);
  Contract contract{.producer = (model.producerName + " " + model.producerVersion).str(),
                    .irVersion = model.irVersion.value_or(0)};
  contract.producer = StringRef(contract.producer).trim().str();
  for (const OpsetImport &import : model.main().imports)
    contract.opsets.emplace_back(domainLabel(import.domain), import.version.value_or(0));
  llvm::MapVector<const Operator *, uint64_t> nodes;
  forEachNode(model, [&](const Node &node) {
    ++contract.nodes;
    ++nodes[node.op];
  });
  std::map<std::string, uint64_t> operators, weights;
  for (auto [op, count] : nodes)
    operators[str("{0}", *op)] += count;
  std::map<ElemType, uint64_t> bytes;
  forEachTensor(model, [&](const TensorSite &site) { bytes[site.tensor->elem] += site.tensor->data().bytes.size; });
  for (auto [elem, size] : bytes) {
    weights[str("{0}", elem)] += size;
    contract.weightBytes += size;
  }
  contract.operators = mostFirst(operators);
  contract.weights = mostFirst(weights);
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
