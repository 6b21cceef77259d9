#include "core/lint/withdrawals.h"
#include "core/support/limits.h"

namespace onnxlint {

FindingKey keyOf(const Diagnostic &diagnostic) {
  const Anchor &anchor = diagnostic.anchor;
  const Function *function = anchor.graph ? anchor.graph->function : nullptr;
  llvm::hash_code place =
      llvm::hash_combine(anchor.node ? anchor.node->id : UINT32_MAX, anchor.value ? anchor.value->id : UINT32_MAX,
                         anchor.operand.value_or(SIZE_MAX), anchor.attribute);
  llvm::hash_code owner =
      function ? llvm::hash_combine(function->domain, function->name, function->overload) : llvm::hash_code(0);
  // A DenseMap reserves the two highest keys.
  return llvm::hash_combine(diagnostic.finding.rule, owner, place, diagnostic.finding.message) >> 1;
}

void Withdrawals::learn(const Setback &setback) {
  ArrayRef<Setback::Suspect> suspects = setback.suspects;
  assert(!suspects.empty());
  bool isOutOfAttempts = ++setbacks_ > limits::kRepairAttempts;
  bool splits = !isOutOfAttempts && !setback.areAllAtFault && suspects.size() > 1;
  for (const Setback::Suspect &suspect : splits ? suspects.drop_front(suspects.size() / 2) : suspects) {
    if (isOutOfAttempts)
      reasonsByRule_.try_emplace(suspect.rule,
                                 "the fixes of this rule were withdrawn, since for one of them " + setback.reason);
    for (FindingKey finding : suspect.findings)
      if (splits)
        batches_[finding] = setbacks_;
      else
        reasons_.try_emplace(finding, "the fix was withdrawn, since " + setback.reason);
  }
}

void Withdrawals::applyTo(Diagnostic &diagnostic) const {
  if (setbacks_ == 0 || !diagnostic.hasFix())
    return;
  if (auto own = reasons_.find(keyOf(diagnostic)); own != reasons_.end())
    diagnostic.noFix(own->second);
  else if (auto shared = reasonsByRule_.find(diagnostic.finding.rule); shared != reasonsByRule_.end())
    diagnostic.noFix(shared->second);
}

} // namespace onnxlint
