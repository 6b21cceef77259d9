#include "cli/discovery.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/Path.h>

namespace onnxlint::cli {
namespace {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

/// Installed packages ship models of their own, many of them invalid on purpose.
bool isSkippedFolder(StringRef name) {
  return name.starts_with(".") || name == "node_modules" || name == "site-packages";
}

class Search {
public:
  Search(const CommandLine &commandLine, Configurations &configurations, const Options &flags)
      : commandLine_(commandLine), configurations_(configurations), flags_(flags) {}

  Expected<Discovered> run() {
    for (StringRef given : commandLine_.paths) {
      bool isFolder = fs::is_directory(given);
      result_.searchedFolder |= isFolder;
      if (Error error = visit(given, isFolder ? "" : path::filename(given), isFolder, true))
        return error;
    }
    assignDestinations();
    return std::move(result_);
  }

private:
  /// `relative` is its path under an output folder.
  Error visit(StringRef found, StringRef relative, bool isFolder, bool wasNamed) {
    std::string absolute = absolutePath(found);
    Expected<Options> options = optionsAt(absolute, commandLine_, configurations_, *flags_.catalogue);
    if (!options)
      return options.takeError();
    if ((!wasNamed || options->forceExclude) &&
        llvm::any_of(options->excludes, [&](const PathPattern &pattern) { return pattern.matches(absolute); }))
      return Error::success();
    if (isFolder)
      return searchFolder(found, relative);
    if (seen_.insert(absolute).second)
      result_.jobs.push_back({found.str(), relative.str(), std::move(*options), flags_.settings.dims});
    return Error::success();
  }

  Error searchFolder(StringRef folder, StringRef relative) {
    std::vector<std::pair<std::string, bool>> entries;
    std::error_code code;
    // Links to folders are not followed, since they can form circles.
    for (fs::directory_iterator entry(folder, code, false), end; !code && entry != end; entry.increment(code)) {
      StringRef name = path::filename(entry->path());
      bool isFolder = fs::get_file_type(entry->path(), false) == fs::file_type::directory_file;
      // macOS leaves a "._" file of attributes beside each file that it copies to other systems.
      if (isFolder ? !isSkippedFolder(name) : name.ends_with_insensitive(".onnx") && !name.starts_with("._"))
        entries.emplace_back(path::remove_leading_dotslash(entry->path()), isFolder);
    }
    if (code)
      result_.problems.push_back(str("cannot search {0}: {1}", folder, code.message()));
    llvm::sort(entries);
    for (const auto &[found, isFolder] : entries) {
      llvm::SmallString<256> inner = relative;
      path::append(inner, path::filename(found));
      if (Error error = visit(found, inner, isFolder, false))
        return error;
    }
    return Error::success();
  }

  void assignDestinations() {
    StringRef output = flags_.output;
    bool isFolder =
        result_.searchedFolder || commandLine_.paths.size() > 1 || output.ends_with("/") || fs::is_directory(output);
    for (Job &job : result_.jobs) {
      if (output.empty()) {
        job.destination = flags_.fix && !flags_.diff ? job.path : "";
        continue;
      }
      llvm::SmallString<256> destination = output;
      if (isFolder)
        path::append(destination, job.destination);
      if (isFolder && path::extension(destination).equals_insensitive(".onnxtxt"))
        path::replace_extension(destination, ".onnx");
      job.destination = destination.str();
    }
  }

  const CommandLine &commandLine_;
  Configurations &configurations_;
  const Options &flags_;
  Discovered result_;
  llvm::StringSet<> seen_;
};

} // namespace

Expected<Options> optionsAt(StringRef absolute, const CommandLine &commandLine, Configurations &configurations,
                            const Catalogue &catalogue) {
  Options options(catalogue);
  Expected<const Configuration *> configuration = configurations.nearest(path::parent_path(absolute));
  // A model outside any project, such as an export in a temporary folder, is held to the working folder's settings.
  if (configuration && !*configuration)
    configuration = configurations.nearest(commandLine.layer.folder);
  if (!configuration)
    return configuration.takeError();
  if (Error error = *configuration ? (*configuration)->applyTo(options, absolute) : Error::success())
    return error;
  if (Error error = commandLine.layer.applyTo(options))
    return error;
  return options;
}

Expected<Discovered> discover(const CommandLine &commandLine, Configurations &configurations, const Options &flags) {
  return Search(commandLine, configurations, flags).run();
}

} // namespace onnxlint::cli
