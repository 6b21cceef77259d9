#include "core/lint/rule.h"
#include "targets/onnxruntime/onnxruntime.h"

namespace onnxlint::targets::onnxruntime {

namespace {

void checkLocale(const Node &node, RuleContext &context) {
  StringRef locale = node.stringAttribute("locale", "en_US.UTF-8");
  const auto *release = context.settings.targets.find<Release>();
  bool changesCase = node.stringAttribute("case_change_action", "NONE") != "NONE" ||
                     (node.attribute("stopwords") && node.intAttribute("is_case_sensitive", 0) == 0);
  if (!release || !node.op->inDefaultDomain || llvm::is_contained({"", "C", "POSIX", "C.UTF-8", "C.utf8"}, locale))
    return;
  if (!changesCase && release->outcomeOf("idle-locale", node.op) == Release::Outcome::Runs)
    return;
  context
      .report({node, "locale"},
              "StringNormalizer loads only where the locale {0} is installed, and slim containers lack it", locale)
      .concerns(*release)
      .fix(Safety::Unsafe, "set locale to \"C.UTF-8\"",
           [&node](Rewriter &rewriter) { rewriter.setAttribute(node, rewriter.stringAttribute("locale", "C.UTF-8")); });
}

} // namespace

Rule needsLocale() {
  return {
      .name = "needs-locale",
      .severity = Severity::Warning,
      .fixes = Fixes::Always,
      .phase = FixPhase::Target,
      .summary = "A StringNormalizer needs a locale that the machine may lack.",
      .doc = R"md(
ONNX Runtime changes letter case with the system's locale, by default `en_US.UTF-8`, and otherwise fails with "Failed to
construct locale". Most Linux images have `C.UTF-8`. Using it is unsafe: Windows lacks it, and a language may have case
rules of its own.
)md",
      .help =
          "install the locale in the image (apt-get install locales && locale-gen en_US.UTF-8), or export with another",
      .operators = "StringNormalizer",
      .onNode = checkLocale,
  };
}

} // namespace onnxlint::targets::onnxruntime
