#include "driver/checked_sizes.h"

#include "core/analysis/weight_scan.h"

namespace onnxlint::driver {
namespace {

/// What a finding is about. Its message would not do, since that may quote the sizes.
using Subject = std::tuple<const Rule *, std::string, std::string, std::string>;

Subject subjectOf(const Finding &finding) {
  return {finding.rule, finding.location.graph, finding.location.node, finding.location.value};
}

bool isOfFixableRule(const Finding &finding) { return finding.rule->fixes != Fixes::Never; }

void takeFixesFrom(ArrayRef<Finding> general, MutableArrayRef<Finding> findings) {
  std::map<Subject, std::deque<const Finding *>> unmatched;
  for (const Finding &finding : general)
    unmatched[subjectOf(finding)].push_back(&finding);
  for (Finding &finding : llvm::make_filter_range(findings, isOfFixableRule)) {
    std::deque<const Finding *> &twins = unmatched[subjectOf(finding)];
    if (twins.empty()) {
      finding.fix.reset();
      finding.whyNoFix = "it shows only at the sizes given for checking, and the model stays dynamic";
      continue;
    }
    finding.fix = twins.front()->fix;
    finding.whyNoFix = twins.front()->whyNoFix;
    twins.pop_front();
  }
}

} // namespace

void assumeSizes(StatedSizes sizes, Settings &settings, AnalysisManager &analyses) {
  if (sizes == settings.dims)
    return;
  settings.dims = std::move(sizes);
  analyses.invalidate(PreservedAnalyses::none().preserve<WeightScan>());
}

std::vector<Finding> lintAtSizes(const StatedSizes &sizes, Settings &settings, AnalysisManager &analyses,
                                 const LintOptions &options) {
  StatedSizes without = settings.dims, with = without;
  with.insert(sizes.begin(), sizes.end());
  assumeSizes(with, settings, analyses);
  std::vector<Finding> findings = Linter(analyses, options).findings();
  if (llvm::any_of(findings, isOfFixableRule)) {
    assumeSizes(without, settings, analyses);
    takeFixesFrom(Linter(analyses, options).findings(), findings);
    assumeSizes(with, settings, analyses);
  }
  return findings;
}

} // namespace onnxlint::driver
