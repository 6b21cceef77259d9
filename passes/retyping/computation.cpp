#include "passes/retyping/computation.h"

namespace onnxlint::retyping {
namespace {

/// Records the conversion of one operand, and returns what it holds afterwards.
Numbers convert(const Operand &operand, bool takesTruth, Computation &computation) {
  ElemType to = computation.elem;
  computation.convertedFrom.push_back(operand.elem != to ? operand.elem : ElemType::Undefined);
  if (operand.elem == to)
    return operand;
  if (isKnown(operand.disputedAs) && (isFloat(to) || to == operand.disputedAs))
    computation.doubt = "reads integers that a framework may have computed in another type";
  bool keepsValues = takesTruth || operand.convertsExactlyTo(to);
  computation.convertsExactly &= keepsValues;
  return {to, keepsValues ? operand.range : NumberRange::of(to), operand.isRounded};
}

/// The result of a node whose operands do not decide its type, such as Cast, Shape or ArgMax.
Numbers resultOfOwnType(const Node &node, ElemType elem, const Operand &first) {
  if (node.is("Shape") || node.is("Size"))
    return {elem, node.is("Shape") ? NumberRange::ofAxisSizes() : NumberRange::ofElementCounts()};
  if (!node.is("Cast") || !first.range.isWhole || (!first.range.fitsIn(elem) && !isFloatOrDouble(elem)))
    return {elem, NumberRange::of(elem)};
  // An int64 that passed through a float is still taken to be one, though the very largest round up and out of it.
  double limit = first.elem == ElemType::Int64 ? 0x1.fffffep62 : INFINITY;
  return {elem,
          {std::max(roundTo(elem, first.range.low), -limit), std::min(roundTo(elem, first.range.high), limit), true}};
}

} // namespace

Computation compute(const Node &node, const Instance &facts, const OperandGroup &group,
                    std::optional<ElemType> convertTo) {
  assert(!group.operands.empty());
  ElemType elem = convertTo.value_or(group.operands.front().elem);
  Computation computation{.elem = elem, .result = {elem}};
  Numbers &result = computation.result;
  bool isLogic = group.operation == Operation::Logic;
  SmallVector<NumberRange, 4> ranges;
  for (const Operand &operand : group.operands) {
    Numbers read = convertTo ? convert(operand, isLogic && elem == ElemType::Bool, computation) : Numbers(operand);
    ranges.push_back(read.range);
    result.isRounded |= read.isRounded;
    result.disputedAs = isKnown(result.disputedAs) ? result.disputedAs : read.disputedAs;
  }
  computation.convertedFrom.resize(group.operands.size());
  if (!group.isComplete) {
    ranges.assign(2, NumberRange::of(elem));
    computation.doubt = convertTo ? "has an operand whose type is unknown" : "";
  }
  computation.isFaithful = !result.isRounded || !amplifiesRounding(node, facts);

  NumberRange unlimited = unlimitedRange(node, facts, ranges);
  if (isLogic) {
    computation.isFaithful &= unlimited.fitsIn(ElemType::Bool);
    result = {elem, NumberRange::of(elem)};
  } else if (!group.typesResult) {
    result = resultOfOwnType(node, facts[node.result()].elem(), group.operands.front());
  } else {
    bool losesNothing = group.operation == Operation::Move || group.operation == Operation::Choose ||
                        unlimited.fitsIn(elem) || dividesEvenly(node, facts);
    computation.isFaithful &= losesNothing || isFloatOrDouble(elem);
    result.isRounded |= !losesNothing && isFloat(elem);
    result.range = unlimited.fitsIn(elem) ? unlimited : NumberRange::of(elem);
  }
  return computation;
}

} // namespace onnxlint::retyping
