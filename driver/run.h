#pragma once

#include "core/analysis/contract.h"
#include "core/support/file_identity.h"
#include "driver/catalogue.h"
#include "driver/census.h"
#include "driver/checked_sizes.h"

namespace onnxlint::driver {

/// What to do with a model. At first that is to lint it with every rule, for the assumed target.
struct Request {
  explicit Request(const Catalogue &catalogue);

  const Catalogue *catalogue;
  Settings settings;
  LintOptions lint;
  bool fix = false, unsafeFixes = false, simplify = false, diff = false, verify = false, summary = false;
  /// Each is checked by itself. Fixes follow the first.
  std::vector<FeedFile> feeds;
  /// The path of an earlier model to compare with.
  std::string compare;
  /// The difference that a run allows, as a share of an output's largest magnitude.
  std::optional<double> tolerance;
  double verifySeconds = 100;
  /// If there are any, they run in place of the rules.
  std::vector<std::string> passes;
  std::vector<std::string> printAfter;
  bool printIr = false, timePasses = false;
  Severity failOn = Severity::Error;

  /// With a cut, the feeds are the original's, unless they name a value that becomes an input.
  bool feedsFitResult() const {
    auto isNewInput = [&](const FedInput &input) { return llvm::is_contained(settings.cut.before, input.name); };
    return feeds.empty() || (settings.cut.before.empty() && settings.cut.after.empty()) ||
           llvm::any_of(feeds.front().inputs, isNewInput);
  }
  /// Whether it asks for a change that no rule does.
  bool transforms() const { return simplify || settings.opset || !settings.cut.empty(); }
};

struct File {
  std::string path;
  /// Where the model is written; empty to write nothing.
  std::string destination;
  /// Those of the request's sizes that a fix makes static. The model is only checked at the others.
  StatedSizes staticSizes;
  /// Everything that the caller writes, which the model's data must keep clear of.
  const ResolvedPaths *allDestinations = nullptr;
  /// Freeing a huge model takes time, which a program that is about to end may save.
  bool leaks = false;
};

/// All that happened to one file. Its strings are raw, so each format must escape them.
struct FileReport {
  std::string path;
  /// What the file has now. Errors come first.
  std::vector<Finding> findings;
  std::vector<Finding> applied;
  /// What was done besides fixes, such as "converted to opset 13".
  std::vector<std::string> actions;
  /// The path written, if any.
  std::string output;
  /// Why something that was asked for was not done.
  std::string failure;
  /// The failure is that a path could not be read or written.
  bool isPathFailure = false;
  /// The failure is that --verify could not do its work, which is no fault of the model.
  bool isUnverifiable = false;
  Severity failOn = Severity::Error;
  /// Such as "ONNX Runtime 1.26", for findings that block it.
  std::string runtime;
  size_t nodes = 0, uncheckedNodes = 0;
  std::optional<Contract> contract;
  /// Only if the model was to be simplified or cut.
  std::optional<Census> census;
  /// Already printable.
  std::string diff, printedIr, timings;

  bool fails() const { return !failure.empty() || hasSeverity(findings, failOn); }
};

/// The sequence for one model: read, bind sizes, cut, fix, convert, simplify, verify and commit. Safe to call from
/// several threads.
FileReport run(const Request &request, const File &file);

} // namespace onnxlint::driver
