#include "core/lint/rule.h"
#include "core/ops/schema_table.h"
#include "passes/opset/imports.h"
#include "passes/opset/offers.h"

namespace onnxlint::rules::unsupported_opset {
namespace {

void checkTarget(RuleContext &context, const Target &target) {
  const Function &main = context.model.main();
  DenseSet<StringRef> seen;
  for (const OpsetImport &import : main.imports) {
    StringRef domain = canonicalDomain(import.domain);
    std::optional<int> highest = target.highestOpset(domain);
    if (!highest || import.version <= highest || import.version > schemas::newestOpset(domain).value_or(INT32_MAX) ||
        !seen.insert(domain).second)
      continue;
    Diagnostic &diagnostic =
        context.block(context.report({}, "the model imports {0} at opset {1}, but {2} takes at most {3}",
                                     domainLabel(domain), *import.version, target.title(), *highest),
                      target);
    highest = context.settings.targets.highestOpset(domain);
    if (!usedDomains(context.model, main).contains(domain))
      diagnostic.fix(Safety::Safe, "remove the unused import", [&main, domain](Rewriter &rewriter) {
        removeImports(rewriter, main, [&](const OpsetImport &entry) { return entry.domain == domain; });
      });
    else if (context.settings.opset == import.version)
      diagnostic.noFix("--opset asks for it");
    else if (domain.empty())
      offerConversion(context, diagnostic, *highest);
    else if (llvm::is_contained(target.ownDomains(), domain))
      diagnostic.fix(Safety::Safe, str("import it at version {0}", *highest),
                     [&main, domain, highest](Rewriter &rewriter) { rewriter.setOpset(main, domain, *highest); });
    else
      offerImport(context, diagnostic, main, domain, *highest);
  }
}

void check(RuleContext &context) {
  for (const Target &target : context.settings.targets.all())
    if (!target.description().reportsItself)
      checkTarget(context, target);
}

} // namespace

Rule rule() {
  return {
      .name = "unsupported-opset",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Opset,
      .summary = "An imported opset is newer than a target takes.",
      .doc = "The runtime refuses the model even if no node uses the domain. The safe fix converts the model down, or "
             "drops an unused import.",
      .help = "export at an opset that the runtime takes, or upgrade the runtime",
      .whyNoFix = "a node needs the newer opset",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::unsupported_opset
