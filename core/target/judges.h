#pragma once

#include "core/pass/analysis_manager.h"

namespace onnxlint {

/// The judges of the run's targets.
class Judges {
public:
  static constexpr StringRef kName = "judges";
  explicit Judges(AnalysisManager &analyses);

  struct Entry {
    const Target *target;
    std::unique_ptr<Judge> judge;
  };
  ArrayRef<Entry> all() const { return entries_; }
  /// Whether no target calls it illegal.
  bool allow(const Form &form) const;

private:
  std::vector<Entry> entries_;
};

/// Whether a judge calls no node illegal in this definition of an operator.
bool allowsDefinition(const Judge &judge, const Model &definition, const Schema &defined, const Settings &settings);

} // namespace onnxlint
