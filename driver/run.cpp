#include "driver/run.h"

#include "core/io/reader.h"
#include "core/io/save.h"
#include "core/ir/printer.h"
#include "core/lint/fixer.h"
#include "driver/comparison.h"
#include "driver/diff.h"
#include "driver/verify/verification.h"
#include "passes/cut.h"
#include "passes/passes.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/BuryPointer.h>

#include <set>

namespace onnxlint::driver {
namespace {

std::string graphText(const Model &model, TypeLabeller labelOf = nullptr) {
  std::string text;
  llvm::raw_string_ostream out(text);
  printModel(out, model, labelOf);
  return text;
}

Error notWritten(Error reason, StringRef context = "") {
  return reason ? failure("nothing was written, because " + context + toString(std::move(reason))) : Error::success();
}

/// One go at a model. If a fix goes wrong, it ends with a setback and has written nothing.
class Attempt {
public:
  Attempt(const Request &request, const File &file, const Withdrawals &withdrawals, FileReport &report)
      : file_(file), request_(request), settings_(request.settings), lint_(request.lint), report_(report),
        timings_(request.timePasses ? &ownTimings_ : nullptr) {
    lint_.withdrawals = &withdrawals;
    if (!request.feeds.empty() && request.feedsFitResult())
      settings_.adopt(request.feeds.front());
  }

  std::optional<Setback> setback;

  void run() {
    if (read()) {
      AnalysisManager &analyses = analyses_.emplace(*model_, settings_, timings_);
      std::string before = request_.diff ? graphText(*model_) : "";
      if (request_.simplify || !settings_.cut.empty() || llvm::is_contained(request_.passes, "simplify"))
        report_.census.emplace().count(*model_, &Census::Row::before);
      if (request_.verify && (wantsFixes() || request_.transforms() || !request_.passes.empty()))
        original_.emplace(analyses, feedsOfReference(), true);
      Error error = request_.passes.empty() ? checkAndChange(analyses) : runNamedPasses();
      if (!error)
        error = checkAgainstOthers();
      if (!error) {
        describe(analyses, before);
        error = save();
      }
      if (error) {
        report_.failure = toString(std::move(error));
        report_.census.reset();
      }
      // What was not written did not happen.
      if (changed_ && report_.output.empty() && !request_.printIr) {
        report_.findings = std::move(initial_);
        llvm::append_range(report_.findings, foundByComparing_);
        report_.applied.clear();
        report_.actions = std::move(verdicts_);
      }
    }
    llvm::raw_string_ostream out(report_.timings);
    if (timings_)
      timings_->print(out);
  }

private:
  bool read() {
    Timings::Scope timer(timings_, "read");
    llvm::handleAllErrors(
        readModel(file_.path).moveInto(model_),
        [&](const NotAModel &wrong) {
          const Rule *rule = request_.catalogue->findRule(wrong.pastLimit ? "cannot-check" : "not-a-model");
          Finding finding{.rule = rule,
                          .message = wrong.verdict.message,
                          .help = wrong.verdict.help,
                          .whyNoFix = rule->whyNoFix.str()};
          // Selecting other rules does not make an unreadable file pass; only a suppression does.
          if (!lint_.isSuppressed || !lint_.isSuppressed(finding))
            report_.findings.push_back(std::move(finding));
        },
        [&](const llvm::ErrorInfoBase &other) {
          report_.failure = str("cannot read {0}: {1}", file_.path, other.message());
          report_.isPathFailure = true;
        });
    return model_ != nullptr;
  }

  std::string typedGraphText() {
    const auto &shapes = analyses_->get<ShapeAnalysis>();
    return graphText(*model_, [&](const Value &value) { return str("{0}", shapes.commonFact(value)); });
  }

  Expected<bool> runPipeline(PassManager manager) {
    manager.onPassFinished([&](const Pass &pass) {
      if (llvm::is_contained(request_.printAfter, pass.name))
        report_.printedIr += str("# after {0}\n", pass.name) + typedGraphText();
    });
    Expected<bool> changed = manager.run(*model_, *analyses_);
    changed_ |= changed && *changed;
    return changed;
  }

  /// The next call of `passGate` judges what these passes, and any fixes after them, have done.
  Error runPasses(ArrayRef<std::string> names, const std::string &action) {
    Expected<PassManager> manager = PassManager::parse(names, request_.catalogue->passes);
    if (!manager)
      return manager.takeError();
    bool opensGate = !gate_;
    if (opensGate)
      gate_.emplace(*analyses_, fatal());
    Expected<bool> changed = runPipeline(std::move(*manager));
    if (changed && *changed) {
      fatal_.reset();
      if (!llvm::is_contained(report_.actions, action))
        report_.actions.push_back(action);
    } else if (opensGate) {
      gate_.reset();
    }
    return changed.takeError();
  }

  /// What is fatal in the model as it is now.
  std::vector<Linter::Fatal> &fatal() {
    if (!fatal_) {
      LintOptions errorsOnly;
      llvm::append_range(errorsOnly.unselected, llvm::make_pointer_range(request_.catalogue->rules));
      fatal_ = Linter(*analyses_, errorsOnly, true).fatal;
    }
    return *fatal_;
  }

  Error passGate() {
    std::optional<Gate> gate = std::exchange(gate_, std::nullopt);
    if (!gate)
      return Error::success();
    // The user asked for these passes, so only a stated target can object to them.
    std::vector<Linter::Fatal> faults = fatal();
    std::erase_if(faults, std::mem_fn(&Linter::Fatal::isForRuntimeOnly));
    const Linter::Fatal *fault = gate->findNew(*analyses_, faults);
    return fault ? notWritten(failure("the change " + Gate::describe(*fault))) : Error::success();
  }

  Error runNamedPasses() {
    std::vector<std::string> names = request_.passes;
    auto lacks = [&](StringRef name) { return !llvm::is_contained(names, name); };
    if (!settings_.cut.empty() && lacks("cut"))
      names.insert(names.begin(), "cut");
    if (request_.simplify && !file_.staticSizes.empty() && lacks("bind-dims"))
      names.insert(names.begin(), "bind-dims");
    if (settings_.opset && lacks("convert-opset"))
      names.emplace_back("convert-opset");
    if (request_.simplify && lacks("simplify"))
      names.emplace_back("simplify");
    assumeSizes(lacks("bind-dims") ? StatedSizes() : file_.staticSizes, settings_, *analyses_);

    if (Error error = runPasses(names, "ran " + joined(names)))
      return error;
    return passGate();
  }

  /// Lints, fixing what it may.
  Error lintAndFix(AnalysisManager &analyses, bool isFirst) {
    if (!wantsFixes()) {
      Linter linter(analyses, lint_, request_.transforms());
      report_.findings = linter.findings();
      fatal_ = std::move(linter.fatal);
      if (isFirst && request_.transforms())
        initial_ = report_.findings;
      return Error::success();
    }
    Fixer fixer(lint_, request_.unsafeFixes ? Safety::Unsafe : Safety::Safe);
    PassManager manager;
    manager.add(fixer.pass());
    if (Error error = runPipeline(std::move(manager)).takeError())
      return failure(setback.emplace(fixer.setbackFor(std::move(error))).reason);
    if (isFirst)
      initial_ = std::move(fixer.initial);
    report_.findings = std::move(fixer.remaining);
    fatal_ = std::move(fixer.fatal);
    llvm::move(fixer.applied, std::back_inserter(report_.applied));
    return Error::success();
  }

  bool wantsFixes() const { return request_.fix || (request_.diff && !request_.transforms()); }

  /// A model that stays dynamic must not be changed by what holds at one size only. So the sizes that make no axis
  /// static are hidden from the fixes and the conversion, and decide only what is reported.
  Error checkAndChange(AnalysisManager &analyses) {
    bool mayChange = wantsFixes() || request_.transforms(), bindsSizes = wantsFixes() || request_.simplify;
    StatedSizes checked = settings_.dims;
    // A plain check offers the fixes that adding --fix would apply.
    assumeSizes(bindsSizes || !mayChange ? file_.staticSizes : StatedSizes(), settings_, analyses);
    if (bindsSizes && !settings_.dims.empty()) {
      std::vector<std::string> unknown = passes::unknownAxes(analyses);
      if (Error error = runPasses({"bind-dims"}, "made the axes given by --dim static"))
        return error;
      std::erase_if(checked, [&](const auto &entry) {
        return settings_.dims.contains(entry.first) && !llvm::is_contained(unknown, entry.first);
      });
      assumeSizes({}, settings_, analyses);
    }
    if (checked == settings_.dims)
      return change(analyses);
    report_.findings = lintAtSizes(checked, settings_, analyses, lint_);
    if (!mayChange)
      return Error::success();

    std::vector<Finding> before = report_.findings;
    assumeSizes({}, settings_, analyses);
    Error error = change(analyses);
    report_.findings = error ? before : lintAtSizes(checked, settings_, analyses, lint_);
    initial_ = std::move(before);
    return error;
  }

  Error change(AnalysisManager &analyses) {
    if (Error error = cut())
      return error;
    if (Error error = lintAndFix(analyses, true))
      return error;
    if (Error error = passGate())
      return error;
    if (Error error = convert(analyses))
      return error;
    return simplify(analyses);
  }

  /// Before any fix, while the values have the names that the user knows. What is cut off need not be valid.
  Error cut() {
    if (settings_.cut.empty())
      return Error::success();
    std::string bypasses = passes::describeBypasses(*analyses_);

    bool onlyExposes = settings_.cut.after.empty() && settings_.cut.before.empty();
    Error error = runPasses({"cut"}, onlyExposes ? "added outputs" : "cut");
    if (!bypasses.empty())
      report_.actions.push_back(bypasses);
    return error;
  }

  /// Feeds that fit the result are run on both models anyway.
  std::optional<ArrayRef<FeedFile>> feedsOfReference() const {
    if (!request_.feedsFitResult())
      return request_.feeds;
    return request_.feeds.empty() || !settings_.cut.before.empty() ? std::optional(ArrayRef<FeedFile>()) : std::nullopt;
  }

  /// The further feeds, and the model of --compare.
  Error checkAgainstOthers() {
    if (request_.feeds.size() > 1 && request_.feedsFitResult() && request_.passes.empty())
      checkOtherFeeds();
    if (request_.compare.empty())
      return Error::success();
    Expected<std::unique_ptr<Model>> old = readModel(request_.compare);
    if (!old) {
      report_.isPathFailure = true;
      return failure(str("cannot read {0}: {1}", request_.compare, toString(old.takeError())));
    }
    // What callers may feed is the question, so what they do feed must not narrow it.
    Settings plain{.targets = settings_.targets, .customOperators = settings_.customOperators};
    AnalysisManager before(**old, plain), after(*model_, plain);
    {
      FindingSink sink(*request_.catalogue, lint_, foundByComparing_);
      compareInterfaces(before, after, sink);
    }
    FindingSink sorter(*request_.catalogue, lint_, report_.findings);
    llvm::append_range(report_.findings, foundByComparing_);
    if (request_.verify) {
      AnalysisManager asUsed(**old, settings_);
      compared_.emplace(asUsed, feedsOfReference(), false);
    }
    return Error::success();
  }

  void checkOtherFeeds() {
    auto keyOf = [](const Finding &finding) {
      return std::tuple(finding.rule, finding.message, finding.location.node, finding.location.value);
    };
    std::set<decltype(keyOf(Finding()))> known;
    for (const Finding &finding : report_.findings)
      known.insert(keyOf(finding));
    FindingSink sorter(*request_.catalogue, lint_, report_.findings);
    for (const FeedFile &feed : ArrayRef(request_.feeds).drop_front()) {
      Settings settings = settings_;
      settings.ranges = request_.settings.ranges;
      settings.adopt(feed);
      AnalysisManager analyses(*model_, settings);
      for (Finding &finding : Linter(analyses, lint_).findings())
        if (known.insert(keyOf(finding)).second) {
          finding.notes.push_back("it shows with the feed " + feed.path);
          finding.witness.reset();
          if (std::exchange(finding.fix, std::nullopt))
            finding.whyNoFix = "fixes follow the first feed";
          report_.findings.push_back(std::move(finding));
        }
    }
  }

  Error convert(AnalysisManager &analyses) {
    if (!settings_.opset)
      return Error::success();
    if (Error error = runPasses({"convert-opset"}, str("converted to opset {0}", *settings_.opset)))
      return error;
    if (Error error = lintAndFix(analyses, false))
      return error;
    if (model_->main().opset().value_or(*settings_.opset) != *settings_.opset)
      return notWritten(failure(str("the model cannot be valid for its target at opset {0}", *settings_.opset)));
    return passGate();
  }

  /// Folding can bring a fault to light, whose fix leaves more to fold.
  Error simplify(AnalysisManager &analyses) {
    constexpr int kMostTurns = 4;
    for (int turn = 0; request_.simplify && turn < kMostTurns; ++turn) {
      Error outcome = runPasses({"simplify"}, "simplified");
      bool hasChanged = gate_.has_value();
      if (outcome || !hasChanged)
        return outcome;
      size_t fixed = report_.applied.size();
      if (Error error = lintAndFix(analyses, false))
        return error;
      if (Error error = passGate(); error || report_.applied.size() == fixed)
        return error;
    }
    return Error::success();
  }

  void describe(AnalysisManager &analyses, StringRef before) {
    Timings::Scope timer(timings_, "describe");
    if (request_.passes.empty()) {
      report_.uncheckedNodes = analyses.get<ShapeAnalysis>().uncheckedNodes();
      forEachGraph(*model_, [&](const Graph &graph) { report_.nodes += graph.nodes.size(); });
    }
    if (report_.census)
      report_.census->count(*model_, &Census::Row::after);
    if (request_.summary || lint_.describeGraph)
      report_.contract = describeContract(analyses);
    if (request_.diff)
      report_.diff = unifiedDiff(file_.path, before, graphText(*model_));
    if (request_.printIr)
      report_.printedIr += typedGraphText();
  }

  Error runAt(StringRef path) {
    SmallVector<Reference, 2> references;
    if (original_ && changed_)
      references.push_back(std::move(*original_));
    if (compared_)
      references.push_back(std::move(*compared_));
    size_t earlier = report_.actions.size();
    Error error = verify(*analyses_, path, references, request_, report_);
    verdicts_.assign(report_.actions.begin() + static_cast<ptrdiff_t>(earlier), report_.actions.end());
    return error ? failure("--verify failed: " + toString(std::move(error))) : Error::success();
  }

  /// A change that is only shown is run from a temporary folder.
  Error runUnwritten() {
    if (!changed_)
      return runAt(file_.path);
    llvm::SmallString<128> folder;
    if (std::error_code code = llvm::sys::fs::createUniqueDirectory("onnx-lint", folder))
      return failure("cannot make a temporary folder (see TMPDIR): " + code.message());
    auto removal = llvm::make_scope_exit([&] { std::ignore = llvm::sys::fs::remove_directories(folder); });
    Expected<std::unique_ptr<StagedModel>> staged = StagedModel::write(*model_, (folder + "/model.onnx").str());
    return staged ? runAt((*staged)->temporaryPath()) : staged.takeError();
  }

  Error save() {
    bool isInPlace = file_.destination == file_.path;
    if (file_.destination.empty() || (isInPlace && !changed_))
      return request_.verify ? runUnwritten() : Error::success();
    if (isInPlace && model_->readFromText)
      return failure("a text model is not rewritten in place, since its comments would be lost; pass -o model.onnx");
    if (Error error = checkExternalData(*model_))
      return notWritten(std::move(error));
    Timings::Scope timer(timings_, "write");
    static const ResolvedPaths kNoOthers;
    std::unique_ptr<StagedModel> staged;
    Error error =
        StagedModel::write(*model_, file_.destination, file_.allDestinations ? *file_.allDestinations : kNoOthers)
            .moveInto(staged);
    if (!error && request_.verify)
      if (Error refusal = runAt(staged->temporaryPath()))
        return notWritten(std::move(refusal));
    if (!error)
      error = staged->commit();
    report_.isPathFailure = static_cast<bool>(error);
    report_.output = report_.isPathFailure ? "" : file_.destination;
    return error;
  }

  const File &file_;
  const Request &request_;
  Settings settings_;
  LintOptions lint_;
  FileReport &report_;
  Timings ownTimings_;
  Timings *timings_;
  std::unique_ptr<Model> model_;
  std::optional<AnalysisManager> analyses_;
  /// The findings before any change.
  std::vector<Finding> initial_;
  /// Nothing until the model, as it is now, has been linted.
  std::optional<std::vector<Linter::Fatal>> fatal_;
  std::optional<Gate> gate_;
  std::optional<Reference> original_, compared_;
  /// These stand even if the change is not written.
  std::vector<Finding> foundByComparing_;
  std::vector<std::string> verdicts_;
  bool changed_ = false;
};

} // namespace

Request::Request(const Catalogue &catalogue) : catalogue(&catalogue) {
  llvm::append_range(lint.rules, llvm::make_pointer_range(catalogue.rules));
  if (Targets assumed; !catalogue.assumedTarget.empty()) {
    llvm::cantFail(assumed.add(catalogue.assumedTarget, catalogue.targets));
    settings.targets.assumed = assumed.stated.front();
  }
}

FileReport run(const Request &request, const File &file) {
  Withdrawals withdrawals;
  while (true) {
    const Target *assumed = request.settings.targets.assumed.get();
    FileReport report{.path = file.path, .failOn = request.failOn, .runtime = assumed ? assumed->title() : ""};
    auto attempt = std::make_unique<Attempt>(request, file, withdrawals, report);
    try {
      attempt->run();
    } catch (const std::bad_alloc &) {
      report.failure = "there is not enough memory to check it";
    }
    if (attempt->setback) {
      withdrawals.learn(*attempt->setback);
      continue;
    }
    if (file.leaks)
      llvm::BuryPointer(std::move(attempt));
    return report;
  }
}

} // namespace onnxlint::driver
