#include "cli/configuration.h"

#include "core/support/limits.h"

#include <llvm/Support/Path.h>

#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

namespace onnxlint::cli {
namespace {

constexpr StringRef kPyproject = "pyproject.toml";

bool matchesAny(ArrayRef<PathPattern> patterns, StringRef path) {
  return llvm::any_of(patterns, [&](const PathPattern &pattern) { return pattern.matches(path); });
}

Expected<std::string> readConfiguration(StringRef path) {
  Expected<std::unique_ptr<InputFile>> file = InputFile::open(path);
  if (!file)
    return file.takeError();
  if ((*file)->size() > limits::kConfigurationBytes)
    return failure(str("it is larger than the limit of {0}", byteSize(limits::kConfigurationBytes)));
  return (*file)->readText();
}

/// Turns TOML tables into layers. Throws a Problem, which names the file and line.
class TableReader {
public:
  struct Problem {
    std::string message;
  };

  TableReader(Configuration &configuration, const Catalogue &catalogue)
      : configuration_(configuration), catalogue_(catalogue),
        folder_(llvm::sys::path::parent_path(absolutePath(configuration.path))) {}

  void readRoot(const toml::table &table) {
    configuration_.layer = readLayer(table, {"override", "suppress"});
    for (const toml::table *entry : tablesAt(table, "override")) {
      if (!entry->contains("files"))
        fail(*entry, "an [[override]] needs files");
      configuration_.overrides.push_back({readFiles(*entry), readLayer(*entry, {"files"})});
    }
    for (const toml::table *entry : tablesAt(table, "suppress"))
      readSuppression(*entry);
  }

private:
  std::string placeOf(const toml::source_region &source) const {
    return str("{0}:{1}", configuration_.path, source.begin.line);
  }
  template <class Item> [[noreturn]] void fail(const Item &item, const std::string &message) const {
    throw Problem{str("{0}: {1}", placeOf(item.source()), message)};
  }
  template <class T> T orFail(const toml::node &node, Expected<T> value) const {
    if (!value)
      fail(node, toString(value.takeError()));
    return std::move(*value);
  }

  void rejectKey(const toml::key &key, ArrayRef<StringRef> known) const {
    fail(key, str("there is no key \"{0}\"{1}", key.str(), didYouMean(nearestName(key.str(), known))));
  }

  std::vector<const toml::table *> tablesAt(const toml::table &table, std::string_view key) const {
    std::vector<const toml::table *> tables;
    const toml::node *node = table.get(key);
    if (node && !node->is_array_of_tables() && !(node->is_array() && node->as_array()->empty()))
      fail(*node, str("write each {0} as a [[{0}]] table", key));
    for (size_t index = 0; node && index < node->as_array()->size(); ++index)
      tables.push_back(node->as_array()->get(index)->as_table());
    return tables;
  }

  std::string textOf(const toml::node &node) const {
    if (node.is_floating_point())
      return number(node.as_floating_point()->get());
    if (!node.is_string() && !node.is_integer())
      fail(node, node.is_array() ? "one value is expected here, not a list" : "a string or a number is expected here");
    return node.is_string() ? node.as_string()->get() : std::to_string(node.as_integer()->get());
  }

  /// One string, a list of them, or a table whose entries read as `key=value`.
  void forEachItem(const toml::node &node, function_ref<void(const toml::node &, std::string)> visit) const {
    if (const toml::array *list = node.as_array())
      for (const toml::node &item : *list)
        visit(item, textOf(item));
    else if (const toml::table *table = node.as_table())
      for (const auto &[key, item] : *table)
        visit(item, str("{0}={1}", key.str(), textOf(item)));
    else
      visit(node, textOf(node));
  }

  Layer readLayer(const toml::table &table, ArrayRef<StringRef> otherKeys) const {
    Layer layer{.folder = folder_};
    for (const auto &[key, node] : table) {
      if (llvm::is_contained(otherKeys, StringRef(key.str())))
        continue;
      const OptionSpec *option = findOption(key.str());
      if (option && !option->isConfigurable)
        fail(key, str("{0} can be given only on the command line", key.str()));
      if (!option) {
        SmallVector<StringRef> known(otherKeys);
        for (const OptionSpec &spec : optionSpecs())
          known.append(spec.isConfigurable ? 1 : 0, spec.name);
        rejectKey(key, known);
      }
      auto add = [&](const toml::node &item, std::string value) {
        layer.assignments.push_back({option, std::move(value), placeOf(item.source())});
      };
      if (option->kind == OptionSpec::Flag && !node.is_boolean())
        fail(node, str("{0} must be true or false", key.str()));
      if (option->kind == OptionSpec::Flag)
        add(node, node.as_boolean()->get() ? "true" : "false");
      else if (option->kind == OptionSpec::Single)
        add(node, textOf(node));
      else if (node.is_array() && node.as_array()->empty())
        add(node, "");
      else
        forEachItem(node, add);
    }
    // A fault shows at once, not only when a model meets the layer.
    Options trial(catalogue_);
    if (Error error = layer.applyTo(trial))
      throw Problem{toString(std::move(error))};
    return layer;
  }

  std::vector<PathPattern> readFiles(const toml::table &table) const {
    std::vector<PathPattern> files;
    if (const toml::node *node = table.get("files"))
      forEachItem(*node, [&](const toml::node &item, const std::string &text) {
        files.push_back(orFail(item, PathPattern::parse(text, folder_)));
      });
    return files;
  }

  void readSuppression(const toml::table &table) {
    constexpr std::array<StringRef, 5> kKeys{"rule", "files", "node", "value", "reason"};
    for (const auto &[key, node] : table)
      if (!llvm::is_contained(kKeys, StringRef(key.str())))
        rejectKey(key, kKeys);
    if (!table.contains("rule"))
      fail(table, "a [[suppress]] needs a rule");
    Suppression &suppression = configuration_.suppressions.emplace_back();
    suppression.line = table.source().begin.line;
    suppression.files = readFiles(table);
    forEachItem(*table.get("rule"), [&](const toml::node &item, const std::string &name) {
      llvm::append_range(suppression.rules, orFail(item, selectRules(catalogue_, name)));
    });
    for (auto [key, pattern] : {std::pair("node", &suppression.node), {"value", &suppression.value}})
      if (const toml::node *node = table.get(key))
        *pattern = orFail(*node, Pattern::parse(textOf(*node)));
  }

  Configuration &configuration_;
  const Catalogue &catalogue_;
  std::string folder_;
};

} // namespace

bool Suppression::matches(const Finding &finding) const {
  return llvm::is_contained(rules, finding.rule) && (!node || node->matches(finding.location.node)) &&
         (!value || value->matches(finding.location.value));
}

Error Configuration::applyTo(Options &options, StringRef modelPath) const {
  if (Error error = layer.applyTo(options))
    return error;
  for (const Override &entry : overrides)
    if (matchesAny(entry.files, modelPath))
      if (Error error = entry.layer.applyTo(options))
        return error;
  std::vector<const Suppression *> inForce;
  for (const Suppression &suppression : suppressions)
    if (suppression.files.empty() || matchesAny(suppression.files, modelPath))
      inForce.push_back(&suppression);
  options.suppressions = inForce;
  if (!inForce.empty())
    options.lint.isSuppressed = [inForce](const Finding &finding) {
      return llvm::count_if(inForce, [&](const Suppression *entry) {
               return entry->matches(finding) && (entry->wasUsed = true);
             }) > 0;
    };
  return Error::success();
}

Expected<const Configuration *> Configurations::load(StringRef path) {
  Expected<std::string> text = readConfiguration(path);
  if (!text)
    return failure(str("cannot read {0}: {1}", path, toString(text.takeError())));
  bool isPyproject = llvm::sys::path::filename(path) == kPyproject;
  // A syntax error in the settings of other tools is not ours to report.
  if (isPyproject && flags_.config.empty() && !StringRef(*text).contains_insensitive("onnx-lint") &&
      !StringRef(*text).contains_insensitive("onnx_lint"))
    return nullptr;
  try {
    toml::table document = toml::parse(*text);
    if (const toml::node *misspelt = document["tool"]["onnx_lint"].node())
      return failure(str("{0}:{1}: the table is called [tool.onnx-lint]", path, misspelt->source().begin.line));
    const toml::table *nested = document["tool"]["onnx-lint"].as_table(),
                      *root = nested || isPyproject ? nested : &document;
    if (!root)
      return flags_.config.empty() ? Expected<const Configuration *>(nullptr)
                                   : failure(str("{0} has no [tool.onnx-lint] table", path));
    Configuration &configuration = loaded_.emplace_back();
    configuration.path = path;
    TableReader(configuration, *flags_.catalogue).readRoot(*root);
    return &configuration;
  } catch (const toml::parse_error &error) {
    return failure(str("{0}:{1}: {2}", path, error.source().begin.line, error.description()));
  } catch (const TableReader::Problem &problem) {
    return failure(problem.message);
  }
}

Expected<const Configuration *> Configurations::nearest(StringRef folder) {
  if (!flags_.config.empty())
    return loaded_.empty() ? load(flags_.config) : &loaded_.front();
  if (flags_.isolated || folder.empty())
    return nullptr;
  if (auto known = byFolder_.find(folder); known != byFolder_.end())
    return known->second;
  const Configuration *found = nullptr;
  for (StringRef name : {StringRef("onnx-lint.toml"), kPyproject}) {
    llvm::SmallString<256> path = folder;
    llvm::sys::path::append(path, name);
    if (!found && llvm::sys::fs::exists(path))
      if (Error error = load(shortestPath(path)).moveInto(found))
        return error;
  }
  if (!found)
    if (Error error = nearest(llvm::sys::path::parent_path(folder)).moveInto(found))
      return error;
  return byFolder_[folder] = found;
}

} // namespace onnxlint::cli
