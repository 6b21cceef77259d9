#include "core/analysis/data_dependence.h"
#include "core/analysis/ranges/bounds.h"
#include "core/analysis/ranges/input_trace.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::constant_output {
namespace {

/// The node that makes a constant of data that is none. Null if the constant was written as one.
const Node *findCollapse(const RuleContext &context, const Value *value) {
  constexpr int kLongestChain = 32;
  const auto &bounds = context.get<Bounds>();
  for (int step = 0; value && value->producer && step < kLongestChain; ++step) {
    const Node &node = *value->producer;
    auto isData = [&](const Value *operand) {
      const Fact &fact = context.fact(operand);
      return operand && !fact.constant && !fact.hasValues && !fact.extent;
    };
    SmallVector<const Value *> operands = node.operandValues();
    llvm::erase_if(operands, std::not_fn(isData));
    if (operationOf(node) == Operation::Move && !hasTrait(node, Trait::IsPointwise))
      operands.resize(isData(node.operand(0)) ? 1 : 0);
    const auto *settled = llvm::find_if(operands, [&](const Value *operand) { return bounds.of(operand).isUniform(); });
    if (settled != operands.end()) {
      value = *settled;
      continue;
    }
    // `x * 0` is how zeros of a dynamic shape are often made, and a constant condition chooses on purpose.
    bool isDeliberate =
        node.is("Where") || (node.is("Mul") && llvm::any_of(node.operands, [&](const Use &use) {
                               return context.fact(use.value).elementCount() == 1 && context.fact(use.value).constant;
                             }));
    bool computes = hasTrait(node, Trait::IsPointwise | Trait::Reduces);
    return operands.empty() || isDeliberate || !computes ? nullptr : &node;
  }
  return nullptr;
}

/// Whether two names are those of one state, going in and coming out, as `cache` and `next_cache` are.
bool namesOneState(StringRef input, StringRef output) {
  constexpr size_t kShortestStem = 2;
  input.consume_back("_in") || input.consume_front("in_") || input.consume_front("past_key_values") ||
      input.consume_front("past");
  return input.size() >= kShortestStem && output.contains(input);
}

/// An exporter that turns a view into a copy loses what is written through it.
void checkStates(RuleContext &context) {
  const Graph &graph = context.model.graph();
  int searchesLeft = 256;
  for (const Declaration *output : graph.outputs) {
    const Fact &fact = context.fact(output->value);
    if (!isFloat(fact.elem()) || fact.rank() == 0 || context.get<Bounds>().of(output->value).only() != 0 ||
        dependsOnData(output->value, true))
      continue;
    // Each takes a search of the inputs.
    if (searchesLeft-- == 0)
      return;
    auto state = llvm::find_if(graph.inputs, [&](const Declaration *input) {
      return context.fact(input->value).shape == fact.shape && namesOneState(input->value->name, output->value->name) &&
             llvm::any_of(input->value->uses(),
                          [](const Use &use) { return !hasTrait(*use.user, Trait::ReadsShapeOnly); });
    });
    if (state != graph.inputs.end())
      context
          .report(*output->value, "the output \"{0}\" gives the state \"{1}\" back as all 0, whatever the input",
                  output->value->name, (*state)->value->name)
          .help("build the new state with torch.cat or torch.stack, not by writing into a view");
  }
}

/// A Sigmoid reaches 1 only by rounding, so its bounds do not show this.
void checkTruncation(const Node &cast, RuleContext &context) {
  const Value *source = beforeLayoutChanges(cast.operand(0));
  const Node *producer = source ? source->producer : nullptr;
  if (producer && (producer->is("Sigmoid") || producer->is("Softmax") || producer->is("Tanh")) &&
      isInteger(context.fact(cast.result()).elem()) && isFloat(context.operandFact(cast, 0).elem()) &&
      !hasTrait(*cast.operand(0)->producer, Trait::MarksPrecision))
    context
        .report(cast, "Cast to {0} makes 0 of every result of {1} short of exactly 1",
                context.fact(cast.result()).elem(), describe(*producer))
        .help("scale, round or compare before converting to an integer");
}

void check(RuleContext &context) {
  checkStates(context);
  DenseSet<const Node *> reported;
  for (const Declaration *output : context.model.graph().outputs) {
    std::optional<double> only = context.get<Bounds>().of(output->value).only();
    const Node *node = only && std::isfinite(*only) ? findCollapse(context, output->value) : nullptr;
    // Other rules have a choice among one, and quantisation.
    if (!node || choiceLength(*node, context.instance()) == 1 || hasTrait(*node, Trait::MarksPrecision) ||
        !reported.insert(node).second)
      continue;
    Diagnostic &diagnostic = context.report(*node, "{0} makes the output \"{1}\" all {2}, whatever the input",
                                            *node->op, output->value->name,
                                            context.fact(output->value).elem() != ElemType::Bool ? roughly(*only)
                                            : only == 0                                          ? "false"
                                                                                                 : "true");
    for (const Use &use : node->operands)
      if (const Range &range = context.get<Bounds>().of(use.value); !range.saysNothing())
        diagnostic.note(range.isUniform() ? str("\"{0}\" is {1}", use.value->name, roughly(range.low))
                                          : str("\"{0}\" lies between {1} and {2}", use.value->name, roughly(range.low),
                                                roughly(range.high)));
  }
}

} // namespace

Rule rule() {
  return {
      .name = "constant-output",
      .severity = Severity::Warning,
      .summary = "An output is computed from the input, and is the same number for every input.",
      .doc = R"md(
Every mask is empty, or every score is 0. The usual causes are a threshold on the wrong scale, as in `sigmoid(x) > 50`, a Relu after
LogSoftmax, a probability that is cast to an integer, and a Clip whose bounds are swapped. The notes give the bounds that decide it.
An output that is written as a constant, or as `x * 0`, is left alone, unless it is a state that comes back as zeros.
)md",
      .help = "compare the node's constants with the range of its operand in the source model",
      .whyNoFix = "the file does not say what was meant",
      .onModel = check,
      .operators = "Cast",
      .onNode = checkTruncation,
  };
}

} // namespace onnxlint::rules::constant_output
