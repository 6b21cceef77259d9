#include "cli/options.h"

#include "cli/feed_file.h"
#include "cli/reports/report.h"
#include "core/ops/schema_table.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <cmath>

namespace onnxlint::cli {

struct LayerState {
  Options &options;
  const Layer &layer;
  /// Whether this is the layer's first assignment to the option.
  bool isFirst = false;
  bool isConfiguration = false;
  /// For each rule: how narrow the layer's narrowest selector for it is, and whether that enables it.
  std::map<const Rule *, std::pair<size_t, bool>> choices;
  /// For each rule: how narrow the selector is that set its severity.
  std::map<const Rule *, size_t> severityWidths;
};

namespace {

template <auto Member> Error setFlag(LayerState &state, StringRef value) {
  state.options.*Member = value != "false";
  return Error::success();
}

template <auto Member> Error setText(LayerState &state, StringRef value) {
  state.options.*Member = value;
  return value.empty() ? failure("the value is empty") : Error::success();
}

template <auto Member> Error addText(LayerState &state, StringRef value) {
  (state.options.*Member).push_back(value.str());
  return Error::success();
}

Expected<size_t> oneOf(StringRef value, ArrayRef<StringRef> choices) {
  const StringRef *found =
      llvm::find_if(choices, [&](StringRef choice) { return choice.equals_insensitive(value.trim()); });
  if (found == choices.end())
    return failure(
        str("\"{0}\" is not one of {1}{2}", value, joined(choices), didYouMean(nearestName(value, choices))));
  return found - choices.begin();
}

Error forEachSelected(LayerState &state, StringRef selector, function_ref<void(const Rule *, size_t selected)> visit) {
  if (selector.empty())
    return Error::success();
  Expected<std::vector<const Rule *>> rules = selectRules(*state.options.catalogue, selector);
  if (!rules)
    return rules.takeError();
  for (const Rule *rule : *rules)
    visit(rule, rules->size());
  return Error::success();
}

/// The narrower selector wins, and of two alike the one that ignores.
template <bool Enables> Error choose(LayerState &state, StringRef selector) {
  return forEachSelected(state, selector, [&](const Rule *rule, size_t selected) {
    std::pair choice(selected, Enables);
    auto &best = state.choices.try_emplace(rule, choice).first->second;
    best = std::min(best, choice);
  });
}

Error select(LayerState &state, StringRef selector) {
  if (state.isFirst)
    state.options.lint.rules.clear();
  return choose<true>(state, selector);
}

/// The narrower selector wins, since the keys of a TOML table have no order.
Error setSeverity(LayerState &state, StringRef entry) {
  if (entry.empty())
    return Error::success();
  if (!entry.contains('='))
    return failure(str("\"{0}\" is not of the form RULE=LEVEL, such as unused-input=error", entry));
  Expected<size_t> level = oneOf(entry.split('=').second, {"info", "warning", "error"});
  if (!level)
    return level.takeError();
  return forEachSelected(state, entry.split('=').first, [&](const Rule *rule, size_t selected) {
    size_t &narrowest = state.severityWidths.try_emplace(rule, selected).first->second;
    narrowest = std::min(narrowest, selected);
    if (selected == narrowest)
      state.options.lint.severities[rule] = static_cast<Severity>(*level);
  });
}

Error addTarget(LayerState &state, StringRef entry) {
  Targets &targets = state.options.settings.targets;
  if (state.isFirst)
    targets = {.assumed = targets.assumed};
  return entry.empty() ? Error::success() : targets.add(entry, state.options.catalogue->targets);
}

Error addInput(LayerState &state, StringRef entry) {
  std::vector<FedInput> &feed = state.options.settings.feed;
  if (state.isFirst)
    feed.clear();
  return entry.empty() ? Error::success() : FedInput::parse(entry).moveInto(feed.emplace_back());
}

Error addDim(LayerState &state, StringRef entry) {
  auto [axis, text] = entry.rsplit('=');
  auto [first, last] = text.split(':');
  int64_t low = 0, high = 0;
  if (entry.empty())
    return Error::success();
  bool isRange = text.contains(':');
  if (axis.trim().empty() || first.trim().getAsInteger(10, low) || low < 0 ||
      (isRange && (last.trim().getAsInteger(10, high) || high < low || high > INT32_MAX)))
    return failure(str("\"{0}\" is not of the form AXIS=N or AXIS=LOW:HIGH, such as batch=1 or length=1:512", entry));
  Settings &settings = state.options.settings;
  std::string name = axis.trim().str();
  settings.dims.erase(name);
  settings.dimRanges.erase(name);
  if (isRange)
    settings.dimRanges[name] = {low, high};
  else
    settings.dims[name] = low;
  return Error::success();
}

Error addFeed(LayerState &state, StringRef path) {
  if (state.isFirst)
    state.options.feeds.clear();
  if (path.empty())
    return Error::success();
  llvm::SmallString<256> whole = path;
  if (state.isConfiguration)
    llvm::sys::fs::make_absolute(state.layer.folder, whole);
  return readFeedFile(whole.str().str()).moveInto(state.options.feeds.emplace_back());
}

template <auto Member> Error setAmount(LayerState &state, StringRef text) {
  double amount = 0;
  if (text.trim().empty() || !llvm::to_float(text.trim(), amount) || !(amount >= 0 && amount <= INT32_MAX))
    return failure(str("\"{0}\" is no number from 0 up", text));
  state.options.*Member = amount;
  return Error::success();
}

Error addRange(LayerState &state, StringRef entry) {
  auto [input, text] = entry.rsplit('=');
  auto [low, high] = text.split(':');
  StatedRange range{};
  if (entry.empty())
    return Error::success();
  if (input.trim().empty() || !llvm::to_float(low.trim(), range.low) || !llvm::to_float(high.trim(), range.high) ||
      low.trim().empty() || high.trim().empty() || !std::isfinite(range.high - range.low))
    return failure(str("\"{0}\" is not of the form INPUT=LOW:HIGH with finite numbers, such as pixels=0:255", entry));
  if (range.low > range.high)
    return failure(str("\"{0}\" has its lowest number above its highest", entry));
  state.options.settings.ranges[input.trim().str()] = range;
  return Error::success();
}

Error setOpset(LayerState &state, StringRef value) {
  int64_t opset = 0;
  if (value.trim().getAsInteger(10, opset) || opset < 7 || opset > schemas::newestOpset())
    return failure(str("\"{0}\" is no opset from 7 to {1}", value, schemas::newestOpset().value_or(0)));
  state.options.settings.opset = opset;
  return Error::success();
}

template <auto Member> Error addCut(LayerState &state, StringRef value) {
  (state.options.settings.cut.*Member).push_back(value.str());
  return value.empty() ? failure("the value is empty") : Error::success();
}

Error setFormat(LayerState &state, StringRef value) {
  Expected<size_t> index =
      oneOf(value, llvm::to_vector(llvm::map_range(formats(), [](const Format &format) { return format.name; })));
  if (index)
    state.options.format = &formats()[*index];
  return index.takeError();
}

Error addReport(LayerState &state, StringRef path) {
  if (!formatForFile(path))
    return failure(str("the extension of \"{0}\" names no format; use .txt, .json, .sarif, .xml or .html", path));
  return addText<&Options::reports>(state, path);
}

Error setFailOn(LayerState &state, StringRef value) {
  Expected<size_t> index = oneOf(value, {"error", "warning"});
  if (index)
    state.options.failOn = *index == 0 ? Severity::Error : Severity::Warning;
  return index.takeError();
}

Error setColour(LayerState &state, StringRef value) {
  Expected<size_t> index = oneOf(value, {"never", "always", "auto"});
  if (index)
    state.options.colour = *index < 2 ? std::optional(*index == 1) : std::nullopt;
  return index.takeError();
}

} // namespace

ArrayRef<OptionSpec> optionSpecs() {
  using enum OptionSpec::Kind;
  static constexpr OptionSpec kSpecs[] = {
      {"fix", Flag, "", "Apply safe fixes, in place unless -o is given", false, setFlag<&Options::fix>, 0, "Repair"},
      {"unsafe-fixes", Flag, "", "Also fixes that guess, round or change the interface", true,
       setFlag<&Options::unsafeFixes>},
      {"output", Single, "PATH", "Write the model here; with several inputs, a folder", false,
       setText<&Options::output>, 'o'},
      {"diff", Flag, "", "Show what would change, and write nothing", false, setFlag<&Options::diff>},

      {"opset", Single, "N", "Convert the model to this opset", false, setOpset},
      {"simplify", Flag, "", "Fold constants, and remove what is needless", false, setFlag<&Options::simplify>},
      {"cut-after", Repeated, "VALUE", "Make these values the outputs", false, addCut<&Cut::after>},
      {"cut-before", Repeated, "VALUE", "Make these values the inputs", false, addCut<&Cut::before>},
      {"expose", Repeated, "PATTERN", "Add these values to the outputs", false, addCut<&Cut::exposed>},
      {"target", CommaList, "NAME[@VERSION]", "Where it must run; repeat for several", true, addTarget, 0,
       "How the model is used"},
      {"input", Repeated, "NAME[=TYPE]", "An input or pattern; repeat for the whole feed", true, addInput},
      {"feed", Repeated, "FILE.npz", "A real feed: its names, types, sizes and ranges", true, addFeed},
      {"dim", CommaList, "AXIS=N[:HIGH]", "Check at these sizes; --fix makes one N static", true, addDim},
      {"range", Repeated, "INPUT=LOW:HIGH", "The values that are fed to an input", true, addRange},
      {"custom-operator", CommaList, "NAME", "A DOMAIN or DOMAIN::OP that your runtime provides", true,
       [](LayerState &state, StringRef value) -> Error {
         if (!value.empty())
           state.options.settings.customOperators.push_back(value.str());
         return Error::success();
       }},
      {"verify", Flag, "", "Run it in ONNX Runtime, before it is written", true, setFlag<&Options::verify>, 0,
       "Running and comparing"},
      {"compare", Single, "OLD.onnx", "Tell what a caller of this model would notice", false,
       setText<&Options::compare>},
      {"tolerance", Single, "X", "The relative difference that --verify allows", true, setAmount<&Options::tolerance>},
      {"verify-timeout", Single, "S", "The time for --verify: 100, or 0 for no limit", true,
       setAmount<&Options::verifySeconds>},
      {"select", CommaList, "RULES", "Run only these rules or groups", true, select, 0, "Rules"},
      {"extend-select", CommaList, "RULES", "Also run these", true, choose<true>},
      {"ignore", CommaList, "RULES", "Do not run these", true, choose<false>},
      {"unfixable", CommaList, "RULES", "Report these, but never fix them", true,
       [](LayerState &state, StringRef value) {
         return forEachSelected(state, value,
                                [&](const Rule *rule, size_t) { state.options.lint.unfixable.insert(rule); });
       }},
      {"severity", CommaList, "RULE=LEVEL", "Report a rule as error, warning or info", true, setSeverity},
      {"fail-on", Single, "LEVEL", "The lowest that fails: error (default) or warning", true, setFailOn},
      {"config", Single, "FILE", "Use this configuration instead of the nearest", false, setText<&Options::config>, 0,
       "Files"},
      {"isolated", Flag, "", "Use no configuration", false, setFlag<&Options::isolated>},
      {"exclude", Repeated, "PATTERN", "Skip these paths when searching folders", true,
       [](LayerState &state, StringRef value) {
         return value.empty()
                    ? Error::success()
                    : PathPattern::parse(value, state.layer.folder).moveInto(state.options.excludes.emplace_back());
       }},
      {"force-exclude", Flag, "", "Skip them even when they are named", true, setFlag<&Options::forceExclude>},
      {"output-format", Single, "FORMAT", "full, concise, json, sarif, github, junit or html", true, setFormat, 0,
       "Output"},
      {"report", Repeated, "FILE", "Also write a .txt, .json, .sarif, .xml or .html file", false, addReport},
      {"summary", Flag, "", "Show inputs, outputs and axis constraints", false, setFlag<&Options::summary>},
      {"color", Single, "WHEN", "auto (default), always or never", false, setColour},
      {"passes", CommaList, "A,B", "Run only these passes, and no rules", false, addText<&Options::passes>, 0,
       "Passes"},
      {"print-ir", Flag, "", "Print the graph with its inferred types", false, setFlag<&Options::printIr>},
      {"print-after", CommaList, "PASS", "Print the graph after this pass", false, addText<&Options::printAfter>},
      {"time-passes", Flag, "", "Print where the time went", false, setFlag<&Options::timePasses>},
      {"explain", Single, "RULE", "Describe a rule, a group, or all", false, setText<&Options::explain>, 0,
       "Documentation"},
      {"list-rules", Flag, "", "List the rules", false, setFlag<&Options::listRules>},
      {"list-passes", Flag, "", "List the passes", false, setFlag<&Options::listPasses>},
      {"list-targets", Flag, "", "List the targets and their releases", false, setFlag<&Options::listTargets>},
      {"completions", Single, "SHELL", "Print a completion script for bash, zsh or fish", false,
       setText<&Options::completions>},
      {"help", Flag, "", "Show this text", false, setFlag<&Options::help>, 'h'},
      {"version", Flag, "", "Show the version", false, setFlag<&Options::showVersion>, 'V'},
  };
  return kSpecs;
}

const OptionSpec *findOption(StringRef name) {
  const OptionSpec *found = llvm::find_if(optionSpecs(), [&](const OptionSpec &spec) { return spec.name == name; });
  return found == optionSpecs().end() ? nullptr : found;
}

Options::Options(const Catalogue &catalogue) : Request(catalogue), format(&formats().front()) {}

Expected<std::vector<const Rule *>> selectRules(const Catalogue &catalogue, StringRef selector) {
  selector = selector.trim();
  std::vector<const Rule *> selected;
  NearestName nearest(selector);
  for (const Rule &rule : catalogue.rules)
    if (selector.equals_insensitive("all") || selector.equals_insensitive(rule.name) ||
        selector.equals_insensitive(rule.group))
      selected.push_back(&rule);
  if (!selected.empty())
    return selected;
  for (const Rule &rule : catalogue.rules) {
    nearest.consider(rule.name);
    nearest.consider(rule.group);
  }
  return failure(str("there is no rule or group \"{0}\"{1} (see --list-rules)", selector, didYouMean(nearest.best())));
}

Error Layer::applyTo(Options &options) const {
  LayerState state{options, *this};
  DenseSet<const OptionSpec *> seen;
  for (const auto &[option, value, place] : assignments) {
    SmallVector<StringRef> items{value};
    if (option->kind == OptionSpec::CommaList)
      items = llvm::to_vector(llvm::map_range(llvm::split(value, ','), [](StringRef item) { return item.trim(); }));
    for (StringRef item : items) {
      state.isFirst = seen.insert(option).second;
      state.isConfiguration = !place.empty();
      if (Error error = option->apply(state, item))
        return failure(
            str("{0}{1}: {2}", place.empty() ? "--" : place + ": ", option->name, toString(std::move(error))));
    }
  }
  std::vector<const Rule *> enabled;
  for (const Rule &rule : options.catalogue->rules) {
    auto choice = state.choices.find(&rule);
    if (choice == state.choices.end() ? llvm::binary_search(options.lint.rules, &rule) : choice->second.second)
      enabled.push_back(&rule);
  }
  options.lint.rules = std::move(enabled);
  options.lint.unselected.clear();
  std::ranges::set_difference(llvm::to_vector(llvm::make_pointer_range(options.catalogue->rules)), options.lint.rules,
                              std::back_inserter(options.lint.unselected));
  return Error::success();
}

} // namespace onnxlint::cli
