#pragma once

#include "core/ir/model.h"
#include "core/ops/schema.h"

/// Calls into the ONNX library for what its schemas hold as code. The first call registers every schema, which takes
/// several milliseconds, so common operators never come here.
namespace onnxlint::bridge {

/// ONNX's code overflows, divides by zero and allocates without bound on extreme numbers, so callers pass it none.
inline bool isTame(int64_t value) { return value >= -(1 << 20) && value <= 1 << 20; }
bool hasSmallAttributes(ArrayRef<Attribute> attributes);

struct Operand {
  /// Null for an omitted operand.
  const Type *type = nullptr;
  const Tensor *data = nullptr;
};

struct Inferred {
  /// Types live in the arena that was passed.
  SmallVector<const Type *> results;
  /// Why ONNX refused the node, if it did.
  std::string refusal;
};

Inferred infer(const Node &node, const Schema &schema, ArrayRef<Attribute> attributes, ArrayRef<Operand> operands,
               Arena &arena);

/// Whether ONNX has a definition of the operator that a runtime can put into a model of this opset as it is: one
/// written no later, whose own operators have not changed since. True if that is not known.
bool hasBodyFor(const Schema &schema, int64_t opset);

/// The operator's definition for this node, as a serialised model with one function. Empty if ONNX has none.
std::string functionBody(const Node &node, const Schema &schema, int64_t opset, ArrayRef<Operand> operands);

} // namespace onnxlint::bridge
