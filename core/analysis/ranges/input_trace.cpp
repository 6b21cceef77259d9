#include "core/analysis/ranges/input_trace.h"

#include "core/families/operator_info.h"

namespace onnxlint {
namespace {

/// More than real graphs need, and an end to a cycle.
constexpr int kLongestTrace = 32;

bool keepsEveryElement(const Node &node) {
  return hasTrait(node, Trait::Reshapes | Trait::MarksPrecision) || node.is("Transpose") || node.is("Expand") ||
         node.is("Tile") || node.is("Cast");
}

bool isFixed(const Value *value, const Instance &facts) { return facts[beforeLayoutChanges(value)].constant; }

} // namespace

std::optional<InputTrace> traceToInput(const Value *value, const Instance &facts) {
  std::optional<double> offset = 0;
  for (int step = 0; value && value->producer && step < kLongestTrace; ++step) {
    const Node &node = *value->producer;
    Operation operation = operationOf(node);
    bool isAffine = operation >= Operation::Add && operation <= Operation::Divide && node.operands.size() == 2;
    size_t data = isAffine && operation != Operation::Divide && isFixed(node.operand(0), facts) ? 1 : 0;
    if (isAffine && isFixed(node.operand(1 - data), facts)) {
      std::optional<double> term = facts[node.operand(1 - data)].scalar();
      bool shifts = offset && term && (operation == Operation::Add || (operation == Operation::Subtract && data == 0));
      offset = shifts ? std::optional(*offset + (operation == Operation::Add ? *term : -*term)) : std::nullopt;
    } else if (keepsEveryElement(node)) {
      bool isExact = !hasTrait(node, Trait::MarksPrecision) && facts[value].elem() != ElemType::Bool;
      offset = isExact ? offset : std::nullopt;
    } else if (node.is("Gather") || node.is("Slice") || node.is("Split") || node.is("Neg")) {
      offset.reset();
    } else {
      return std::nullopt;
    }
    value = node.operand(data);
  }
  bool isInput = value && value->kind == Value::Kind::Input && value->graph->isMain() && !value->initializer;
  return isInput ? std::optional(InputTrace{value, offset}) : std::nullopt;
}

const Value *beforeLayoutChanges(const Value *value) {
  for (int step = 0; value && value->producer && keepsEveryElement(*value->producer) && step < kLongestTrace; ++step)
    value = value->producer->operand(0);
  return value;
}

bool reachesOutput(const Value *value) {
  SmallVector<const Value *> pending{value};
  for (size_t next = 0; next < std::min<size_t>(pending.size(), kLongestTrace); ++next) {
    if (!pending[next])
      continue;
    if (pending[next]->isOutput())
      return true;
    for (const Use &use : pending[next]->uses())
      if (use.index() == 0 && keepsEveryElement(*use.user))
        pending.push_back(use.user->result());
  }
  return false;
}

} // namespace onnxlint
