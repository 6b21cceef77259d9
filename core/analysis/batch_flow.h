#pragma once

#include "core/analysis/shape_analysis.h"

namespace onnxlint {

/// Whether the author calls this axis of an input a batch, whose rows are then unrelated samples.
bool isBatchAxis(const Atom &symbol, const Instance &facts);
/// Whether a size is that of the batch, alone or merged with other axes.
bool holdsBatch(Dim size, const Atom &batch);

/// Where in the main graph the rows of a dynamic batch meet each other, or are left out.
class BatchFlow {
public:
  static constexpr StringRef kName = "batch-flow";
  explicit BatchFlow(AnalysisManager &analyses);

  struct Crossing {
    const Node *node;
    const Atom *batch;
    /// The one row that is read. Nothing if rows are combined.
    std::optional<int64_t> row;
    /// An output that it decides.
    const Value *output;
  };
  /// Only the first on each path.
  std::vector<Crossing> crossings;
};

} // namespace onnxlint
