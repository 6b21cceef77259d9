#pragma once

#include "core/lint/rule.h"

namespace onnxlint::targets::onnxruntime {

/// One release of ONNX Runtime, on its CPU provider.
class Release final : public Target {
public:
  /// The release is 1.`minor`, which must be in the tables.
  explicit Release(int minor);

  std::optional<int> highestOpset(StringRef domain) const override;
  std::optional<int> highestIrVersion() const override { return highestIrVersion_; }
  const Schema *ownSchema(StringRef domain, StringRef name, int64_t opset) const override;
  std::vector<StringRef> ownOperators(StringRef domain) const override;
  ArrayRef<StringRef> ownDomains() const override;
  std::unique_ptr<Judge> makeJudge(const Settings &settings) const override;
  std::vector<Restriction> restrictionsOn(const Operator &op) const override;
  /// True unless a witness of the oddity runs.
  bool refuses(const Oddity &oddity, const Operator *op) const override;

  enum class Outcome : uint8_t { Runs, FailsOptimised, Fails, Unloadable };
  /// What became of a witness in this release; nothing if it has none for the operator, or it could not be tried.
  std::optional<Outcome> outcomeOf(StringRef witness, const Operator *op) const;

  /// The types of each kernel for this schema, by constraint. A constraint that a kernel leaves open is absent.
  using Kernel = SmallVector<std::pair<unsigned, TypeSet>, 2>;
  std::vector<Kernel> kernels(const Schema &schema) const;

private:
  int minor_, highestIrVersion_ = 0;
  StringRef opsetLimits_;
};

TargetKind kind();
Rule movedInt8Data(), needsLocale(), redundantFloat16Cast();

} // namespace onnxlint::targets::onnxruntime
