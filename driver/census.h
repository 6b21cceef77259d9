#pragma once

#include "core/ir/model.h"

#include <map>

namespace onnxlint::driver {

/// What the nodes of one operator take, or those of a whole model.
struct Footprint {
  uint64_t nodes = 0;
  /// Of the constants that they are the first to read.
  uint64_t bytes = 0;

  bool operator==(const Footprint &) const = default;
};

/// By operator, before a change and after it. A constant that nothing reads counts as Constant.
struct Census {
  struct Row {
    Footprint before, after;
  };
  std::map<std::string, Row> operators;
  Row total;

  void count(const Model &model, Footprint Row::*when);
};

} // namespace onnxlint::driver
