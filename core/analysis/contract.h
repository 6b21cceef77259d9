#pragma once

#include "core/analysis/shape_analysis.h"

namespace onnxlint {

/// What a model really takes and gives, as text. Names in it are raw.
struct Contract {
  struct Entry {
    std::string name, type;
  };
  std::string producer;
  int64_t irVersion = 0;
  std::vector<std::pair<std::string, int64_t>> opsets;
  size_t nodes = 0;
  uint64_t weightBytes = 0;
  /// How many nodes each operator has, and how many bytes of weights each type; the most first.
  std::vector<std::pair<std::string, uint64_t>> operators, weights;
  /// The inputs that have no default, and the outputs with their derived shapes.
  std::vector<Entry> inputs, outputs;
  /// Python expressions that the inputs' axes must satisfy.
  std::vector<std::string> constraints;
  /// What the inputs' elements must keep to, so that no index leaves its table.
  std::vector<std::string> limits;
};

/// Joins entries that differ only in one number of their names, as `past.{0..29}.key`.
std::vector<Contract::Entry> foldRepeats(ArrayRef<Contract::Entry> entries);

Contract describeContract(AnalysisManager &analyses);

} // namespace onnxlint
