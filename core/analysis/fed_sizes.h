#pragma once

#include "core/analysis/shape_analysis.h"

namespace onnxlint {

/// The number in an entry of a stated shape; nothing for a name.
std::optional<int64_t> fedSize(StringRef entry);

/// The sizes of the stated feed, held against the names of the axes and against what the graph requires of them.
class FedSizes {
public:
  static constexpr StringRef kName = "fed-sizes";
  explicit FedSizes(AnalysisManager &analyses);

  /// For the axes of ShapeAnalysis that the feed gives a number, and the highest of those that have a range.
  AxisSizes sizes;

  /// An axis whose name stands for another size in this feed.
  struct Contradiction {
    const Declaration *input;
    size_t axis;
    int64_t fed, declared;
  };
  std::vector<Contradiction> contradictions;

  /// The first node that fails.
  struct Breach {
    const Node *node;
    /// Such as `past = 60, new = 9` and `past + new <= 64`.
    std::string sizes, limit;
    /// What goes wrong, where no limit can be given.
    std::string fault;
  };
  std::optional<Breach> breach;

private:
  void findFaults(AnalysisManager &analyses);
};

} // namespace onnxlint
