#pragma once

#include "core/ir/elem_type.h"
#include "core/target/targets.h"

#include <map>

namespace onnxlint {

/// One input that the caller says it feeds.
struct FedInput {
  std::string name;
  std::optional<ElemType> elem;
  /// Each entry is a number or an axis name.
  std::optional<std::vector<std::string>> shape;

  /// Reads `NAME`, `NAME=int64` or `NAME=float[batch,6]`.
  static Expected<FedInput> parse(StringRef text);
};

/// The lowest and highest number that callers feed to an input.
struct StatedRange {
  double low, high;
  bool isOfFeed = false;
};

/// One real feed.
struct FeedFile {
  std::string path;
  std::vector<FedInput> inputs;
  std::map<std::string, StatedRange, std::less<>> ranges;
};

/// Where the user wants a model to begin and end, by the names of values.
struct Cut {
  std::vector<std::string> after, before;
  /// Patterns of further outputs.
  std::vector<std::string> exposed;

  bool empty() const { return after.empty() && before.empty() && exposed.empty(); }
};

/// What the user has said about where and how a model is used.
struct Settings {
  Targets targets;
  /// Empty if the feed was not stated.
  std::vector<FedInput> feed;
  std::map<std::string, int64_t, std::less<>> dims;
  /// The lowest and highest size of axes that stay dynamic.
  std::map<std::string, std::pair<int64_t, int64_t>, std::less<>> dimRanges;
  std::map<std::string, StatedRange, std::less<>> ranges;
  std::optional<int64_t> opset;
  Cut cut;
  /// `domain` for all of its operators, or `domain::Operator`.
  std::vector<std::string> customOperators;

  /// Takes the feed as the stated one. A range that was stated by itself stays.
  void adopt(const FeedFile &file);
  bool declaresCustom(StringRef domain, StringRef name) const;
};

} // namespace onnxlint
