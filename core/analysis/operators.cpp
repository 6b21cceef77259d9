#include "core/analysis/operators.h"

#include "core/ops/schema_table.h"

namespace onnxlint {

OperatorAnalysis::OperatorAnalysis(AnalysisManager &analyses) : settings_(analyses.settings()) {
  // The last definition wins, as in ONNX Runtime.
  for (const Function *function : analyses.model().localFunctions())
    if (const Function *earlier = std::exchange(
            functions_[{canonicalDomain(function->domain), function->name, function->overload}], function))
      duplicates_.push_back(earlier);
}

const Resolution &OperatorAnalysis::resolveSlowly(const Node &node) const {
  std::optional<int64_t> opset = node.function().opset(node.op->domain);
  auto [entry, isNew] = resolutions_.try_emplace({node.op->id, opset});
  if (isNew)
    entry->second = lookUp(*node.op, opset);
  recent_.resize(std::max<size_t>(recent_.size(), node.op->id + 1));
  recent_[node.op->id] = {&node.function(), &entry->second};
  return entry->second;
}

Resolution OperatorAnalysis::lookUp(const Operator &op, std::optional<int64_t> imported) const {
  using enum Resolution::Status;
  StringRef domain = canonicalDomain(op.domain);
  const Function *callee = functions_.lookup({domain, op.name, op.overload});
  std::optional<int> newest = schemas::newestOpset(domain);
  // Only ONNX's own domains change enough between versions for a missing import to leave the meaning open.
  int64_t opset = imported.value_or(newest ? 0 : 1);
  if (newest && (opset < 1 || opset > *newest))
    return {.status = callee ? LocalFunction : NoUsableOpset, .callee = callee, .opset = opset};

  const Schema *standard = newest ? schemas::standard(domain, op.name, opset) : nullptr;
  if (standard && !standard->deprecated)
    return {Standard, standard, nullptr, opset};
  if (callee)
    return {LocalFunction, nullptr, callee, opset};
  if (!standard && settings_.targets.allHavePlugin(op.name))
    return {Custom, nullptr, nullptr, opset};
  if (const Schema *own = settings_.targets.ownSchema(domain, op.name, opset); own && !standard)
    return {Runtime, own, nullptr, opset};
  if (settings_.declaresCustom(domain, op.name))
    return {Custom, nullptr, nullptr, opset};
  if (standard)
    return {Deprecated, standard, nullptr, opset};
  ArrayRef<const Schema *> history = schemas::standardHistory(domain, op.name);
  if (history.empty())
    return {Unknown, nullptr, nullptr, opset};
  return {TooNew, history.front(), nullptr, opset};
}

} // namespace onnxlint
