#pragma once

#include "cli/command_line.h"
#include "cli/configuration.h"

namespace onnxlint::cli {

/// One model to check.
struct Job {
  std::string path;
  /// Where the model is written, if it is.
  std::string destination;
  Options options;
  /// The sizes that the command line states. Unlike a configuration's, these may make an axis static.
  driver::StatedSizes commandLineSizes;
};

struct Discovered {
  /// In the order given, and by name within a folder.
  std::vector<Job> jobs;
  /// Folders that could not be searched.
  std::vector<std::string> problems;
  bool searchedFolder = false;
};

/// The options in force at a path: its configuration, then the command line.
Expected<Options> optionsAt(StringRef path, const CommandLine &commandLine, Configurations &configurations,
                            const Catalogue &catalogue);
Expected<Discovered> discover(const CommandLine &commandLine, Configurations &configurations, const Options &flags);

} // namespace onnxlint::cli
