#include "passes/precision/stable_spellings.h"

namespace onnxlint {
namespace {

struct Spelling {
  std::string title;
  Edit edit;
};
using Found = std::optional<Spelling>;

const Node *producerIf(const Value *value, StringRef name) {
  return value && value->producer && value->producer->is(name) ? value->producer : nullptr;
}

/// The Exp of `1 + Exp(x)`.
const Node *expPlusOne(const Value *value, const Instance &facts) {
  const Node *sum = producerIf(value, "Add");
  for (size_t one : {0, 1})
    if (sum && facts[sum->operand(one)].scalar() == 1 &&
        facts[sum->operand(one)].rank() <= facts[sum->operand(1 - one)].rank())
      return producerIf(sum->operand(1 - one), "Exp");
  return nullptr;
}

Spelling replacing(const Node &last, std::string title, std::function<const Value *(Builder &)> build) {
  return {std::move(title), [&last, build = std::move(build)](Rewriter &rewriter) {
            auto before =
                llvm::to_vector(llvm::map_range(last.operands, [](const Use &use) { return use.value->producer; }));
            replaceNode(rewriter, last, build);
            for (const Node *producer : before)
              eraseIfUnused(rewriter, producer);
          }};
}

/// So that a difference of two is not NaN.
const Value *aboveMinusInfinity(Builder &builder, const Value *x, ElemType elem) {
  return builder.op("Max", {x, builder.scalar(elem, -largestFinite(elem))});
}

const Value *softplusTail(Builder &builder, const Value *x, ElemType elem) {
  const Value *small = builder.op("Exp", builder.op("Neg", builder.op("Abs", x)));
  return builder.op("Log", builder.op("Add", {small, builder.scalar(elem, 1)}));
}

/// Not every runtime's own Softplus is stable.
const Value *stableSoftplus(Builder &builder, const Value *x, ElemType elem) {
  return builder.op("Add", {builder.op("Relu", x), softplusTail(builder, x, elem)});
}

Found respellLog(const Node &log, const Instance &facts) {
  const Value *operand = log.operand(0);
  ElemType elem = facts[operand].elem();
  if (const Node *exp = expPlusOne(operand, facts))
    return replacing(log, "compute it as Relu(x) + Log(1 + Exp(-Abs(x)))",
                     [=](Builder &builder) { return stableSoftplus(builder, exp->operand(0), elem); });
  const Node *pair = producerIf(operand, "Add"), *left = pair ? producerIf(pair->operand(0), "Exp") : nullptr,
             *right = left ? producerIf(pair->operand(1), "Exp") : nullptr;
  if (right)
    return replacing(log, "compute it as Max(a, b) + Log(1 + Exp(-Abs(a - b)))", [=](Builder &builder) {
      const Value *gap = builder.op("Sub", {aboveMinusInfinity(builder, left->operand(0), elem),
                                            aboveMinusInfinity(builder, right->operand(0), elem)});
      return builder.op("Add",
                        {builder.op("Max", {left->operand(0), right->operand(0)}), softplusTail(builder, gap, elem)});
    });
  if (const Node *sigmoid = producerIf(operand, "Sigmoid"))
    return replacing(log, "compute the logarithm of the Sigmoid in one step", [=](Builder &builder) {
      return builder.op("Neg", stableSoftplus(builder, builder.op("Neg", sigmoid->operand(0)), elem));
    });
  if (const Node *softmax = producerIf(operand, "Softmax"))
    return replacing(log, "use LogSoftmax", [=](Builder &builder) {
      return builder.op("LogSoftmax", softmax->operand(0), softmax->attributes);
    });
  const Node *sum = producerIf(operand, "ReduceSum"), *exp = sum ? producerIf(sum->operand(0), "Exp") : nullptr;
  std::optional<SmallVector<int64_t>> axes = exp ? reducedAxes(*sum, facts) : std::nullopt;
  if (!axes || axes->empty())
    return std::nullopt;
  return replacing(log, "subtract the maximum before Exp, and add it after Log", [=](Builder &builder) {
    const Value *x = exp->operand(0),
                *top = aboveMinusInfinity(builder, builder.reduce("ReduceMax", x, *axes, true), elem);
    const Value *total = builder.reduce("ReduceSum", builder.op("Exp", builder.op("Sub", {x, top})), *axes, true);
    const Value *kept = builder.op("Add", {builder.op("Log", total), top});
    return sum->intAttribute("keepdims", 1) ? kept : builder.squeeze(kept, *axes);
  });
}

Found respellDiv(const Node &div, const Instance &facts) {
  const Node *exp = producerIf(div.operand(0), "Exp");
  if (!exp)
    return std::nullopt;
  if (expPlusOne(div.operand(1), facts) == exp)
    return replacing(div, "use Sigmoid", [=](Builder &builder) { return builder.op("Sigmoid", exp->operand(0)); });
  const Value *divisor = div.operand(1);
  if (const Node *expand = producerIf(divisor, "Expand"))
    divisor = expand->operand(0);
  const Node *unsqueeze = producerIf(divisor, "Unsqueeze"),
             *sum = producerIf(unsqueeze ? unsqueeze->operand(0) : divisor, "ReduceSum");
  std::optional<SmallVector<int64_t>> axes =
      sum && sum->operand(0) == exp->result() ? reducedAxes(*sum, facts) : std::nullopt;
  ArrayRef<Dim> kept = facts[divisor].shape;
  bool isAligned = axes && kept.size() == facts[exp->result()].rank() && llvm::all_of(*axes, [&](int64_t axis) {
                     return fromFront(axis, kept.size()) < kept.size() && kept[fromFront(axis, kept.size())] == 1;
                   });
  if (!isAligned || axes->empty())
    return std::nullopt;
  return replacing(div, "subtract the maximum before Exp", [=](Builder &builder) {
    const Value *x = exp->operand(0);
    const Value *raised = builder.op("Exp", builder.op("Sub", {x, builder.reduce("ReduceMax", x, *axes, true)}));
    return builder.op("Div", {raised, builder.reduce("ReduceSum", raised, *axes, true)});
  });
}

Found respell(const Node &last, const Instance &facts) {
  if (!last.result())
    return std::nullopt;
  return last.is("Log") ? respellLog(last, facts) : last.is("Div") ? respellDiv(last, facts) : std::nullopt;
}

} // namespace

/// Each spelling ends in a Log or a Div, at most two nodes after the one that overflows.
bool offerStableSpelling(RuleContext &context, Diagnostic &diagnostic, const Node &node) {
  if (!node.function().isMain)
    return false;
  SmallVector<const Node *> nearby{&node};
  for (size_t level = 0, first = 0; level < 2; ++level)
    for (size_t end = nearby.size(); first < end; ++first)
      if (const Value *result = nearby[first]->result())
        for (const Use &use : result->uses())
          nearby.push_back(use.user);
  for (const Node *last : nearby)
    if (Found spelling = respell(*last, context.instance())) {
      diagnostic.fix(Safety::Unsafe, std::move(spelling->title), std::move(spelling->edit));
      return true;
    }
  return false;
}

} // namespace onnxlint
