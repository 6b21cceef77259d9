#pragma once

#include "core/lint/rule.h"

namespace onnxlint::targets::tensorrt {

/// One release of TensorRT, by NVIDIA's published operator table: docs/operators.md in onnx/onnx-tensorrt.
class Release final : public Target {
public:
  explicit Release(StringRef version);

  int lowestOpset() const { return lowestOpset_; }
  std::optional<int> highestOpset(StringRef domain) const override {
    return domain.empty() ? std::optional(highestOpset_) : std::nullopt;
  }
  bool hasPlugin(StringRef name) const override { return name.starts_with("TRT_") || name.ends_with("_TRT"); }
  std::unique_ptr<Judge> makeJudge(const Settings &settings) const override;

  /// The types that an operator computes in; null if the table lacks it or marks it unsupported.
  const TypeSet *typesOf(StringRef domain, StringRef name) const;
  /// By the types of a node's first operand and first result. An operator that is not listed may have a plugin.
  Legality legalityOf(StringRef domain, StringRef name, ElemType operand, ElemType result) const;

private:
  int lowestOpset_ = 0, highestOpset_ = 0;
  llvm::StringMap<TypeSet> types_;
};

TargetKind kind();
Rule dynamicShape(), unsupported();

} // namespace onnxlint::targets::tensorrt
