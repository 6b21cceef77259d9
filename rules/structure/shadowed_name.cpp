#include "core/analysis/names.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::shadowed_name {
namespace {

/// An input that the node does not pass was meant as the outer value; subgraph-signature needs its name.
bool isSurplusInput(const Value &value) {
  const Declaration *input = value.declaration(Declaration::Role::Input);
  std::optional<size_t> passed = passedInputCount(*value.graph->owner);
  return input && passed && !value.initializer && *passed < value.graph->inputs.size() &&
         llvm::is_contained(llvm::drop_begin(value.graph->inputs, *passed), input);
}

void check(RuleContext &context) {
  for (const NameAnalysis::Clash &clash : context.get<NameAnalysis>().clashes()) {
    const auto &[value, other, isVisible] = clash;
    if (value->graph == other->graph || clash.isHarmless() ||
        (isVisible && (value->producer || isSurplusInput(*value))))
      continue;
    Diagnostic &diagnostic =
        context
            .report(*value,
                    isVisible ? "\"{0}\" hides a value of an enclosing graph"
                              : "\"{0}\" is defined again later in an enclosing graph",
                    value->name)
            .fix(safeIf(!isVisible || !value->initializer), "rename the inner value",
                 [value = value](Rewriter &rewriter) { rewriter.rename(*value, rewriter.freshName(value->name)); });
    if (isVisible)
      context.rate(diagnostic, oddity::kShadowedName);
  }
}

} // namespace

Rule rule() {
  return {
      .name = "shadowed-name",
      .severity = Severity::Warning,
      .mayRaiseErrors = true,
      .fixes = Fixes::Always,
      .phase = FixPhase::Names,
      .summary = "A subgraph defines a name that an enclosing graph has too.",
      .doc = R"md(
The specification forbids an input or initializer that hides an outer name, although ONNX Runtime runs it. A name that
the outer graph reuses later loads or not, depending on the order that the runtime picks. Renaming is safe,
except for an initializer: ONNX Runtime may read the outer value in its place.
)md",
      .help = "prefix the names inside each subgraph",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::shadowed_name
