#pragma once

#include "passes/retyping/readings.h"

namespace onnxlint::retyping {

/// How one reading computes a node.
struct Computation {
  ElemType elem = ElemType::Undefined;
  /// The type of each operand, where it must be converted to `elem`; otherwise Undefined.
  SmallVector<ElemType, 2> convertedFrom;
  bool convertsExactly = true;
  /// The result is the mathematical one, or that rounded to float or double.
  bool isFaithful = true;
  /// Why the result is a guess even if every reading gives it; empty if it is none.
  StringRef doubt;
  /// What the node's first result then holds.
  Numbers result;
};

/// Computes a node on a group of its operands: as it is written, or with all of them converted to one type.
Computation compute(const Node &node, const Instance &facts, const OperandGroup &group,
                    std::optional<ElemType> convertTo);

} // namespace onnxlint::retyping
