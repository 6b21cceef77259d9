#include "cli/destinations.h"

#include "core/io/data_references.h"
#include "core/io/text_format.h"

#include <llvm/Support/Path.h>

#include <filesystem>

namespace onnxlint::cli {
namespace {

namespace fs = llvm::sys::fs;

struct Destination {
  StringRef path;
  /// The model that is written there; empty for a report.
  StringRef source;

  StringRef option() const { return source.empty() ? "--report" : "-o"; }
  std::string content() const { return source.empty() ? "a report" : source.str(); }
};
using Destinations = std::map<FileIdentity, Destination>;

const Destination *destinationAt(const Destinations &destinations, StringRef path) {
  auto found = destinations.find(FileIdentity::of(path));
  return found == destinations.end() ? nullptr : &found->second;
}

/// Whether the file is plainly what an earlier run left there, and so no model's data.
bool isEarlierOutput(StringRef path) {
  constexpr std::array<StringRef, 4> kReportOpenings{R"({"version":1,"files":[)", "/sarif-2.1.0.json",
                                                     R"(<testsuites name="onnx-lint")", "<!doctype html>"};
  constexpr uint64_t kInspectedBytes = 128;
  std::unique_ptr<InputFile> file;
  if (llvm::errorToBool(InputFile::open(path).moveInto(file)))
    return false;
  SmallVector<char> head(std::min(kInspectedBytes, file->size()));
  auto isInHead = [&](StringRef opening) { return StringRef(head.data(), head.size()).contains(opening); };
  return (!llvm::errorToBool(file->read(0, head)) && llvm::any_of(kReportOpenings, isInHead)) || looksLikeModel(path);
}

/// The models of the run, and those in the folder of one of them or of a destination.
std::set<std::string> modelsNearby(ArrayRef<Job> jobs, const Destinations &destinations) {
  std::set<std::string> models;
  std::map<FileIdentity, std::string> folders;
  auto addFolderOf = [&](StringRef path) { folders.try_emplace(FileIdentity::of(folderOf(path)), folderOf(path)); };
  for (const Job &job : jobs) {
    models.insert(job.path);
    if (!job.options.compare.empty())
      models.insert(job.options.compare);
    addFolderOf(job.path);
  }
  for (const auto &[identity, destination] : destinations)
    addFolderOf(resolvedPath(destination.path));
  for (const auto &[identity, folder] : folders) {
    std::error_code code;
    for (fs::directory_iterator entry(folder, code), end; !code && entry != end; entry.increment(code))
      if (StringRef path = entry->path(); path.ends_with_insensitive(".onnx") || isTextModelPath(path))
        models.emplace(llvm::sys::path::remove_leading_dotslash(path));
  }
  return models;
}

Error checkDataFiles(ArrayRef<Job> jobs, Destinations destinations) {
  // An ordinary run writes new files or replaces its own, and then no model need be read.
  std::erase_if(destinations,
                [](const auto &entry) { return !entry.first.exists() || isEarlierOutput(entry.second.path); });
  if (destinations.empty())
    return Error::success();
  for (const std::string &model : modelsNearby(jobs, destinations)) {
    // A model that is a link may be loaded by either of its names.
    std::error_code ignored;
    std::filesystem::path given = model, real = canonical(given, ignored);
    for (const std::string &location : dataLocationsInFile(model))
      for (const std::filesystem::path &name : {given, real})
        if (const Destination *destination = destinationAt(destinations, (name.parent_path() / location).string()))
          return failure(str("{0} would overwrite {1}, which holds the external data of {2}", destination->option(),
                             destination->path, model));
  }
  return Error::success();
}

} // namespace

Expected<ResolvedPaths> checkDestinations(ArrayRef<Job> jobs, const Configurations &configurations,
                                          const Options &flags) {
  std::vector<Destination> wanted;
  std::vector<StringRef> inputs;
  for (const Job &job : jobs) {
    inputs.emplace_back(job.path);
    for (const FeedFile &feed : job.options.feeds)
      inputs.emplace_back(feed.path);
    if (!job.options.compare.empty())
      inputs.emplace_back(job.options.compare);
    if (!flags.output.empty())
      wanted.push_back({job.destination, job.path});
  }
  for (const Configuration &configuration : configurations.all())
    inputs.emplace_back(configuration.path);
  for (const std::string &path : flags.reports)
    wanted.push_back({path});
  if (wanted.empty())
    return ResolvedPaths();

  Destinations destinations;
  for (const Destination &destination : wanted)
    if (auto [other, isNew] = destinations.try_emplace(FileIdentity::of(destination.path), destination); !isNew)
      return failure(str("{0} and {1} would both be written to {2}{3}", other->second.content(), destination.content(),
                         destination.path, destination.source.empty() ? "" : "; name their common folder instead"));
  for (StringRef input : inputs)
    if (const Destination *destination = destinationAt(destinations, input))
      return failure(str("{0} would overwrite the input {1}{2}", destination->option(), input,
                         destination->source.empty() ? "" : "; use --fix alone to repair in place"));
  if (Error error = checkDataFiles(jobs, destinations))
    return error;
  ResolvedPaths paths;
  for (const Destination &destination : wanted)
    paths.insert(resolvedPath(destination.path));
  return paths;
}

} // namespace onnxlint::cli
