#pragma once

#include "core/analysis/operators.h"

#include <llvm/ADT/SetVector.h>

namespace onnxlint {

/// Some nodes and values, and all that depend on them, through subgraphs and calls too.
class Downstream {
public:
  /// Nodes that have been erased are ignored.
  Downstream(AnalysisManager &analyses, ArrayRef<const Node *> nodes, ArrayRef<const Value *> values = {});

  bool contains(const Node *node) const { return nodes_.contains(node); }
  bool contains(const Value *value) const { return values_.contains(value); }

private:
  void add(const Node &node);

  const OperatorAnalysis &operators_;
  DenseSet<const Node *> nodes_;
  llvm::SetVector<const Value *> values_;
};

} // namespace onnxlint
