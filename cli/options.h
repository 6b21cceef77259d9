#pragma once

#include "cli/driver.h"
#include "cli/patterns.h"
#include "driver/run.h"

namespace onnxlint::cli {

struct Format;
struct Suppression;

/// Everything that the command line and the configuration say, as it applies to one model.
struct Options : driver::Request {
  explicit Options(const Catalogue &catalogue);

  std::vector<const Suppression *> suppressions;
  std::string output;
  const Format *format;
  std::vector<std::string> reports;
  std::optional<bool> colour;
  std::vector<PathPattern> excludes;
  bool forceExclude = false;
  std::string config;
  bool isolated = false;

  // Requests that check no model.
  std::string explain, completions;
  bool listRules = false, listPasses = false, listTargets = false, help = false, showVersion = false;
};

struct OptionSpec;

/// The options from one place: the command line, a configuration file, or an override in one.
struct Layer {
  struct Assignment {
    const OptionSpec *option;
    std::string value;
    /// Such as `onnx-lint.toml:3`; empty on the command line.
    std::string place;
  };
  std::vector<Assignment> assignments;
  /// What its patterns are relative to. Absolute.
  std::string folder;

  /// Later layers win: a list replaces that of an earlier layer, unless the option is one that adds.
  Error applyTo(Options &options) const;
};

struct LayerState;

struct OptionSpec {
  enum Kind : uint8_t {
    Flag,
    Single,
    /// May be repeated.
    Repeated,
    /// May be repeated, and is split at commas.
    CommaList,
  };
  StringRef name;
  Kind kind;
  StringRef valueName, help;
  bool isConfigurable;
  Error (*apply)(LayerState &, StringRef value);
  char shortName = 0;
  /// The heading that it starts in --help.
  StringRef section;
};

/// In the order of --help.
ArrayRef<OptionSpec> optionSpecs();
const OptionSpec *findOption(StringRef name);

/// The rules that a name selects: a rule, a group, or `all`.
Expected<std::vector<const Rule *>> selectRules(const Catalogue &catalogue, StringRef selector);

} // namespace onnxlint::cli
