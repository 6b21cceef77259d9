#include "core/lint/rule.h"
#include "passes/declarations.h"

namespace onnxlint::rules::white_space_in_name {
namespace {

void check(RuleContext &context) {
  const Graph &graph = context.model.graph();
  DenseSet<StringRef> taken;
  auto interface = llvm::concat<const Declaration *const>(graph.inputs, graph.outputs);
  for (const Declaration *entry : interface)
    taken.insert(entry->value->name);
  for (const Declaration *entry : interface) {
    StringRef name = entry->value->name, trimmed = name.trim();
    if (name == trimmed || entry->value->initializer)
      continue;
    Diagnostic &diagnostic = context.report(*entry, "the {0} name \"{1}\" has white space around it",
                                            entry->role == Declaration::Role::Input ? "input" : "output", name);
    if (!trimmed.empty() && taken.insert(trimmed).second)
      diagnostic.fix(Safety::Unsafe, str("rename it to \"{0}\"", trimmed),
                     [value = entry->value, trimmed](Rewriter &rewriter) { claimName(rewriter, *value, trimmed); });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "white-space-in-name",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Interface,
      .summary = "An input or output name starts or ends with white space.",
      .doc = R"md(
The name looks right in every viewer, but a feed that spells it without the space is refused. The fix is unsafe because
it renames what callers may already use.
)md",
      .help = "look for a stray space in {inputs} or {outputs}",
      .whyNoFix = "the trimmed name is empty or taken",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::white_space_in_name
