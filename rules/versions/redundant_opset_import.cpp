#include "core/lint/rule.h"
#include "passes/opset/imports.h"

namespace onnxlint::rules::redundant_opset_import {
namespace {

void check(RuleContext &context) {
  const Function &main = context.model.main();
  if (main.imports.size() < 2 || context.model.hasTrainingInfo)
    return;
  DenseSet<StringRef> used = usedDomains(context.model, main);
  DenseSet<std::pair<StringRef, int64_t>> seen;
  for (const Function *function : context.model.localFunctions())
    used.insert(function->domain);
  for (const OpsetImport &import : main.imports) {
    std::pair key(canonicalDomain(import.domain), import.version.value_or(0));
    bool isRepeat = !seen.insert(key).second, isUsed = used.contains(key.first);
    if (isUsed != isRepeat)
      continue;
    context
        .report({}, isRepeat ? "{0} is imported twice" : "{0} is imported, but no node uses it", domainLabel(key.first))
        .fix(Safety::Safe, "remove the import", [&main, key, isUsed](Rewriter &rewriter) {
          bool keepsOne = isUsed;
          removeImports(rewriter, main, [&](const OpsetImport &entry) {
            return std::pair(canonicalDomain(entry.domain), entry.version.value_or(0)) == key &&
                   !std::exchange(keepsOne, false);
          });
        });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "redundant-opset-import",
      .severity = Severity::Info,
      .fixes = Fixes::Always,
      .phase = FixPhase::Tidiness,
      .summary = "An opset import is repeated or unused.",
      .doc = "Exporters and optimisers leave these behind, and runtimes accept them. Removing them is safe.",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::redundant_opset_import
