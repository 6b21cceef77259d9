#include "passes/workarounds/equivalents.h"

#include <cmath>

namespace onnxlint {

bool isBounding(const Node &node) { return node.is("Min") || node.is("Max") || node.is("Relu") || node.is("Clip"); }

std::optional<Retyping> planEquivalent(const RuleContext &context, const Node &node, ElemType elem) {
  auto rewrite = [&](std::string title, std::function<const Value *(Builder &)> build) {
    return Retyping{true, std::move(title),
                    [&node, build = std::move(build)](Rewriter &rewriter) { replaceNode(rewriter, node, build); }};
  };
  auto fold = [&node](function_ref<const Value *(const Value *, const Value *)> combine) {
    const Value *result = node.operand(0);
    for (const Use &use : node.operands.drop_front())
      result = combine(result, use.value);
    return result;
  };
  if (!node.result() || hasReferences(node.attributes))
    return std::nullopt;
  bool isConjunction = node.is("Mul") || node.is("Min");
  if (elem == ElemType::Bool && (isConjunction || node.is("Max") || operationOf(node) == Operation::Add)) {
    StringRef logical = isConjunction ? "And" : "Or";
    Retyping replaced = rewrite(str("replace {0} with {1}", *node.op, logical), [=](Builder &builder) {
      return fold([&](const Value *a, const Value *b) { return builder.op(logical, {a, b}); });
    });
    // Sum may stand for `a + b`, but also for a count.
    replaced.isExact = !node.is("Sum");
    return replaced;
  }
  if (!isInteger(elem))
    return std::nullopt;
  if (operationOf(node) == Operation::Round) {
    Retyping dropped = rewrite(str("drop the {0}, which leaves an integer as it is", *node.op),
                               [&node](Builder &) { return node.operand(0); });
    // After a division it was meant to round the true quotient, but Div has rounded towards zero.
    dropped.isExact = !isFloat(mendedTypes(context).numbersOf(*node.operand(0)).disputedAs);
    return dropped;
  }
  if (node.is("Sum"))
    return rewrite("replace Sum with Add", [=](Builder &builder) {
      return fold([&](const Value *a, const Value *b) { return builder.op("Add", {a, b}); });
    });
  if (context.operators.resolve(node).opset < 9 || (elem != ElemType::Int32 && elem != ElemType::Int64) ||
      !isBounding(node))
    return std::nullopt;
  for (const Attribute &bound : node.attributes)
    if (roundTo(elem, bound.asFloat()) != bound.asFloat() && std::abs(bound.asFloat()) < 0x1p63)
      return std::nullopt;
  return rewrite(str("replace {0} with a comparison and Where", *node.op), [=, &node](Builder &builder) {
    auto choose = [&](bool smaller, const Value *a, const Value *b) {
      return b ? builder.op("Where", {builder.op(smaller ? "Less" : "Greater", {a, b}), a, b}) : a;
    };
    auto bound = [&](size_t index, StringRef name) {
      return node.attribute(name) ? builder.scalar(elem, node.attribute(name)->asFloat()) : node.operand(index);
    };
    if (node.is("Relu"))
      return choose(false, node.operand(0), builder.scalar(elem, 0));
    if (!node.is("Clip"))
      return fold([&](const Value *a, const Value *b) { return choose(node.is("Min"), a, b); });
    const Value *raised = choose(false, node.operand(0), bound(1, "min"));
    return choose(true, raised, bound(2, "max"));
  });
}

} // namespace onnxlint
