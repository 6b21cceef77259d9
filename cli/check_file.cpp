#include "cli/check_file.h"

#include "cli/diff.h"
#include "cli/verify.h"
#include "core/io/reader.h"
#include "core/io/save.h"
#include "core/ir/printer.h"
#include "core/lint/fix_loop.h"
#include "core/lint/gate.h"
#include "passes/passes.h"

#include <llvm/Support/BuryPointer.h>

namespace onnxlint::cli {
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

class FileCheck {
public:
  FileCheck(const Job &job, const ResolvedPaths &destinations, FileReport &report)
      : job_(job), destinations_(destinations), options_(job.options), settings_(options_.settings), report_(report),
        timings_(options_.timePasses ? &ownTimings_ : nullptr) {}

  void run() {
    if (read()) {
      AnalysisManager &analyses = analyses_.emplace(*model_, settings_, timings_);
      std::string before = options_.diff ? graphText(*model_) : "";
      Error error = options_.passes.empty() ? checkAndChange(analyses) : runPipeline();
      if (!error) {
        describe(analyses, before);
        error = save(analyses);
      }
      if (error)
        report_.failure = toString(std::move(error));
      // What was not written did not happen.
      if (changed_ && report_.output.empty() && !options_.printIr) {
        report_.findings = std::move(initial_);
        report_.applied.clear();
        report_.actions.clear();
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
        readModel(job_.path).moveInto(model_),
        [&](const NotAModel &wrong) {
          const Rule *rule = options_.catalogue->findRule(wrong.pastLimit ? "cannot-check" : "not-a-model");
          Finding finding{.rule = rule,
                          .message = wrong.verdict.message,
                          .help = wrong.verdict.help,
                          .whyNoFix = rule->whyNoFix.str()};
          // Selecting other rules does not make an unreadable file pass; only a suppression does.
          if (!options_.lint.isSuppressed || !options_.lint.isSuppressed(finding))
            report_.findings.push_back(std::move(finding));
        },
        [&](const llvm::ErrorInfoBase &other) {
          report_.failure = str("cannot read {0}: {1}", job_.path, other.message());
          report_.isPathFailure = true;
        });
    return model_ != nullptr;
  }

  std::string typedGraphText() {
    const auto &shapes = analyses_->get<ShapeAnalysis>();
    return graphText(*model_, [&](const Value &value) { return str("{0}", shapes.commonFact(value)); });
  }

  Error runPasses(ArrayRef<std::string> names, const std::string &action) {
    PassManager manager = llvm::cantFail(PassManager::parse(names, options_.catalogue->passes));
    manager.onPassFinished([&](const Pass &pass) {
      if (llvm::is_contained(options_.printAfter, pass.name))
        report_.printedIr += str("# after {0}\n", pass.name) + typedGraphText();
    });
    Expected<bool> changed = manager.run(*model_, *analyses_);
    if (changed && *changed) {
      changed_ = true;
      report_.actions.push_back(action);
    }
    return changed.takeError();
  }

  Error runPipeline() {
    std::vector<std::string> names = options_.passes;
    if (settings_.opset && !llvm::is_contained(names, "convert-opset"))
      names.emplace_back("convert-opset");
    assumeSizes(llvm::is_contained(names, "bind-dims") ? job_.commandLineSizes : StatedSizes(), settings_, *analyses_);
    return runPasses(names, "ran " + joined(names));
  }

  /// Lints, fixing what it may.
  Error settle(AnalysisManager &analyses, bool isFirst) {
    if (!wantsFixes()) {
      Linter linter(analyses, options_.lint, settings_.opset.has_value());
      report_.findings = linter.findings();
      fatal_ = std::move(linter.fatal);
      if (isFirst && settings_.opset)
        initial_ = report_.findings;
      return Error::success();
    }
    FixResult result;
    Error error =
        fixUntilStable(*model_, analyses, options_.lint, options_.unsafeFixes ? Safety::Unsafe : Safety::Safe, result);
    if (isFirst)
      initial_ = std::move(result.initial);
    report_.findings = std::move(result.remaining);
    fatal_ = std::move(result.fatal);
    changed_ |= !result.applied.empty();
    llvm::move(result.applied, std::back_inserter(report_.applied));
    return notWritten(std::move(error));
  }

  bool wantsFixes() const { return options_.fix || (options_.diff && !settings_.opset); }

  /// A model that stays dynamic must not be changed by what holds at one size only. So the sizes that make no axis
  /// static are hidden from the fixes and the conversion, and decide only what is reported.
  Error checkAndChange(AnalysisManager &analyses) {
    bool mayChange = wantsFixes() || settings_.opset;
    StatedSizes checked = settings_.dims;
    // A plain check offers the fixes that adding --fix would apply.
    assumeSizes(wantsFixes() || !mayChange ? job_.commandLineSizes : StatedSizes(), settings_, analyses);
    if (wantsFixes() && !settings_.dims.empty()) {
      std::vector<std::string> unknown = passes::unknownAxes(analyses);
      if (Error error = runPasses({"bind-dims"}, "made the axes given by --dim static"))
        return error;
      std::erase_if(checked, [&](const auto &entry) {
        return settings_.dims.contains(entry.first) && !llvm::is_contained(unknown, entry.first);
      });
      assumeSizes({}, settings_, analyses);
    }
    if (checked == settings_.dims)
      return lintAndFix(analyses);
    report_.findings = lintAtSizes(checked, settings_, analyses, options_.lint);
    if (!mayChange)
      return Error::success();

    std::vector<Finding> before = report_.findings;
    assumeSizes({}, settings_, analyses);
    Error error = lintAndFix(analyses);
    report_.findings = error ? before : lintAtSizes(checked, settings_, analyses, options_.lint);
    initial_ = std::move(before);
    return error;
  }

  Error lintAndFix(AnalysisManager &analyses) {
    if (Error error = settle(analyses, true); error || !settings_.opset)
      return error;
    Gate gate(analyses, fatal_);
    if (Error error = runPasses({"convert-opset"}, str("converted to opset {0}", *settings_.opset)))
      return error;
    if (Error error = settle(analyses, false))
      return error;
    if (model_->main().opset().value_or(*settings_.opset) != *settings_.opset)
      return notWritten(failure(str("the model cannot be valid for its target at opset {0}", *settings_.opset)));
    // The user chose the opset, so only a stated target can object to it.
    std::erase_if(fatal_, [](const Linter::Fatal &fault) { return fault.isForRuntimeOnly; });
    return notWritten(gate.check(analyses, fatal_));
  }

  void describe(AnalysisManager &analyses, StringRef before) {
    Timings::Scope timer(timings_, "describe");
    if (options_.passes.empty()) {
      report_.uncheckedNodes = analyses.get<ShapeAnalysis>().uncheckedNodes();
      forEachGraph(*model_, [&](const Graph &graph) { report_.nodes += graph.nodes.size(); });
    }
    if (options_.summary || options_.lint.describeGraph)
      report_.contract = describeContract(analyses);
    if (options_.diff)
      report_.diff = unifiedDiff(job_.path, before, graphText(*model_));
    if (options_.printIr)
      report_.printedIr += typedGraphText();
  }

  Error save(AnalysisManager &analyses) {
    bool isInPlace = job_.destination == job_.path;
    if (job_.destination.empty() || (isInPlace && !changed_))
      return Error::success();
    if (isInPlace && model_->readFromText)
      return failure("a text model is not rewritten in place, since its comments would be lost; pass -o model.onnx");
    if (Error error = checkExternalData(*model_))
      return notWritten(std::move(error));
    std::optional<Verification> verification;
    if (options_.verify)
      if (Error error = Verification::plan(analyses).moveInto(verification))
        return notWritten(std::move(error), "--verify failed: ");

    Timings::Scope timer(timings_, "write");
    std::unique_ptr<StagedModel> staged;
    Error error = StagedModel::write(*model_, job_.destination, destinations_).moveInto(staged);
    if (!error && verification) {
      bool mustMatch =
          llvm::none_of(report_.applied, [](const Finding &finding) { return finding.fix->safety == Safety::Unsafe; });
      if (Error mismatch = verification->run(job_.path, staged->temporaryPath(), mustMatch)
                               .moveInto(report_.actions.emplace_back())) {
        report_.actions.pop_back();
        return notWritten(std::move(mismatch), "--verify failed: ");
      }
    }
    if (!error)
      error = staged->commit();
    report_.isPathFailure = static_cast<bool>(error);
    report_.output = report_.isPathFailure ? "" : job_.destination;
    return error;
  }

  const Job &job_;
  const ResolvedPaths &destinations_;
  const Options &options_;
  Settings settings_;
  FileReport &report_;
  Timings ownTimings_;
  Timings *timings_;
  std::unique_ptr<Model> model_;
  std::optional<AnalysisManager> analyses_;
  /// The findings before any change.
  std::vector<Finding> initial_;
  /// What the latest lint found fatal.
  std::vector<Linter::Fatal> fatal_;
  bool changed_ = false;
};

} // namespace

FileReport checkFile(const Job &job, const ResolvedPaths &destinations, bool leak) {
  FileReport report{
      .path = job.path, .failOn = job.options.failOn, .runtime = job.options.settings.target.runtimeName()};
  auto check = std::make_unique<FileCheck>(job, destinations, report);
  try {
    check->run();
  } catch (const std::bad_alloc &) {
    report.failure = "there is not enough memory to check it";
  }
  if (leak)
    llvm::BuryPointer(std::move(check));
  return report;
}

} // namespace onnxlint::cli
