#pragma once

#include "driver/findings.h"
#include "driver/run.h"
#include "driver/verify/feeds.h"

#include <llvm/ADT/StringSet.h>

namespace onnxlint::driver {

/// A model that the one under test should agree with, as it was when this was made.
struct Reference {
  /// It has no feeds of its own without `files`, and made-up ones if there are none.
  Reference(AnalysisManager &analyses, std::optional<ArrayRef<FeedFile>> files, bool isOriginal);

  std::string path;
  /// The model before it was changed, as opposed to that of --compare.
  bool isOriginal;
  /// At the sizes that it takes. Empty if none can be made up.
  std::vector<PlannedFeed> feeds;
  /// Those that its main graph defines, and those of them that are its inputs or outputs.
  llvm::StringSet<> values, interface;
  bool holdsHalves;
};

/// Runs the model that `analyses` has, which is stored at `path`, and adds what it finds to the report. It fails if the
/// run could not be made, or if a changed model does not run or, after safe fixes only, gives other values than its
/// original.
Error verify(AnalysisManager &analyses, StringRef path, ArrayRef<Reference> references, const Request &request,
             FileReport &report);

} // namespace onnxlint::driver
