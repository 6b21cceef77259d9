#include "core/analysis/declared_type.h"
#include "core/analysis/names.h"
#include "core/lint/rule.h"
#include "passes/retyping/casts.h"

namespace onnxlint::rules::missing_type {
namespace {

void checkInput(RuleContext &context, const Declaration &input, Diagnostic &diagnostic) {
  const Value &value = *input.value;
  if (value.initializer)
    return;
  ElemType elem = input.dataType().known() ? ElemType::Undefined : expectedElem(context, &value);
  if (isKnown(elem))
    diagnostic.fix(Safety::Unsafe, str("declare it as {0}, which its readers need", elem),
                   [&input, elem](Rewriter &rewriter) {
                     rewriter.setType(input, {.kind = Type::Kind::Tensor, .elem = elem, .shape = input.shape()});
                   });
}

void check(RuleContext &context) {
  const Graph &graph = context.model.graph();
  for (const Declaration *entry : llvm::concat<const Declaration *const>(graph.inputs, graph.outputs)) {
    const Type *type = entry->type ? &entry->type->innermost() : nullptr;
    bool isTensor = type && (type->kind == Type::Kind::Tensor || type->kind == Type::Kind::Sparse);
    bool lacksType = !type || type->kind == Type::Kind::None ||
                     (isTensor ? type->elem == ElemType::Undefined : type->kind != Type::Kind::Opaque && !type->inner);
    // An output that nothing produces, or that has no name, has a finding of its own.
    if (entry->value->kind == Value::Kind::Undefined)
      continue;
    if (!lacksType && (!isTensor || type->shape || entry->type->inner))
      continue;
    bool isInput = entry->role == Declaration::Role::Input;
    Diagnostic &diagnostic = context.report(*entry, "the {0} \"{1}\" has no {2}", isInput ? "input" : "output",
                                            entry->value->name, lacksType ? "type" : "shape");
    Fact fact = context.get<DeclarableShapes>().of(*entry->value);
    if (!lacksType)
      context.rate(diagnostic, oddity::kInterfaceWithoutShape);
    else if (!isInput && !entry->type)
      context.rate(diagnostic, oddity::kOutputWithoutType);
    if (isInput)
      checkInput(context, *entry, diagnostic);
    if (fact.type.known() && (lacksType || (fact.ranked && fact.type == entry->dataType())))
      diagnostic.fix(Safety::Safe, str("declare it as {0}", fact), [entry, fact](Rewriter &rewriter) {
        Type inferred = typeFor(fact, rewriter.arena());
        inferred.shape = entry->shape() && fact.type.isTensor() ? entry->shape() : inferred.shape;
        rewriter.setType(*entry, inferred);
      });
  }
}

/// ONNX Runtime builds a loop's counter and condition from their declarations, unless an operand gives the shape.
void checkLoopInputs(const Graph &body, RuleContext &context) {
  if (body.inputs.size() != passedInputCount(*body.owner))
    return;
  for (auto [index, elem] : llvm::enumerate(std::array{ElemType::Int64, ElemType::Bool})) {
    const Declaration &input = *body.inputs[index];
    if (input.shape() || (index == 1 && body.owner->operand(1)))
      continue;
    context
        .rate(context.report(input, "the loop's {0} \"{1}\" has no declared shape",
                             index == 0 ? "counter" : "condition", input.value->name),
              oddity::kLoopInputWithoutShape)
        .fix(Safety::Safe, str("declare it as a scalar {0}", elem), [&input, elem = elem](Rewriter &rewriter) {
          rewriter.setType(input, {.kind = Type::Kind::Tensor, .elem = elem, .shape = ArrayRef<Axis>()});
        });
  }
}

void checkGraph(const Graph &graph, RuleContext &context) {
  if (graph.owner && graph.owner->is("Loop"))
    checkLoopInputs(graph, context);
  for (const Declaration *entry : graph.annotations)
    if (entry->type && entry->type->kind == Type::Kind::Tensor && entry->type->elem == ElemType::Undefined)
      context
          .rate(context.report(*entry, "value_info gives \"{0}\" no element type", entry->value->name),
                oddity::kAnnotationWithoutType)
          .fix(Safety::Safe, "remove the entry", [entry](Rewriter &rewriter) { rewriter.remove(*entry); });
}

} // namespace

Rule rule() {
  return {
      .name = "missing-type",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Annotations,
      .summary = "An input or output of the model has no type or no shape.",
      .doc = R"md(
The specification requires both, with at least the rank. ONNX Runtime runs a model without the shape, or without an
output's type, so for it those are warnings. Filling in what inference found is safe; taking an input's type from its readers is a guess.

ONNX Runtime also refuses a `value_info` entry with no element type, and a loop body's counter with no shape.
)md",
      .help = "declare it with onnx.helper.make_tensor_value_info(name, type, shape)",
      .whyNoFix = "it cannot be inferred",
      .onModel = check,
      .onGraph = checkGraph,
  };
}

} // namespace onnxlint::rules::missing_type
