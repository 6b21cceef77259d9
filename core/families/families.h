#pragma once

#include "core/analysis/shapes/op_context.h"
#include "core/families/evaluation.h"
#include "core/families/range_context.h"

/// What operators mean, a file for each family: their shape functions, what they do to numbers, and their traits.
/// Its `_values` file evaluates them, and tells which nodes change nothing; its `_ranges` file follows their numbers.
namespace onnxlint::families {

/// Part of the OperatorInfo of some operators. The entries that name an operator add up.
struct Entry {
  /// Separated by spaces. `ml.` and `ms.` stand for ai.onnx.ml and com.microsoft.
  StringRef operators;
  ShapeFunction infer = nullptr;
  Operation operation = Operation::Other;
  Trait traits = Trait::None;
  Remedy (*supplyAttribute)(OpContext &) = nullptr;
  void (*evaluate)(Evaluation &) = nullptr;
  std::optional<size_t> (*forwardedOperand)(OpContext &) = nullptr;
  RangeFunction range = nullptr, laterRange = nullptr;
  void (*addLookups)(const Node &, const Instance &, Lookups &) = nullptr;
};
constexpr Entry does(Operation operation, StringRef operators) {
  return {.operators = operators, .operation = operation};
}
constexpr Entry has(Trait traits, StringRef operators) { return {.operators = operators, .traits = traits}; }
constexpr Entry evaluates(StringRef operators, void (*evaluate)(Evaluation &)) {
  return {.operators = operators, .evaluate = evaluate};
}
constexpr Entry forwards(StringRef operators, std::optional<size_t> (*operand)(OpContext &)) {
  return {.operators = operators, .forwardedOperand = operand};
}

constexpr Entry ranges(StringRef operators, RangeFunction first, RangeFunction later = nullptr) {
  return {.operators = operators, .range = first, .laterRange = later};
}
constexpr Entry looksUp(StringRef operators, void (*add)(const Node &, const Instance &, Lookups &)) {
  return {.operators = operators, .addLookups = add};
}

ArrayRef<Entry> elementwiseRanges(), indexingRanges(), linearAlgebraRanges(), quantizationRanges(), reductionRanges();
ArrayRef<Entry> elementwiseValues(), generatorsValues(), indexingValues(), linearAlgebraValues(), reductionValues(),
    reshapingValues(), slicingValues();
ArrayRef<Entry> attention(), blockQuantization(), controlFlow(), convolution(), elementwise(), experts(),
    fusedAttention(), generators(), indexing(), linearAlgebra(), losses(), machineLearning(), normalization(),
    quantization(), recurrent(), reduction(), reshaping(), resizing(), sequences(), signal(), slicing(), text();
constexpr std::array kFamilies{attention,
                               blockQuantization,
                               controlFlow,
                               convolution,
                               elementwise,
                               experts,
                               fusedAttention,
                               generators,
                               indexing,
                               linearAlgebra,
                               losses,
                               machineLearning,
                               normalization,
                               quantization,
                               recurrent,
                               reduction,
                               reshaping,
                               resizing,
                               sequences,
                               signal,
                               slicing,
                               text,
                               elementwiseValues,
                               generatorsValues,
                               indexingValues,
                               linearAlgebraValues,
                               reductionValues,
                               reshapingValues,
                               slicingValues,
                               elementwiseRanges,
                               indexingRanges,
                               linearAlgebraRanges,
                               quantizationRanges,
                               reductionRanges};

/// For operators with no function of ours.
void inferWithOnnx(OpContext &op);

inline void sameShape(OpContext &op) { op.copyShape(); }

inline std::optional<size_t> firstIf(bool holds) { return holds ? std::optional<size_t>(0) : std::nullopt; }
/// The operand, if the result has its type and shape.
inline std::optional<size_t> givesShapeOf(OpContext &op, size_t operand) {
  const Fact &given = op.in(operand), &result = op.out();
  bool isSame = given.ranked && result.ranked && given.shape == result.shape && given.type == result.type;
  return isSame ? std::optional(operand) : std::nullopt;
}

/// For an operator of which no more is known than that nothing but NaN comes of nothing but NaN.
Range spreadNan(RangeContext &op);
/// 0, 1, ... along an axis of this length. The last two are both samples, since a narrow float may hold either one.
Range positionsAlong(RangeContext &op, Dim length);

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
