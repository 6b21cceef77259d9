#include "cli/documentation.h"

#include "cli/completions.h"
#include "core/lint/exporter.h"

namespace onnxlint::cli {
namespace {

StringRef fixesWord(Fixes fixes) { return std::array{"never", "sometimes", "always"}[static_cast<size_t>(fixes)]; }

void printHelp(raw_ostream &out) {
  out << "Find and repair faults in ONNX models.\n\n"
         "Usage: onnx-lint [OPTIONS] PATH...    models, or folders to search for *.onnx\n";
  for (const OptionSpec &spec : optionSpecs()) {
    if (!spec.section.empty())
      out << '\n' << spec.section << ":\n";
    std::string shortName = spec.shortName ? str("-{0}, ", spec.shortName) : "";
    out << str("  {0,-25}{1}\n", str("{0}--{1} {2}", shortName, spec.name, spec.valueName), spec.help);
  }
  out << "\nSettings also come from the nearest onnx-lint.toml or pyproject.toml.\n"
         "--no-FLAG turns off a flag that is set there.\n\n"
         "Exit code: 0 if nothing at or above --fail-on remains, 1 if something does,\n"
         "2 for bad usage or a path that cannot be read or written.\n";
}

void listRules(raw_ostream &out, ArrayRef<Rule> rules) {
  StringRef group;
  for (const Rule &rule : rules) {
    if (rule.group != group)
      out << (group.empty() ? "" : "\n") << rule.group << ":\n";
    group = rule.group;
    out << str("  {0,-32}{1,-9}{2,-5}{3}\n", rule.name, severityName(rule.severity),
               rule.fixes == Fixes::Never ? "" : "fix", rule.summary);
  }
}

void listTargets(raw_ostream &out, ArrayRef<TargetKind> kinds) {
  for (const TargetKind &kind : kinds) {
    out << str("{0,-20}{1}\n", kind.name, kind.summary);
    if (!kind.releases.empty())
      out << str("{0,-20}{1}: {2}\n", "",
                 kind.make(kind.releases.back())->description().isMeasured ? "measured" : "published",
                 joined(kind.releases, " "));
  }
}

} // namespace

std::string explainRule(const Rule &rule) {
  std::string page = str("## {0}\n\n{1}\n\nGroup: {2}. Severity: {3}. Fix: {4}.\n\n{5}\n", rule.name, rule.summary,
                         rule.group, severityName(rule.severity), fixesWord(rule.fixes), rule.doc.trim());
  if (!rule.help.empty())
    page += str("\n**To avoid it:** {0}.\n", inWordsOf(Exporter::Unknown, rule.help));
  if (rule.fixes == Fixes::Never && !rule.whyNoFix.empty())
    page += str("\n**No fix:** {0}.\n", rule.whyNoFix);
  return page;
}

Expected<bool> printDocumentation(raw_ostream &out, const Options &options) {
  if (options.help) {
    printHelp(out);
  } else if (options.showVersion) {
    out << "onnx-lint " << version() << '\n';
  } else if (options.listRules) {
    listRules(out, options.catalogue->rules);
  } else if (options.listPasses) {
    for (const Pass &pass : options.catalogue->passes)
      out << str("{0,-20}{1}\n", pass.name, pass.summary);
  } else if (options.listTargets) {
    listTargets(out, options.catalogue->targets);
  } else if (!options.completions.empty()) {
    if (Error error = printCompletions(out, options.completions, *options.catalogue))
      return error;
  } else if (!options.explain.empty()) {
    Expected<std::vector<const Rule *>> rules = selectRules(*options.catalogue, options.explain);
    if (!rules)
      return rules.takeError();
    out << joined(llvm::map_range(llvm::make_pointee_range(*rules), explainRule), "\n");
  } else {
    return false;
  }
  return true;
}

} // namespace onnxlint::cli
