#include "core/lint/rule.h"
#include "core/ops/schema_table.h"
#include "passes/opset/edited_import.h"

namespace onnxlint::rules::ambiguous_opset_meaning {
namespace {

void readAsOpset(Rewriter &rewriter, const Settings &settings, int64_t written) {
  const Model &model = rewriter.model();
  int64_t imported = model.main().opset().value_or(written);
  for (const Function *function : model.functions)
    if (function->opset() == imported)
      rewriter.setOpset(*function, "", written);
  if (written > imported)
    return opset::raiseIrVersion(rewriter, schemas::irVersionFor(written));
  // Whoever raised the number wanted the newer opset. The model is valid again, so it can be converted to that.
  AnalysisManager analyses(model, settings);
  if (const opset::ModelPlan &plan = analyses.get<opset::Conversions>().toOpset(imported); plan.isPossible())
    plan.apply(rewriter);
}

void check(RuleContext &context) {
  const auto &edit = context.get<opset::EditedImport>();
  for (const auto &[node, older, newer] : edit.ambiguities()) {
    Diagnostic &diagnostic = context.report(
        *node, "{0} means something else at opset {1} than at opset {2}, and may have been written for either",
        *node->op, newer, older);
    diagnostic.note(str("{0} does not fit the imported opset", describe(*edit.evidence())));
    if (std::optional<int64_t> written = edit.likeliest())
      diagnostic.fixModel(
          {}, Safety::Unsafe, str("read the model as written for opset {0}", *written),
          [written, &settings = context.settings](Rewriter &rewriter) { readAsOpset(rewriter, settings, *written); });
  }
}

/// Any repair of a node may remove the evidence, and would let the model run with a meaning that was guessed.
void markGuesses(ArrayRef<Diagnostic *> fixable, RuleContext &context) {
  const Node *node = context.get<opset::EditedImport>().nodeInDoubt();
  for (Diagnostic *diagnostic : node ? fixable : ArrayRef<Diagnostic *>())
    if (traitsOf(diagnostic->phase).trustsOpset)
      diagnostic->makeGuess(str("it is unclear which opset {0} was written for", describe(*node)));
}

} // namespace

Rule rule() {
  return {
      .name = "ambiguous-opset-meaning",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Imports,
      .summary = "A hand-edited opset number has changed what a node computes.",
      .doc = R"md(
Softmax, RoiAlign, DFT and a few others changed their meaning but not their form. If other nodes do not fit the imported
opset, the number may have been raised or lowered by hand, and these may give other numbers with no error. Until that is
settled, every repair of a node is unsafe, and `--opset` is refused.

The unsafe fix takes the opset that all nodes fit, the likeliest by the IR version if several do. If that is older than
the import, it then converts the model.
)md",
      .help = "change the opset with --opset or by exporting again, never by editing the number",
      .whyNoFix = "no one opset fits every node",
      .onModel = check,
      .reviewFixes = markGuesses,
  };
}

} // namespace onnxlint::rules::ambiguous_opset_meaning
