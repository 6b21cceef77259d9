#include "cli/driver.h"

#include "cli/destinations.h"
#include "cli/documentation.h"
#include "cli/progress.h"
#include "cli/reports/report.h"
#include "core/support/output_file.h"

#include <llvm/Support/Parallel.h>
#include <llvm/Support/Process.h>

#include <csignal>

namespace onnxlint::cli {
namespace {

constexpr int kPassed = 0, kFailed = 1, kCouldNotRun = 2;

void complain(StringRef message) { llvm::errs() << "onnx-lint: " << printable(message) << '\n'; }

bool wantsColour(const Options &options) {
  return options.colour.value_or(llvm::sys::Process::GetEnv("NO_COLOR").value_or("").empty() &&
                                 llvm::sys::Process::StandardOutIsDisplayed() &&
                                 llvm::sys::Process::GetEnv("TERM").value_or("dumb") != "dumb");
}

std::vector<FileReport> checkAll(ArrayRef<Job> jobs, const ResolvedPaths &destinations) {
  std::vector<FileReport> reports(jobs.size());
  ProgressBar progress(jobs.size());
  auto check = [&](size_t index) {
    const Job &job = jobs[index];
    reports[index] =
        driver::run(job.options, {job.path, job.destination, job.commandLineSizes, &destinations, jobs.size() == 1});
    progress.advance();
  };
  // Alone, a model has the threads to itself.
  if (jobs.size() == 1)
    check(0);
  else
    llvm::parallelFor(0, jobs.size(), check);
  return reports;
}

void reportUnusedSuppressions(const Discovered &found, const Configurations &configurations, const Options &options,
                              Report &report) {
  const Rule *rule = options.catalogue->findRule("unused-suppression");
  DenseMap<const Suppression *, const Options *> inForce;
  for (const Job &job : found.jobs) {
    auto isEnabled = [&](const Rule *candidate) { return llvm::is_contained(job.options.lint.rules, candidate); };
    for (const Suppression *suppression : job.options.suppressions)
      if (job.options.passes.empty() && isEnabled(rule) && llvm::any_of(suppression->rules, isEnabled))
        inForce[suppression] = &job.options;
  }
  for (const Configuration &configuration : configurations.all()) {
    FileReport file{.path = configuration.path, .failOn = options.failOn};
    for (const Suppression &suppression : configuration.suppressions) {
      const Options *chosen = inForce.lookup(&suppression);
      if (!chosen || suppression.wasUsed)
        continue;
      // A hook passes only the models that changed, so another model may well need it.
      Severity severity = found.searchedFolder ? rule->severity : Severity::Info;
      file.findings.push_back(
          {.rule = rule,
           .severity = chosen->lint.severities.contains(rule) ? chosen->lint.severities.lookup(rule) : severity,
           .message = str("the suppression at line {0} hid nothing in the models checked", suppression.line),
           .help = rule->help.str(),
           .whyNoFix = rule->whyNoFix.str()});
    }
    if (!file.findings.empty())
      report.files.push_back(std::move(file));
  }
}

/// Returns what went wrong.
std::vector<std::string> writeReportFiles(const Report &report, const Options &options) {
  std::vector<std::string> problems;
  for (const std::string &path : options.reports) {
    std::string content;
    llvm::raw_string_ostream out(content);
    formatForFile(path)->write(out, report);
    if (Error error = writeWholeFile(path, content))
      problems.push_back(toString(std::move(error)));
  }
  return problems;
}

int emit(Report &report, const Options &options) {
  int code = kPassed;
  report.colour = wantsColour(options);
  options.format->write(llvm::outs(), report);
  llvm::outs().flush();
  for (FileReport &file : report.files) {
    llvm::errs() << (options.format->isText ? "" : file.printedIr) << file.timings;
    if (!file.failure.empty())
      complain(file.isPathFailure ? file.failure : str("{0}: {1}", file.path, file.failure));
    code = std::max(code, file.isPathFailure || file.isUnverifiable ? kCouldNotRun : file.fails() ? kFailed : kPassed);
  }
  return code;
}

Expected<int> runCommand(int argc, char **argv, const Catalogue &catalogue) {
  Expected<CommandLine> commandLine = parseCommandLine(argc, argv);
  if (!commandLine)
    return commandLine.takeError();
  Options flags(catalogue);
  if (Error error = commandLine->layer.applyTo(flags))
    return error;
  if (Expected<bool> answered = printDocumentation(llvm::outs(), flags); !answered || *answered)
    return answered ? Expected<int>(kPassed) : answered.takeError();
  if (commandLine->paths.empty())
    return failure("name a model or a folder to check (see --help)");
  if (Error error = checkUsage(flags))
    return error;

  // What holds for the run as a whole comes from the configuration of the working folder.
  Configurations configurations(flags);
  Expected<Options> options = optionsAt(commandLine->layer.folder + "/.", *commandLine, configurations, catalogue);
  if (!options)
    return options.takeError();
  Expected<Discovered> found = discover(*commandLine, configurations, flags);
  if (!found)
    return found.takeError();
  Expected<ResolvedPaths> destinations = checkDestinations(found->jobs, configurations, flags);
  if (!destinations)
    return destinations.takeError();
  bool drawsGraph = options->format->drawsGraph ||
                    llvm::any_of(options->reports, [](StringRef path) { return formatForFile(path)->drawsGraph; });
  for (Job &job : found->jobs)
    job.options.lint.describeGraph = drawsGraph;

  Report report{.files = checkAll(found->jobs, *destinations),
                .rules = catalogue.rules,
                .ranRules = flags.passes.empty(),
                .showsContracts = flags.summary};
  reportUnusedSuppressions(*found, configurations, *options, report);
  // Every file is written before anything is printed, since printing to a closed pipe ends the run.
  llvm::append_range(found->problems, writeReportFiles(report, *options));
  llvm::for_each(found->problems, complain);
  if (found->jobs.empty() && found->searchedFolder)
    complain("no .onnx file was found");
  return std::max(emit(report, *options), found->problems.empty() ? kPassed : kCouldNotRun);
}

} // namespace

StringRef version() { return ONNXLINT_VERSION; }

int run(int argc, char **argv, const Catalogue &catalogue) {
  int code = kCouldNotRun;
  if (Error error = runCommand(argc, argv, catalogue).moveInto(code))
    complain(toString(std::move(error)));
  llvm::outs().flush();
  // A closed pipe ends the run quietly, even if the parent ignores the signal.
  if (llvm::outs().error() == std::errc::broken_pipe || llvm::errs().error() == std::errc::broken_pipe) {
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
  }
  if (llvm::outs().has_error()) {
    complain("cannot write to standard output: " + llvm::outs().error().message());
    llvm::outs().clear_error();
    return kCouldNotRun;
  }
  return code;
}

} // namespace onnxlint::cli
