#pragma once

#include "core/families/range.h"
#include "core/lint/rule.h"

namespace onnxlint {

/// The numbers that one scale and zero point can stand for.
struct Grid {
  /// The operand that holds the scale.
  const Use *scale;
  ElemType levels;
  double step;
  Range span;
};

/// Of a QuantizeLinear or a QLinear operator. Nothing unless the scale is one positive constant.
std::optional<Grid> resultGrid(const RuleContext &context, const Node &node);
/// Of an operand that its scale and zero point follow.
std::optional<Grid> operandGrid(const RuleContext &context, const Node &node, size_t operand);

/// Where the operand of a QuantizeLinear has bounds that do not depend on calibration, offers to spread the levels over
/// them.
void offerRescaling(const RuleContext &context, Diagnostic &diagnostic, const Node &node, const Grid &grid);

} // namespace onnxlint
