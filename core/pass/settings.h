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
  std::map<std::string, StatedRange, std::less<>> ranges;
  std::optional<int64_t> opset;
  Cut cut;
  /// `domain` for all of its operators, or `domain::Operator`.
  std::vector<std::string> customOperators;

  bool declaresCustom(StringRef domain, StringRef name) const;
};

} // namespace onnxlint
