#include "core/lint/rule.h"

namespace onnxlint::rules::inconsistent_domain_name {
namespace {

void check(const Node &node, RuleContext &context) {
  if (!node.op->inDefaultDomain || node.op->domain.empty())
    return;
  context.rate(context.report(node, "the node spells the default domain as \"ai.onnx\""), oddity::kDomainSpeltOut)
      .fix(Safety::Safe, "use the empty domain", [&node](Rewriter &rewriter) {
        rewriter.setOperator(node, rewriter.op(node.op->name, "", node.op->overload));
      });
}

void checkImports(RuleContext &context) {
  for (const Function *function : context.model.functions) {
    auto isSpelt = [](const OpsetImport &import) { return import.domain == "ai.onnx"; };
    if (llvm::none_of(function->imports, isSpelt) ||
        llvm::any_of(function->imports, [](const OpsetImport &import) { return import.domain.empty(); }))
      continue;
    context
        .rate(context.report(*function->body, "the opset import spells the default domain as \"ai.onnx\""),
              oddity::kDomainSpeltOut)
        .fix(Safety::Safe, "use the empty domain", [function](Rewriter &rewriter) {
          std::vector<OpsetImport> imports = function->imports;
          for (OpsetImport &import : imports)
            import.domain = canonicalDomain(import.domain);
          rewriter.setImports(*function, std::move(imports));
        });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "inconsistent-domain-name",
      .severity = Severity::Warning,
      .mayRaiseErrors = true,
      .fixes = Fixes::Always,
      .phase = FixPhase::Imports,
      .summary = "The default domain is spelt \"ai.onnx\" instead of being left empty.",
      .doc = "ONNX Runtime takes both spellings, but the checker and tools built on it find no such operator. The fix "
             "is safe.",
      .help = "leave domain empty for standard operators",
      .onModel = checkImports,
      .onNode = check,
  };
}

} // namespace onnxlint::rules::inconsistent_domain_name
