#pragma once

#include "core/pass/analysis_manager.h"

namespace onnxlint {

/// The stated feed set against the model's inputs.
class FeedMatch {
public:
  static constexpr StringRef kName = "feed";
  explicit FeedMatch(AnalysisManager &analyses);

  struct Pair {
    const FedInput *fed;
    const Declaration *input;
  };
  /// The same name, but for white space around it.
  std::vector<Pair> matched;
  /// Fed names that the model lacks, each with the unfed input that it most likely means, or null.
  std::vector<Pair> unknown;
  /// Required inputs that nothing in the feed seems meant for.
  std::vector<const Declaration *> missing;

  /// Under its own name or a mistaken one.
  bool isFed(const Declaration &input) const { return fed_.contains(&input); }
  bool isMissing(const Declaration &input) const { return isStated_ && !isFed(input) && !input.value->initializer; }

private:
  void matchByName(ArrayRef<FedInput> feed, ArrayRef<const Declaration *> inputs);
  void matchBySpelling(ArrayRef<const Declaration *> unfed);
  void matchLastPair();

  bool isStated_ = false;
  /// The stated feed with its patterns spelt out.
  std::vector<FedInput> feed_;
  DenseSet<const Declaration *> fed_;
};

} // namespace onnxlint
