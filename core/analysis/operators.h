#pragma once

#include "core/ops/schema.h"
#include "core/pass/analysis_manager.h"

namespace onnxlint {

/// What a node's operator means under the imports of its function.
struct Resolution {
  enum class Status : uint8_t {
    Standard,
    /// One of a runtime's own.
    Runtime,
    LocalFunction,
    /// The user declared it, or it is a plugin of the targets.
    Custom,
    /// The specification adds it in a later opset.
    TooNew,
    Deprecated,
    Unknown,
    /// The import is missing, invalid or newer than this build.
    NoUsableOpset,
  };

  Status status = Status::Unknown;
  /// For an operator that is too new, its first version.
  const Schema *schema = nullptr;
  const Function *callee = nullptr;
  int64_t opset = 0;
};

class OperatorAnalysis {
public:
  static constexpr StringRef kName = "operators";
  explicit OperatorAnalysis(AnalysisManager &analyses);

  const Resolution &resolve(const Node &node) const {
    uint32_t id = node.op->id;
    if (id < recent_.size() && recent_[id].function == node.graph->function)
      return *recent_[id].resolution;
    return resolveSlowly(node);
  }
  const Schema *schema(const Node &node) const { return resolve(node).schema; }

  /// Local functions whose identity a later one repeats.
  ArrayRef<const Function *> duplicateFunctions() const { return duplicates_; }

private:
  const Resolution &resolveSlowly(const Node &node) const;
  Resolution lookUp(const Operator &op, std::optional<int64_t> opset) const;

  struct Recent {
    const Function *function = nullptr;
    const Resolution *resolution = nullptr;
  };
  const Settings &settings_;
  DenseMap<std::tuple<StringRef, StringRef, StringRef>, const Function *> functions_;
  std::vector<const Function *> duplicates_;
  mutable std::vector<Recent> recent_;
  mutable std::map<std::pair<uint32_t, std::optional<int64_t>>, Resolution> resolutions_;
};

} // namespace onnxlint
