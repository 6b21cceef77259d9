#pragma once

#include "core/lint/finding.h"
#include "core/pass/analysis_manager.h"

#include <llvm/Support/JSON.h>

namespace onnxlint::driver {

/// What a model is run on: a file, or a recipe for each input.
struct PlannedFeed {
  llvm::json::Object recipe;
  /// Such as `batch = 2, use_cache = 1`.
  std::string label;
  /// Feeds that stand for one use of the model, such as one branch. It fails only if they all do.
  size_t group = 0;
  /// It is run only if none before it in its group has.
  bool isSpare = false;
  /// The user gave it, or all its sizes.
  bool isStated = false;
  /// An input that may mean anything, so that a failure may be the feed's fault.
  std::string guessedInput;
  /// The finding whose witness it is.
  std::optional<size_t> finding;
};

llvm::json::Value toJSON(const PlannedFeed &feed); // NOLINT(readability-identifier-naming)

/// The stated feeds; without any, feeds that meet the model's constraints, for each branch that an input selects. Then
/// the witnesses of the findings.
Expected<std::vector<PlannedFeed>> planFeeds(AnalysisManager &analyses, ArrayRef<FeedFile> files,
                                             ArrayRef<Finding> findings);

} // namespace onnxlint::driver
