#include "core/analysis/liveness.h"
#include "core/lint/rule.h"
#include "core/ops/schema_table.h"
#include "passes/opset/imports.h"

#include <llvm/ADT/MapVector.h>

namespace onnxlint::rules::missing_opset_import {
namespace {

void offerMissingImport(RuleContext &context, Diagnostic &diagnostic, const Function &function, StringRef domain) {
  std::optional<int64_t> version = function.isMain ? std::nullopt : context.model.main().opset(domain);
  bool isGuess = false;
  if (std::optional<int> newest = schemas::newestOpset(domain); newest && version.value_or(0) < 1) {
    // The IR version dates the model. In other domains the oldest fit is what converters write.
    version.reset();
    for (int candidate = domain.empty() ? 7 : 1;
         candidate <= (domain.empty() ? context.settings.targets.highestOpset() : *newest); ++candidate)
      if ((!version || (domain.empty() && schemas::irVersionFor(candidate) <= context.model.irVersion)) &&
          context.get<OpsetFits>().of(function, domain, candidate))
        version = candidate;
    if (!version)
      return;
    isGuess = domain.empty();
  }
  diagnostic.fix(
      safeIf(!isGuess), str("import {0} at version {1}", domainLabel(domain), version.value_or(1)),
      [&function, domain, version](Rewriter &rewriter) { rewriter.setOpset(function, domain, version.value_or(1)); });
}

/// A runtime may inline a call into the main graph, where the callee's domain must then be imported.
void checkNestedCalls(RuleContext &context) {
  const Function &main = context.model.main();
  DenseSet<StringRef> seen;
  auto see = [&](const Node &node) {
    std::optional<int64_t> version = node.function().opset(node.op->domain);
    StringRef domain = node.op->domain;
    if (node.op->inDefaultDomain || main.opset(domain) || !context.operators.resolve(node).callee ||
        !seen.insert(domain).second || node.function().isMain || version < 1)
      return;
    context
        .rate(context.report(node, "the function {0} uses {1}, but the model has no opset import for it",
                             node.function().name, domain),
              oddity::kNestedCallNotImported)
        .fix(Safety::Safe, str("import {0} at version {1}", domain, *version),
             [&main, domain, version](Rewriter &rewriter) { rewriter.setOpset(main, domain, *version); });
  };
  for (const Function *function : context.model.functions)
    if (context.get<Liveness>().isCalled(*function))
      forEachNode(*function->body, see);
}

void check(RuleContext &context) {
  if (!context.model.localFunctions().empty())
    checkNestedCalls(context);
  for (const Function *function : context.model.functions) {
    llvm::MapVector<StringRef, const Node *> firstUsers;
    const Operator *previous = nullptr;
    forEachNode(*function->body, [&](const Node &node) {
      if (!previous || previous->domain != node.op->domain)
        firstUsers.insert({canonicalDomain(node.op->domain), &node});
      previous = node.op;
    });
    if (function->isMain && function->imports.empty())
      firstUsers.insert({"", nullptr});
    for (auto [domain, node] : firstUsers) {
      std::optional<int64_t> version = function->opset(domain);
      if (version > 0)
        continue;
      std::string owner = function->isMain ? "the model" : str("the function {0}", function->name);
      Diagnostic &diagnostic = context.report(node ? Anchor(*node) : Anchor(),
                                              version ? "{0} imports {1} at opset {2}, which does not exist"
                                                      : "{0} uses {1}, but has no opset import for it",
                                              owner, domainLabel(domain), version.value_or(0));
      if (!version && llvm::is_contained(context.settings.targets.ownDomains(), domain))
        context.rate(diagnostic, oddity::kOwnDomainNotImported);
      offerMissingImport(context, diagnostic, *function, domain);
    }
  }
}

} // namespace

Rule rule() {
  return {
      .name = "missing-opset-import",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Imports,
      .summary = "A domain is used but not imported, or is imported at a version below 1.",
      .doc = R"md(
The import says which version of each operator is meant. ONNX Runtime forgives a missing import of its own domains, so
that is a warning. The fix imports a version that every node fits. For the default domain that is a guess, since some
operators changed their meaning but not their form.
)md",
      .help = "pass opset_imports=model.opset_import to onnx.helper.make_model when rebuilding a model",
      .whyNoFix = "no one opset fits every node",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::missing_opset_import
