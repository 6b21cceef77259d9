#pragma once

#include "core/analysis/shapes/op_context.h"

/// What operators mean, a file for each family: their shape functions, what they do to numbers, and their traits.
namespace onnxlint::families {

/// Part of the OperatorInfo of some operators. The entries that name an operator add up.
struct Entry {
  /// Separated by spaces. `ml.` and `ms.` stand for ai.onnx.ml and com.microsoft.
  StringRef operators;
  ShapeFunction infer = nullptr;
  Operation operation = Operation::Other;
  Trait traits = Trait::None;
  Remedy (*supplyAttribute)(OpContext &) = nullptr;
};
constexpr Entry does(Operation operation, StringRef operators) {
  return {.operators = operators, .operation = operation};
}
constexpr Entry has(Trait traits, StringRef operators) { return {.operators = operators, .traits = traits}; }

ArrayRef<Entry> attention(), blockQuantization(), controlFlow(), convolution(), elementwise(), experts(),
    fusedAttention(), generators(), indexing(), linearAlgebra(), losses(), machineLearning(), normalization(),
    quantization(), recurrent(), reduction(), reshaping(), resizing(), sequences(), signal(), slicing(), text();
constexpr std::array kFamilies{
    attention, blockQuantization, controlFlow, convolution,     elementwise,   experts,      fusedAttention, generators,
    indexing,  linearAlgebra,     losses,      machineLearning, normalization, quantization, recurrent,      reduction,
    reshaping, resizing,          sequences,   signal,          slicing,       text};

/// For operators with no function of ours.
void inferWithOnnx(OpContext &op);

inline void sameShape(OpContext &op) { op.copyShape(); }

using Position = MutableArrayRef<int64_t>;
/// The row-major offset of a position in a constant shape. Leading coordinates and axes of size 1 broadcast.
size_t offsetIn(ArrayRef<Dim> shape, ArrayRef<int64_t> position);
/// Sets each element of a small result from its position.
void computeElements(OpContext &op, int64_t denominator, function_ref<Dim(Position)> elementAt, size_t result = 0);
/// Takes each element of a small result from operand 0. `toSource` turns a position into the one to read.
void moveElements(OpContext &op, function_ref<void(Position)> toSource, size_t result = 0);

/// What is true of a value that is one or the other.
Fact either(OpContext &op, const Fact &a, const Fact &b);

/// Checks the values of an operand against the size of the axis that they index.
void checkIndicesInto(OpContext &op, size_t operand, size_t table, size_t axis);
/// Every scale and zero point of the node, if it has any, must be one value.
void expectQuantizedPerTensor(OpContext &op);
/// Checks a scale or zero point against the axis that it may run along.
void expectPerTensorOrAxis(OpContext &op, size_t operand, Dim axisSize);

} // namespace onnxlint::families
