#pragma once

#include "core/target/target.h"
#include "passes/opset/draft.h"

namespace onnxlint::opset {

/// For the Judge of a runtime that treats a node differently at another opset, even where the specification does not.
class Quirks {
public:
  virtual ~Quirks() = default;
  /// Edits the draft where that keeps the node working, or refuses through it. `ran` says whether it worked before.
  virtual void suit(Draft &draft, const Form &before, const Form &after, bool ran) const = 0;
  /// Whether the runtime gives values that the operator's definition does not.
  virtual bool departsFromDefinition(const Node &node, const Schema &schema, FactOf factOf) const = 0;
};

} // namespace onnxlint::opset
