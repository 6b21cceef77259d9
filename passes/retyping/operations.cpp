#include "passes/retyping/operations.h"

#include <numeric>

namespace onnxlint::retyping {
namespace {

/// The most elements that a reduction or a scan can fold into one.
double mostFolded(const Node &node, const Instance &facts) {
  auto longest = [](Dim size) { return NumberRange::of(size).high; };
  const Fact &data = facts[node.operand(0)], &result = facts[node.result()];
  if (!data.ranked)
    return NumberRange::ofElementCounts().high;
  if (node.op->name.starts_with("Reduce"))
    return longest(result.ranked ? exactDiv(product(data.shape), product(result.shape)) : product(data.shape));
  return std::accumulate(data.shape.begin(), data.shape.end(), 0.0,
                         [&](double most, Dim size) { return std::max(most, longest(size)); });
}

/// Any power of `base` from 0 to `highest`.
NumberRange powersOf(NumberRange base, double highest) {
  double largest = std::pow(std::max(base.magnitude(), 1.0), highest);
  return base.isWhole ? NumberRange{base.low < 0 ? -largest : 0, largest, true} : NumberRange{};
}

} // namespace

bool amplifiesRounding(const Node &node, const Instance &facts) {
  if (hasTrait(node, Trait::ReadsShapeOnly))
    return false;
  auto isDiscrete = [&](const Value *result) {
    return isInteger(facts[result].elem()) || facts[result].elem() == ElemType::Bool;
  };
  return hasTrait(node, Trait::Jumps) || llvm::any_of(node.results, isDiscrete);
}

bool dividesEvenly(const Node &node, const Instance &facts) {
  const Fact &dividend = facts[node.operand(0)], &divisor = facts[node.operand(1)];
  return node.is("Div") && dividend.hasValues && divisor.hasValues && divisor.values.size() == 1 &&
         llvm::all_of(dividend.values, [&](Dim size) { return exactDiv(size, divisor.values.front()).known(); });
}

NumberRange unlimitedRange(const Node &node, const Instance &facts, ArrayRef<NumberRange> operands) {
  assert(!operands.empty());
  NumberRange first = operands.front(), last = operands.back(), zero{0, 0, true};
  auto fold = [&](auto combine) { return std::accumulate(operands.begin() + 1, operands.end(), first, combine); };
  switch (operationOf(node)) {
  case Operation::Move: return hull(fold(hull), zero);
  case Operation::Choose: return fold(hull);
  case Operation::Round: return first.isWhole ? first : NumberRange{};
  case Operation::Negate: return -first;
  case Operation::Absolute: return {0, first.magnitude(), first.isWhole};
  case Operation::Total: return first * NumberRange{0, mostFolded(node, facts), true};
  case Operation::Product: return powersOf(first, mostFolded(node, facts));
  case Operation::Compare: return NumberRange::of(ElemType::Bool);
  // Logical and bitwise operators agree on zeros and ones.
  case Operation::Logic: return operands.size() > 1 && fold(hull).fitsIn(ElemType::Bool) ? fold(hull) : NumberRange{};
  case Operation::Add: return fold(std::plus());
  case Operation::Subtract: return first + -last;
  case Operation::Multiply: return first * last;
  case Operation::Power: return last.isWhole && last.low >= 0 ? powersOf(first, last.high) : NumberRange{};
  case Operation::Remainder: return hull(hull(first, last), -last);
  case Operation::Average:
  case Operation::Divide:
  case Operation::Other: break;
  }
  return {};
}

bool givesSameIn(const Node &node, const Instance &facts, ElemType from, ElemType to) {
  if (!widensExactly(from, to))
    return false;
  const Fact &data = facts[node.operand(0)];
  // Wrapping round after a wider sum or product gives what wrapping at each step does.
  bool wraps = isInteger(from) && isInteger(to);
  switch (operationOf(node)) {
  case Operation::Move:
    // The maximum or minimum of no integers is a limit of their type.
    return isFloat(from) || !node.op->name.starts_with("Reduce") ||
           (data.ranked && llvm::all_of(data.shape, [](Dim size) { return size.range().low > 0; }));
  case Operation::Round:
  case Operation::Choose:
  case Operation::Compare: return true;
  case Operation::Negate:
  case Operation::Absolute: return wraps || isFloat(from);
  case Operation::Total:
  case Operation::Product: {
    // A kernel may reduce integers in double, and saturate where it should wrap.
    NumberRange result = unlimitedRange(node, facts, NumberRange::of(from));
    return wraps && (hasTrait(node, Trait::Scans) || (result.fitsIn(to) && result.fitsIn(ElemType::Double)));
  }
  case Operation::Add:
  case Operation::Subtract:
  case Operation::Multiply:
  case Operation::Remainder: return wraps;
  case Operation::Divide: return wraps && node.is("Div");
  case Operation::Other: return hasTrait(node, Trait::Classifies) || (wraps && hasTrait(node, Trait::IsPolynomial));
  case Operation::Average:
  case Operation::Logic:
  case Operation::Power: break;
  }
  return false;
}

} // namespace onnxlint::retyping
