#pragma once

#include "core/analysis/facts.h"

#include <llvm/ADT/BitmaskEnum.h>

namespace onnxlint {

LLVM_ENABLE_BITMASK_ENUMS_IN_NAMESPACE();

/// What a node does to numbers, as far as its type can change the result.
enum class Operation : uint8_t {
  Other,
  /// Gives some of its operand's elements, or zeros, as Gather and MaxPool do.
  Move,
  /// Floor, Ceil and Round.
  Round,
  Negate,
  Absolute,
  // These reduce or scan an axis.
  Total,
  Product,
  Average,
  // From here on, a framework takes operands of different types and promotes them.
  /// Gives elements of any of its operands, as Where and Max do.
  Choose,
  Compare,
  Logic,
  Add,
  Subtract,
  Multiply,
  Divide,
  Power,
  Remainder,
};

/// What rules and passes ask of an operator, in place of its name.
enum class Trait : uint32_t {
  None = 0,
  /// Gives its first operand's elements in their order, in another shape at most.
  Reshapes = 1 << 0,
  /// Gives elements of its first operand, or their negations, so that no float type rounds anything.
  NeverRounds = 1 << 1,
  ReadsShapeOnly = 1 << 2,
  /// The last digit of an operand can change the result by a whole step.
  Jumps = 1 << 3,
  /// The result tells only how the elements compare, with each other or with zero and infinity.
  Classifies = 1 << 4,
  /// Only adds and multiplies its operands.
  IsPolynomial = 1 << 5,
  /// Sums the products of its first two operands along an axis.
  Contracts = 1 << 6,
  /// Every operand after the first is a trained parameter.
  HasParameters = 1 << 7,
  /// Its second operand holds positions in its first.
  TakesIndices = 1 << 8,
  /// Slides a window that `kernel_shape` gives.
  Pools = 1 << 9,
  /// Gives a running total or product.
  Scans = 1 << 10,
  /// Gives other results each time, or may.
  IsRandom = 1 << 11,
  /// Tells a runtime at which precision to run the nodes beside it, so each must stay where it is.
  MarksPrecision = 1 << 12,
  /// Each element of the result depends on the operands' elements at that position alone.
  IsPointwise = 1 << 13,
  /// Makes one element of all those along some axes.
  Reduces = 1 << 14,
  /// Tells apart only numbers that differ by about 1, as Sigmoid and Softmax do.
  Squashes = 1 << 15,
  /// Weighs the elements along an axis against each other.
  Chooses = 1 << 16,
  // The operands whose values decide the shape of the result.
  SizedByFirst = 1 << 17,
  SizedBySecond = 1 << 18,
  SizedByLater = 1 << 19,
  LLVM_MARK_AS_BITMASK_ENUM(SizedByLater)
};

class Evaluation;
class RangeContext;
struct Range;
using ShapeFunction = void (*)(OpContext &);
using RangeFunction = Range (*)(RangeContext &);

/// One operand holds positions in another, whose axis has this size.
struct Lookup {
  size_t indices, table;
  Dim size;
  bool countsFromEnd;
};
using Lookups = SmallVector<Lookup, 1>;

/// What an operator means, as its family registers it.
struct OperatorInfo {
  /// Never null: ONNX's own inference stands in for a function of ours.
  ShapeFunction infer = nullptr;
  Operation operation = Operation::Other;
  Trait traits = Trait::None;
  /// For a node that lacks its required attribute: the value that its operands and declarations leave.
  Remedy (*supplyAttribute)(OpContext &) = nullptr;
  /// Computes a node whose operands are constant. Null for an operator that is left to the runtime.
  void (*evaluate)(Evaluation &) = nullptr;
  /// The operand that a node gives back unchanged, if there is one. It is asked after the shape function.
  std::optional<size_t> (*forwardedOperand)(OpContext &) = nullptr;
  /// What is known of the numbers in the first result, and in each later one.
  RangeFunction range = nullptr, laterRange = nullptr;
  void (*addLookups)(const Node &, const Instance &, Lookups &) = nullptr;
};

const OperatorInfo &infoOf(const Operator &op);
/// Whether the node's operator has any of these.
inline bool hasTrait(const Node &node, Trait traits) { return (infoOf(*node.op).traits & traits) != Trait::None; }
/// Also heeds the attributes, which can make an operator interpolate, accumulate, or bring in a number of its own.
Operation operationOf(const Node &node);

/// A Transpose's `perm`, or its default.
SmallVector<int64_t> permutationOf(ArrayRef<Attribute> attributes, size_t rank);

Lookups lookupsOf(const Node &node, const Instance &facts);
/// The axes along which a Softmax or its like works: one, or before opset 13 all from that one on.
ArrayRef<Dim> softmaxAxes(const Node &node, const Fact &data);
/// The axis that a Softmax, an ArgMax or their like names, or its default.
size_t choiceAxis(const Node &node, size_t rank);
/// Among how many elements such a node chooses. Unknown for any other node.
Dim choiceLength(const Node &node, const Instance &facts);
/// The axes that a reduction names, or all. Nothing if they are computed.
std::optional<SmallVector<int64_t>> reducedAxes(const Node &node, const Instance &facts);

/// Whether inference reads this operand's value to find the result's shape.
bool decidesShape(const Use &use);

/// Whether ONNX's own inference refuses the node, given the shapes that ours has found.
bool isRefusedByOnnx(OpContext &op);

/// Whether only the training framework can run the operator.
inline bool isFrameworkFallback(const Operator &op) {
  return op.name == "ATen" || op.name == "PythonOp" || op.domain.starts_with("org.pytorch") || op.domain == "aten" ||
         op.domain == "prim";
}

/// The one removed operator of early exporters that no table has a schema for.
inline bool isConstantFill(const Operator &op) { return op.inDefaultDomain && op.name == "ConstantFill"; }

} // namespace onnxlint
