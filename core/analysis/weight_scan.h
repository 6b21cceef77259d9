#pragma once

#include "core/families/range.h"
#include "core/pass/analysis_manager.h"

namespace onnxlint {

/// Streams float tensors in search of NaN and infinity, and of their extremes where those matter. Tensors are
/// immutable, so what it has learnt of one stays true through any edit, and every pass may preserve it.
class WeightScan {
public:
  static constexpr StringRef kName = "weight-scan";
  explicit WeightScan(AnalysisManager & /*analyses*/) {}

  struct Result {
    uint64_t nans = 0, positiveInfinities = 0, negativeInfinities = 0;
    /// Why the bytes could not be read, if they could not.
    std::string readError;
    /// Of the finite numbers, and only of a tensor that the graph casts or quantises.
    double lowest = INFINITY, highest = -INFINITY;
  };

  /// Reads, on all cores, those of the tensors that it has not seen.
  void scan(ArrayRef<TensorSite> sites) const;
  /// Scans it if need be. It says nothing of a tensor that is not converted, or not finite.
  Range extremesOf(const TensorSite &site) const;
  /// Null if there is nothing to tell.
  const Result *resultFor(const Tensor &tensor) const;

private:
  mutable DenseSet<const Tensor *> scanned_;
  mutable DenseMap<const Tensor *, Result> results_;
};

} // namespace onnxlint
