#pragma once

#include "passes/opset/quirks.h"
#include "targets/onnxruntime/onnxruntime.h"

namespace onnxlint::targets::onnxruntime {

/// What a release can execute: by a kernel, by casts around a float16 node, or by ONNX's definition of the operator.
class Kernels final : public Judge, public opset::Quirks {
public:
  Kernels(const Release &release, const Settings &settings) : release_(release), settings_(settings) {}

  Legality ofForm(const Form &form) const override;
  Legality ofNode(const Node &node, const Form &form, FactOf factOf) const override;
  void suit(opset::Draft &draft, const Form &before, const Form &after, bool ran) const override;
  bool departsFromDefinition(const Node &node, const Schema &schema, FactOf factOf) const override;

private:
  /// Counts the casts that the runtime inserts around a float16 node.
  bool has(const Schema &schema, TypeBinding binding) const;
  bool hasExactly(const Schema &schema, const TypeBinding &binding) const;
  /// Whether the runtime puts ONNX's definition in the place of such a node, which it tries before any casts.
  bool usesDefinition(const Form &form) const;
  bool canRun(const Node &node, const Form &form, FactOf factOf) const;
  bool canRunDefinition(const Node &node, const Form &form, FactOf factOf) const;
  Legality describeMissing(const Form &form) const;
  const std::vector<Release::Kernel> &of(const Schema &schema) const;

  const Release &release_;
  const Settings &settings_;
  mutable DenseMap<const Schema *, std::vector<Release::Kernel>> kernels_;
  mutable llvm::StringMap<bool> definitionVerdicts_;
};

} // namespace onnxlint::targets::onnxruntime
