#include "core/analysis/ranges/value_limits.h"

#include "core/analysis/ranges/bounds.h"
#include "core/analysis/ranges/input_trace.h"
#include "core/families/operator_info.h"
#include "core/support/text.h"

namespace onnxlint {
namespace {

void forEachStaticLookup(const Instance &facts, function_ref<void(const Value *indices, int64_t size)> visit) {
  forEachNode(*facts.function->body, [&](const Node &node) {
    for (const Lookup &lookup : lookupsOf(node, facts))
      if (lookup.size.isConstant())
        visit(node.operand(lookup.indices), lookup.size.offset());
  });
}

/// For `cumsum(mask) * mask + 1` and the like: the CumSum, and what is added to it.
std::pair<const Node *, double> runningCountBehind(const Value *value, const Instance &facts, const Bounds &bounds) {
  constexpr int kLongestChain = 8;
  auto isMask = [&](const Value *operand) { return bounds.of(operand).low >= 0 && bounds.of(operand).high <= 1; };
  double offset = 0;
  for (int step = 0; step < kLongestChain; ++step) {
    value = beforeLayoutChanges(value);
    const Node *node = value ? value->producer : nullptr;
    if (node && node->is("CumSum") && isMask(node->operand(0)))
      return {node, offset - static_cast<double>(node->intAttribute("exclusive", 0))};
    if (!node || node->operands.size() != 2)
      break;
    if (std::optional<double> term = facts[node->operand(1)].scalar(); term && (node->is("Add") || node->is("Sub")))
      offset += node->is("Add") ? *term : -*term;
    else if (!node->is("Mul") || !isMask(node->operand(1)))
      break;
    value = node->operand(0);
  }
  return {};
}

} // namespace

std::vector<ValueLimit> findValueLimits(AnalysisManager &analyses) {
  const Instance &facts = analyses.get<ShapeAnalysis>().main();
  DenseMap<const Value *, ValueLimit> byInput;
  forEachStaticLookup(facts, [&](const Value *indices, int64_t size) {
    std::optional<InputTrace> trace = traceToInput(indices, facts);
    if (!trace || !trace->offset || std::abs(*trace->offset) > INT32_MAX || size > INT32_MAX)
      return;
    auto lowest = -static_cast<int64_t>(*trace->offset);
    ValueLimit &limit = byInput.try_emplace(trace->input, ValueLimit{trace->input, lowest, INT64_MAX}).first->second;
    limit = {trace->input, std::max(limit.lowest, lowest), std::min(limit.highest, lowest + size - 1)};
  });
  std::vector<ValueLimit> found;
  for (const Declaration *input : analyses.model().graph().inputs)
    if (auto limit = byInput.find(input->value); limit != byInput.end())
      found.push_back(limit->second);
  return found;
}

std::vector<std::string> describeCountLimits(AnalysisManager &analyses) {
  const Instance &facts = analyses.get<ShapeAnalysis>().main();
  std::vector<std::string> lines;
  forEachStaticLookup(facts, [&](const Value *indices, int64_t size) {
    auto [count, offset] = runningCountBehind(indices, facts, analyses.get<Bounds>());
    std::optional<SmallVector<int64_t>> axis = count ? facts[count->operand(1)].ints() : std::nullopt;
    ArrayRef<Dim> shape = facts[count ? count->result() : nullptr].shape;
    size_t index = axis && axis->size() == 1 ? fromFront(axis->front(), shape.size()) : shape.size();
    if (index >= shape.size() || !shape[index].isSymbolic() || !dependsOnInputsAlone(shape[index]))
      return;
    std::string line =
        str("{0} <= {1}, not counting padding", shape[index], number(static_cast<double>(size - 1) - offset));
    if (!llvm::is_contained(lines, line))
      lines.push_back(line);
  });
  return lines;
}

} // namespace onnxlint
