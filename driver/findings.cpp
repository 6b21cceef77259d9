#include "driver/findings.h"

namespace onnxlint::driver {

FindingSink::~FindingSink() { std::ranges::stable_sort(findings_, std::greater(), &Finding::severity); }

void FindingSink::add(StringRef rule, Location location, std::string message, std::vector<std::string> notes,
                      std::optional<Severity> severity) {
  const Rule *found = catalogue_.findRule(rule);
  if (!llvm::is_contained(options_.rules, found))
    return;
  auto chosen = options_.severities.find(found);
  Finding finding{.rule = found,
                  .severity = chosen != options_.severities.end() ? chosen->second : severity.value_or(found->severity),
                  .message = std::move(message),
                  .location = std::move(location),
                  .notes = std::move(notes),
                  .help = found->help.str(),
                  .whyNoFix = found->whyNoFix.str()};
  if (!options_.isSuppressed || !options_.isSuppressed(finding))
    findings_.push_back(std::move(finding));
}

} // namespace onnxlint::driver
