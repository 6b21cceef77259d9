#include "cli/command_line.h"

#include <getopt.h>

namespace onnxlint::cli {

Expected<CommandLine> parseCommandLine(int argc, char **argv) {
  // The leading signs ask for paths in their place, and for a missing value to be told from an unknown option.
  std::string shortOptions = "-:";
  std::vector<option> longOptions;
  // What a configuration can turn on, --no-NAME turns off.
  llvm::StringMap<const OptionSpec *> negations;
  for (const OptionSpec &spec : optionSpecs()) {
    bool isFlag = spec.kind == OptionSpec::Flag;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals.
    longOptions.push_back({spec.name.data(), isFlag ? no_argument : required_argument, nullptr, 0});
    if (isFlag && spec.isConfigurable) {
      auto negation = negations.try_emplace(("no-" + spec.name).str(), &spec).first;
      longOptions.push_back({negation->getKeyData(), no_argument, nullptr, 0});
    }
    if (spec.shortName)
      shortOptions += std::string(1, spec.shortName) + (isFlag ? "" : ":");
  }
  longOptions.push_back({});

  CommandLine result{.layer = {.folder = absolutePath(".")}};
  optind = 0;
  for (int position = 1, index = 0, code = 0;
       (code = getopt_long(argc, argv, shortOptions.c_str(), longOptions.data(), &index)) != -1; position = optind) {
    if (code == 1) {
      result.paths.emplace_back(optarg);
      continue;
    }
    StringRef typed = StringRef(argv[position]).split('=').first;
    if (code == ':')
      return failure(str("{0} needs a value", typed));
    StringRef name = typed.starts_with("--") ? typed.drop_front(2) : "";
    if (const OptionSpec *negated = code == 0 ? negations.lookup(name) : nullptr) {
      result.layer.assignments.push_back({negated, "false"});
      continue;
    }
    // Looking the name up again refuses abbreviations, which a later option could make ambiguous.
    const OptionSpec *spec =
        code == 0 || code == '?'
            ? findOption(name)
            : llvm::find_if(optionSpecs(), [&](const OptionSpec &entry) { return entry.shortName == code; });
    if ((spec || negations.contains(name)) && code == '?')
      return failure(str("{0} takes no value", typed));
    if (!spec) {
      std::vector<std::string> known;
      for (const option &entry : llvm::drop_end(longOptions))
        known.push_back(str("--{0}", entry.name));
      return failure(str("there is no option {0}{1} (see --help)", typed, didYouMean(nearestName(typed, known))));
    }
    result.layer.assignments.push_back({spec, optarg ? optarg : ""});
  }
  result.paths.insert(result.paths.end(), argv + optind, argv + argc);
  return result;
}

Error checkUsage(const Options &options) {
  bool writes = options.fix || !options.output.empty(),
       prints = options.diff || options.printIr || !options.printAfter.empty() || options.timePasses;
  if (options.isolated && !options.config.empty())
    return failure("--config and --isolated contradict each other");
  if (options.diff && !options.output.empty())
    return failure("--diff writes nothing, so it cannot be used with -o");
  const Cut &cut = options.settings.cut;
  for (auto [name, isGiven] : {std::pair("--passes", !options.passes.empty()),
                               {"--opset", options.settings.opset.has_value()},
                               {"--simplify", options.simplify},
                               {"--cut-after", !cut.after.empty()},
                               {"--cut-before", !cut.before.empty()},
                               {"--expose", !cut.exposed.empty()}})
    if (isGiven && !writes && !prints)
      return failure(str("{0} needs -o, --fix, --diff or --print-ir", name));
  if (StringRef(options.output).ends_with_insensitive(".onnxtxt"))
    return failure("models are written in binary form, so the output cannot be a .onnxtxt file");
  for (const std::vector<std::string> *names : {&options.passes, &options.printAfter})
    if (Error error = PassManager::parse(*names, options.catalogue->passes).takeError())
      return error;
  return Error::success();
}

} // namespace onnxlint::cli
