#pragma once

#include "core/lint/linter.h"
#include "driver/catalogue.h"

namespace onnxlint::driver {

/// Takes the findings that the driver makes itself, and treats them as the user's options say of their rules.
class FindingSink {
public:
  FindingSink(const Catalogue &catalogue, const LintOptions &options, std::vector<Finding> &findings)
      : catalogue_(catalogue), options_(options), findings_(findings) {}
  FindingSink(const FindingSink &) = delete;
  FindingSink &operator=(const FindingSink &) = delete;
  /// Puts errors first again.
  ~FindingSink();

  void add(StringRef rule, Location location, std::string message, std::vector<std::string> notes = {},
           std::optional<Severity> severity = std::nullopt);

private:
  const Catalogue &catalogue_;
  const LintOptions &options_;
  std::vector<Finding> &findings_;
};

} // namespace onnxlint::driver
