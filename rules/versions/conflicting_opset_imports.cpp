#include "core/lint/rule.h"
#include "core/ops/schema_table.h"
#include "passes/opset/imports.h"
#include "passes/opset/offers.h"

namespace onnxlint::rules::conflicting_opset_imports {
namespace {

void checkRepeats(RuleContext &context, const Function &function) {
  DenseMap<StringRef, int64_t> last;
  DenseSet<StringRef> reported;
  for (const OpsetImport &import : llvm::reverse(function.imports)) {
    StringRef domain = canonicalDomain(import.domain);
    int64_t version = import.version.value_or(0), winner = last.try_emplace(domain, version).first->second;
    if (version == winner || !reported.insert(domain).second)
      continue;
    bool isLastWrong = !context.get<OpsetFits>().of(function, domain, winner) &&
                       context.get<OpsetFits>().of(function, domain, version);
    int64_t kept = isLastWrong ? version : winner;
    context
        .report(*function.body, "{0} is imported at both opset {1} and opset {2}", domainLabel(domain), version, winner)
        .severity(Severity::Warning)
        .fix(Safety::Safe,
             str("keep opset {0}, {1}", kept, isLastWrong ? "which every node fits" : "as ONNX Runtime does"),
             [&function, domain, kept](Rewriter &rewriter) {
               removeImports(rewriter, function, [&](const OpsetImport &entry) {
                 return canonicalDomain(entry.domain) == domain && entry.version.value_or(0) != kept;
               });
             });
  }
}

void checkAgainstModel(RuleContext &context, const Function &function) {
  std::optional<int64_t> outer = context.model.main().opset();
  if (outer < 1 || function.opset() < 1 || outer == function.opset())
    return;
  const Node *differing = nullptr;
  forEachNode(*function.body, [&](const Node &node) {
    const Resolution &resolution = context.operators.resolve(node);
    if (!differing && node.op->inDefaultDomain && resolution.status == Resolution::Status::Standard &&
        schemas::standard("", node.op->name, *outer) != resolution.schema)
      differing = &node;
  });
  if (differing)
    offerConversion(
        context,
        context.report(*differing,
                       "the function {0} imports opset {1} and the model opset {2}, between which {3} differs",
                       function.name, *function.opset(), *outer, *differing->op),
        std::max(*outer, *function.opset()));
}

void check(RuleContext &context) {
  for (const Function *function : context.model.functions) {
    checkRepeats(context, *function);
    checkAgainstModel(context, *function);
  }
}

} // namespace

Rule rule() {
  return {
      .name = "conflicting-opset-imports",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Imports,
      .summary = "A domain is imported at two versions.",
      .doc = R"md(
If the model repeats an import, ONNX Runtime takes the last and other tools the first; that is a warning. The fix keeps
the last, unless the nodes fit only the other.

If a function and its model import versions in which one of its operators differs, the model is invalid. The fix
converts both to the newer. That is unsafe if the operator's meaning differs too, since ONNX Runtime reads a function at
the model's opset.
)md",
      .help = "convert models to one opset before merging them",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::conflicting_opset_imports
