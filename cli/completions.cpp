#include "cli/completions.h"

#include "cli/reports/report.h"

#include <llvm/ADT/SetVector.h>

namespace onnxlint::cli {
namespace {

/// The words that an option takes; empty if it takes free text or a path.
std::string choicesFor(const OptionSpec &spec, const Catalogue &catalogue) {
  llvm::SetVector<StringRef> words;
  if (spec.valueName == "RULES" || spec.valueName == "RULE")
    for (const Rule &rule : catalogue.rules)
      words.set_union(std::array{rule.group, rule.name});
  if (spec.name == "passes" || spec.name == "print-after")
    for (const Pass &pass : catalogue.passes)
      words.insert(pass.name);
  if (spec.name == "output-format")
    for (const Format &format : formats())
      words.insert(format.name);
  if (spec.name == "target")
    for (const TargetKind &kind : catalogue.targets)
      words.insert(kind.name);
  for (auto [name, fixed] :
       {std::pair("fail-on", "error warning"), {"color", "auto always never"}, {"completions", "bash zsh fish"}})
    if (spec.name == name)
      words.insert(fixed);
  return joined(words, " ");
}

void printBash(raw_ostream &out, const Catalogue &catalogue) {
  out << "_onnx_lint() {\n  local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD-1]} choices=\n"
         "  [[ $word == = ]] && word=\n  [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD-2]}\n  case $option in\n";
  for (const OptionSpec &spec : optionSpecs())
    if (std::string choices = choicesFor(spec, catalogue); !choices.empty())
      out << str("    --{0}) choices='{1}' ;;\n", spec.name, choices);
  out << "  esac\n  [[ $word == -* ]] && choices='"
      << joined(llvm::map_range(optionSpecs(), [](const OptionSpec &spec) { return ("--" + spec.name).str(); }), " ")
      << "'\n  COMPREPLY=($(compgen -P \"${word%\"${word##*,}\"}\" -W \"$choices\" -- \"${word##*,}\"))\n}\n"
         "complete -o default -F _onnx_lint onnx-lint\n";
}

void printZsh(raw_ostream &out, const Catalogue &catalogue) {
  out << "#compdef onnx-lint\n_onnx-lint() {\n  _arguments";
  for (const OptionSpec &spec : optionSpecs()) {
    std::string choices = choicesFor(spec, catalogue);
    std::string value =
        spec.kind == OptionSpec::Flag ? "" : str(":value:{0}", choices.empty() ? "_files" : "(" + choices + ")");
    out << str(" \\\n    \"*--{0}{1}[{2}]{3}\"", spec.name, value.empty() ? "" : "=", spec.help, value);
  }
  // It works both from a folder in $fpath and when sourced.
  out << " \\\n    '*:model:_files'\n}\n"
         "if [[ $funcstack[1] == _onnx-lint ]]; then _onnx-lint \"$@\"; else compdef _onnx-lint onnx-lint; fi\n";
}

void printFish(raw_ostream &out, const Catalogue &catalogue) {
  for (const OptionSpec &spec : optionSpecs()) {
    std::string choices = choicesFor(spec, catalogue);
    std::string value = spec.kind == OptionSpec::Flag ? "" : choices.empty() ? " -r" : " -x -a '" + choices + "'";
    out << str("complete -c onnx-lint -l {0}{1} -d \"{2}\"\n", spec.name, value, spec.help);
  }
}

} // namespace

Error printCompletions(raw_ostream &out, StringRef shell, const Catalogue &catalogue) {
  for (auto [name, print] : {std::pair("bash", &printBash), {"zsh", &printZsh}, {"fish", &printFish}})
    if (shell.equals_insensitive(name)) {
      print(out, catalogue);
      return Error::success();
    }
  return failure(str("--completions: \"{0}\" is not one of bash, zsh, fish", shell));
}

} // namespace onnxlint::cli
