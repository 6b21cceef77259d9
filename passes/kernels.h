#pragma once

#include "core/analysis/facts.h"
#include "core/analysis/operators.h"

#include <llvm/ADT/StringMap.h>

namespace onnxlint {

/// What the targeted ONNX Runtime can execute on its CPU provider.
class Kernels {
public:
  static constexpr StringRef kName = "kernels";
  explicit Kernels(AnalysisManager &analyses) : settings_(analyses.settings()) {}

  /// The type bound to each of a schema's constraints; unknown where the node does not show it.
  using Binding = SmallVector<DataType, 4>;
  /// Nothing if the types break the schema.
  static std::optional<Binding> bind(const Schema &schema, ArrayRef<DataType> operands, ArrayRef<DataType> results);
  static std::optional<Binding> bind(const Node &node, const Schema &schema, FactOf factOf);
  static std::optional<Binding> bind(const Node &node, const Schema &schema, const Instance &facts) {
    return bind(node, schema, [&](const Value &value) { return facts[&value]; });
  }

  /// Counts the casts that the runtime inserts around a float16 node.
  bool has(const Schema &schema, Binding binding) const;
  bool hasAny(const Schema &schema) const { return !of(schema).empty(); }
  /// The types that some kernel takes for one constraint.
  TypeSet typesFor(const Schema &schema, unsigned constraint) const;
  /// Whether the runtime puts ONNX's definition in the place of such a node, which it tries before any casts.
  bool usesDefinition(const Resolution &resolution, const Binding &binding) const;
  /// Also counts an operator that the runtime replaces by its definition.
  bool canRun(const Node &node, const Resolution &resolution, const Binding &binding, FactOf factOf) const;
  bool canRun(const Node &node, const Resolution &resolution, const Binding &binding, const Instance &facts) const {
    return canRun(node, resolution, binding, [&](const Value &value) { return facts[&value]; });
  }
  /// Whether every node runs in this definition of an operator.
  bool canRunAll(const Model &definition, const Schema &defined) const;

private:
  bool hasExactly(const Schema &schema, const Binding &binding) const;
  bool canRunDefinition(const Node &node, const Resolution &resolution, FactOf factOf) const;
  const std::vector<RuntimeRelease::Kernel> &of(const Schema &schema) const;

  const Settings &settings_;
  mutable DenseMap<const Schema *, std::vector<RuntimeRelease::Kernel>> kernels_;
  mutable llvm::StringMap<bool> definitionVerdicts_;
};

} // namespace onnxlint
