#include "core/lint/harm_report.h"

namespace onnxlint {
namespace {

std::string describeSample(const Sample &sample) { return sample.isVague ? "NaN or infinity" : roughly(sample.value); }

std::string describeUndefined(const Loss &loss) {
  const Node &node = *loss.node;
  auto operand = [&](size_t index) { return loss.operands[index] ? roughly(*loss.operands[index]) : "a number"; };
  switch (operationOf(node)) {
  case Operation::Divide:
  case Operation::Remainder: return str("{0} divides {1} by {2}", *node.op, operand(0), operand(1));
  case Operation::Multiply: return str("{0} multiplies {1} by {2}", *node.op, operand(0), operand(1));
  case Operation::Power: return str("{0} raises {1} to the power of {2}", *node.op, operand(0), operand(1));
  default: break;
  }
  if (!loss.operands[0] || node.is("Add") || node.is("Sub"))
    return str("{0} gives {1}", *node.op, roughly(loss.stored));
  return str(hasTrait(node, Trait::IsPointwise) ? "{0} of {1} is {2}" : "{0} of a row of {1} is {2}", *node.op,
             operand(0), roughly(loss.stored));
}

std::string describeLoss(const Loss &loss) {
  if (!loss.isOfType())
    return describeUndefined(loss);
  return str("{0} gives {1}, which {2} stores as {3},", *loss.node->op, roughly(loss.computed), loss.elem,
             roughly(loss.stored));
}

} // namespace

std::optional<NamedFeed> feedOf(const Witness &witness, const Grounds &grounds, bool fails) {
  NamedFeed feed{.fails = fails};
  for (const Value *input : grounds.inputs)
    if (const Witness::Fill *fill = witness.fillOf(input)) {
      if (input->producer || grounds.hasMore)
        return std::nullopt;
      feed.fills.push_back({input->name.str(), fill->first, fill->second});
    }
  return feed;
}

Diagnostic &reportHarm(RuleContext &context, const Harm &harm) {
  const Loss &loss = harm.loss();
  Diagnostic &diagnostic =
      context.report(*loss.node, "{0} {1}", describeLoss(loss), harm.trial->witness.describe(harm.grounds));
  // A CPU computes narrow floats in float, so a run there would prove nothing.
  if (!harm.reader && !harm.sample.isFinite() && isFloat(context.fact(harm.value).elem()) && isFloat(loss.elem) &&
      traits(loss.elem).bits >= 32)
    diagnostic.finding.witness = feedOf(harm.trial->witness, harm.grounds, false);
  std::string effect = describeSample(harm.sample);
  if (!harm.sample.isFinite() && harm.value->graph->function->isMain && !isFloat(context.fact(harm.value).elem()))
    effect = "an arbitrary number";
  if (loss.isOfType() && std::isfinite(harm.sample.exact))
    effect += str(" in place of {0}", roughly(harm.sample.exact));
  return diagnostic.note(harm.reader
                             ? str("{0} then reads {1} from \"{2}\"", describe(*harm.reader), effect, harm.value->name)
                             : str("the output \"{0}\" then holds {1}", harm.value->name, effect));
}

} // namespace onnxlint
