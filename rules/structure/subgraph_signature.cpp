#include "core/analysis/names.h"
#include "core/lint/fault_report.h"
#include "core/lint/rule.h"
#include "passes/retyping/casts.h"

namespace onnxlint::rules::subgraph_signature {
namespace {

using retyping::isFloatOrDouble;
using Role = Declaration::Role;
using Declarations = std::vector<const Declaration *>;
constexpr DataType kBool{Container::Tensor, ElemType::Bool}, kInt64{Container::Tensor, ElemType::Int64};

/// Adds a scalar to a graph's inputs or outputs at `position`.
void declareScalar(Rewriter &rewriter, const Graph &graph, Role role, size_t position, const Value &value,
                   ElemType elem) {
  const Type *type = rewriter.arena().make(Type{.kind = Type::Kind::Tensor, .elem = elem, .shape = ArrayRef<Axis>()});
  rewriter.declare(graph, role, value, type, position);
}

/// Inputs beyond those that the node passes, each unread or named like an outer value.
bool offerToDropInputs(RuleContext &context, Diagnostic &diagnostic, const Node &node, size_t passed) {
  const auto &names = context.get<NameAnalysis>();
  std::vector<std::pair<const Value *, const Value *>> inputs;
  for (const Graph *graph : node.subgraphs())
    for (const Declaration *input : llvm::drop_begin(graph->inputs, std::min(passed, graph->inputs.size()))) {
      if (input->value->initializer)
        continue;
      if (input->value->isUsed() && !names.hiddenBy(*input->value))
        return false;
      inputs.emplace_back(input->value, names.hiddenBy(*input->value));
    }
  if (inputs.empty())
    return false;
  diagnostic.fix(Safety::Safe, "remove the inputs that are not passed, so that their names mean the outer values",
                 [inputs](Rewriter &rewriter) {
                   for (auto [input, outer] : inputs) {
                     rewriter.undefine(*input);
                     if (!outer)
                       continue;
                     rewriter.replaceUses(*input, *outer);
                     while (const Declaration *output = input->declaration(Role::Output))
                       rewriter.redeclare(*output, *outer);
                   }
                 });
  return true;
}

bool holdsExactly(const Fact &fact, ElemType elem) {
  constexpr size_t kLargestConstant = 1024;
  std::optional<SmallVector<double>> numbers = fact.numbers(kLargestConstant);
  return numbers && llvm::all_of(*numbers, [&](double number) { return roundTo(elem, number) == number; });
}

bool offerCast(RuleContext &context, Diagnostic &diagnostic, const Declaration &output, ElemType elem) {
  const Fact &fact = context.fact(output.value);
  if (!fact.type.isTensor() || fact.elem() == elem || !isPlainNumber(fact.elem()) || !isPlainNumber(elem))
    return false;
  diagnostic.fix(safeIf(holdsExactly(fact, elem)), str("cast \"{0}\" to {1}", output.value->name, elem),
                 [&output, elem](Rewriter &rewriter) {
                   Builder builder = Builder::atEnd(rewriter, *output.graph, output.value->name);
                   rewriter.redeclare(output, *builder.cast(output.value, elem));
                   rewriter.setType(output, {.kind = Type::Kind::Tensor, .elem = elem, .shape = output.shape()});
                 });
  return true;
}

void offerForIf(RuleContext &context, Diagnostic &diagnostic, const Node &node) {
  SmallVector<const Graph *, 2> branches = node.subgraphs();
  size_t count = node.results.size();
  if (branches.size() != 2 || offerToDropInputs(context, diagnostic, node, 0) ||
      llvm::any_of(branches, [&](const Graph *branch) { return branch->outputs.size() < count; }))
    return;
  Declarations surplus;
  for (const Graph *branch : branches)
    llvm::append_range(surplus, llvm::drop_begin(branch->outputs, count));
  if (!surplus.empty()) {
    diagnostic.fix(Safety::Unsafe, "remove the last outputs, which the node does not take",
                   [surplus](Rewriter &rewriter) {
                     for (const Declaration *output : surplus)
                       rewriter.remove(*output);
                   });
    return;
  }
  for (auto [result, first, second] : llvm::zip_equal(node.results, branches[0]->outputs, branches[1]->outputs)) {
    const Fact &one = context.fact(first->value), &other = context.fact(second->value);
    if (!one.type.isTensor() || !other.type.isTensor() || one.type == other.type)
      continue;
    ElemType wanted = expectedElem(context, result);
    // A constant is the likelier to be wrong.
    if (!isKnown(wanted) && !one.constant != !other.constant)
      wanted = one.constant ? other.elem() : one.elem();
    if (wanted != one.elem() && wanted != other.elem())
      return;
    offerCast(context, diagnostic, wanted == one.elem() ? *second : *first, wanted);
    if (!widensExactly((wanted == one.elem() ? other : one).elem(), wanted) && !isFloatOrDouble(wanted) &&
        !isSurelyExpected(context, result, wanted))
      diagnostic.makeGuess("the other branch may be the wrong one");
    return;
  }
}

/// The body lacks its counter, its condition or both; the types of its first inputs tell which.
void offerControlInputs(Diagnostic &diagnostic, const Graph &body, size_t lacking) {
  DataType first = body.inputs.empty() ? DataType{} : body.inputs.front()->dataType();
  if (lacking > 2 || (lacking == 1 && first != kBool && first != kInt64))
    return;
  // With both in place, it is a carried value that is missing.
  if (first == kInt64 && body.inputs.size() > 1 && body.inputs[1]->dataType() == kBool)
    return;
  bool needsCounter = lacking == 2 || first == kBool, needsCondition = lacking == 2 || first == kInt64;
  diagnostic.fix(Safety::Safe,
                 str("give the body its {0}", lacking == 2   ? "counter and condition"
                                              : needsCounter ? "counter"
                                                             : "condition"),
                 [=, &body](Rewriter &rewriter) {
                   auto add = [&](size_t position, StringRef name, ElemType elem) {
                     declareScalar(rewriter, body, Role::Input, position,
                                   rewriter.addValue(body, rewriter.freshName(name)), elem);
                   };
                   if (needsCondition)
                     add(needsCounter ? 0 : 1, "condition", ElemType::Bool);
                   if (needsCounter)
                     add(0, "counter", ElemType::Int64);
                 });
}

void offerLoopOutputs(RuleContext &context, Diagnostic &diagnostic, const Node &node, const Graph &body) {
  DataType first = body.outputs.empty() ? DataType{} : context.fact(body.outputs.front()->value).type;
  if (body.outputs.size() == node.results.size() && first.known() && first != kBool) {
    // Without a trip count, a condition that never changes would never end the loop.
    if (node.operand(0))
      diagnostic.fix(Safety::Safe, "give back the condition unchanged", [&body](Rewriter &rewriter) {
        const Value *condition = body.inputs[1]->value;
        declareScalar(rewriter, body, Role::Output, 0,
                      *Builder::atEnd(rewriter, body, condition->name).op("Identity", condition), ElemType::Bool);
      });
    return;
  }
  if (body.outputs.size() != node.results.size() + 1 || body.outputs.size() + 1 < node.operands.size())
    return;
  for (size_t index = 2; index < node.operands.size(); ++index)
    if (const Fact &initial = context.operandFact(node, index);
        initial.type.isTensor() && body.inputs[index]->dataType() == initial.type &&
        offerCast(context, diagnostic, *body.outputs[index - 1], initial.elem()))
      return;
  offerCast(context, diagnostic, *body.outputs.front(), ElemType::Bool);
}

void offerForLoop(RuleContext &context, Diagnostic &diagnostic, const Node &node, const Graph &body, size_t passed) {
  DataType second = context.operandFact(node, 1).type;
  if (body.inputs.size() < passed)
    offerControlInputs(diagnostic, body, passed - body.inputs.size());
  else if (body.inputs.size() == node.operands.size() + 1 && second.known() && second != kBool)
    // The first operand is the trip count or the condition, and the other was left out instead of left empty.
    diagnostic.fix(Safety::Safe, "pass an empty name for the omitted operand",
                   [&node, position = context.operandFact(node, 0).type == kBool ? 0 : 1](Rewriter &rewriter) {
                     SmallVector<const Value *> operands = node.operandValues();
                     operands.insert(operands.begin() + position, nullptr);
                     rewriter.setOperands(node, operands);
                   });
  else if (!offerToDropInputs(context, diagnostic, node, passed))
    offerLoopOutputs(context, diagnostic, node, body);
}

void check(const Fault &fault, RuleContext &context) {
  Diagnostic *diagnostic = describeFault(fault, context);
  const Node &node = *fault.node;
  std::optional<size_t> passed = passedInputCount(node);
  if (!diagnostic || !passed || !node.hasSubgraphs)
    return;
  // While a graph defines a name twice, it is open which of the two an input means.
  if (context.get<NameAnalysis>().hasClashWithinAGraph())
    diagnostic->noFix("a name is defined twice, which must be mended first");
  else if (node.is("If"))
    offerForIf(context, *diagnostic, node);
  else if (node.is("Loop"))
    offerForLoop(context, *diagnostic, node, *node.subgraphs().front(), *passed);
  else
    offerToDropInputs(context, *diagnostic, node, *passed);
}

} // namespace

Rule rule() {
  return {
      .name = "subgraph-signature",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Structure,
      .summary = "A subgraph's inputs or outputs do not fit its If, Loop or Scan.",
      .doc = R"md(
A branch takes no inputs, and both branches give the same types. A loop body takes the counter, the condition and the
carried values, and gives back the condition and values of the same types.

Safe fixes remove inputs that only repeat an outer name, and add a missing counter or condition. Casting an output is
unsafe unless it is a constant that converts exactly, and so is dropping a branch's surplus outputs.
)md",
      .help = "in a branch, read outer values by name; in scripted code, give a variable one type on every path",
      .whyNoFix = "the file does not say which side is right",
      .faults = {Fault::Kind::SubgraphSignature},
      .onFault = check,
  };
}

} // namespace onnxlint::rules::subgraph_signature
