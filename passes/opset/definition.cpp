#include "passes/opset/definition.h"

#include "core/analysis/declared_type.h"
#include "core/analysis/shape_analysis.h"
#include "core/analysis/shapes/conformance.h"
#include "core/io/reader.h"
#include "core/ops/onnx_bridge.h"
#include "core/ops/schema_table.h"
#include "core/support/text.h"
#include "passes/inline_functions.h"
#include "passes/opset/stable_forms.h"
#include "passes/opset/steps.h"
#include "passes/remove_dead_code.h"
#include "passes/simplify/steps.h"

namespace onnxlint::opset {
namespace {

using Role = Declaration::Role;

/// Nothing if a type, or the value of an attribute, is not known.
std::optional<SmallVector<bridge::Operand>> describeOperands(const Node &node, FactOf factOf, Arena &arena) {
  if (hasReferences(node.attributes))
    return std::nullopt;
  SmallVector<bridge::Operand> operands(node.operands.size());
  for (auto [operand, use] : llvm::zip_equal(operands, node.operands)) {
    Fact fact = use.value ? factOf(*use.value) : Fact{};
    if (use.value && !fact.type.known())
      return std::nullopt;
    operand.type = use.value ? arena.make(typeFor(fact, arena)) : nullptr;
  }
  return operands;
}

/// Gives null for an omitted operand.
SmallVector<const Value *> declareInputs(Rewriter &rewriter, ArrayRef<bridge::Operand> operands) {
  const Graph &graph = rewriter.model().graph();
  SmallVector<const Value *> inputs;
  for (const bridge::Operand &operand : operands) {
    const Value &input = rewriter.addValue(graph, rewriter.freshName("operand"));
    rewriter.declare(graph, Role::Input, input, operand.type);
    inputs.push_back(operand.type ? &input : nullptr);
  }
  return inputs;
}

std::shared_ptr<Model> defineByForm(const Node &node, const Schema &schema, StableForm form, FactOf factOf) {
  auto arena = std::make_shared<Arena>();
  std::optional<SmallVector<bridge::Operand>> operands = describeOperands(node, factOf, *arena);
  if (!operands)
    return nullptr;
  std::shared_ptr<Model> model = llvm::cantFail(
      readModelText(str("<ir_version: {0}, opset_import: [\"\" : {1}]>", schemas::kNewestIrVersion, kStableFormOpset) +
                    "definition () => () {}"));
  Rewriter rewriter(*model);
  rewriter.retain(arena);
  Builder builder = Builder::atEnd(rewriter, model->graph(), "part");
  try {
    Draft draft(node, kStableFormOpset, factOf, *arena);
    SmallVector<const Value *> results = form(builder, draft, schema, declareInputs(rewriter, *operands));
    assert(node.results.size() <= results.size() && "a form gives every result that its operator may have");
    for (auto [wanted, result] : llvm::zip(node.results, results))
      if (wanted)
        rewriter.declare(model->graph(), Role::Output, *result, nullptr);
  } catch (const Draft::Refusal &) {
    return nullptr;
  }
  return model;
}

/// Reshape cannot work out the -1 in [0, 0, heads, -1] for an empty batch, so this writes the size if it is fixed.
void spellOutRemainders(Rewriter &rewriter, const Instance &facts) {
  for (const Node &node : rewriter.model().graph().nodes) {
    std::optional<SmallVector<int64_t>> target = node.is("Reshape") ? facts[node.operand(1)].ints() : std::nullopt;
    ArrayRef<Dim> shape = facts[node.result()].shape;
    if (!target || target->size() != shape.size())
      continue;
    size_t axis = llvm::find(*target, -1) - target->begin();
    if (axis == shape.size() || shape[axis].constant().value_or(0) <= 0)
      continue;
    (*target)[axis] = shape[axis].offset();
    rewriter.setOperand(node, 1, Builder::before(rewriter, node).ints(*target));
  }
}

/// Definitions work out axes and sizes from their operands' shapes and from constants, which many runtimes cannot
/// follow.
Error foldDefinition(Model &definition, const Node &node, FactOf factOf, AnalysisManager &analyses) {
  Rewriter rewriter(definition);
  for (auto [use, input] : llvm::zip(node.operands, definition.graph().inputs))
    if (Fact fact = use.value ? factOf(*use.value) : Fact{}; fact.constant && fact.hasValues && input->value->firstUse)
      rewriter.replaceUses(*input->value,
                           *Builder::atStart(rewriter, definition.graph(), "operand").constant(fact.constant));
  PassManager manager;
  manager.add(simplify::passOf("fold", "",
                               {simplify::foldSmallConstants, simplify::removeNoOps, simplify::inlineDecidedBranches}));
  return manager.run(definition, analyses).takeError();
}

} // namespace

std::shared_ptr<Model> defineNode(const Node &node, const Schema &schema, int64_t opset, FactOf factOf) {
  auto arena = std::make_shared<Arena>();
  std::optional<SmallVector<bridge::Operand>> operands = describeOperands(node, factOf, *arena);
  if (!operands || !schema.hasBody || !bridge::hasSmallAttributes(node.attributes))
    return nullptr;
  std::unique_ptr<Model> model;
  if (llvm::errorToBool(readModelBytes(bridge::functionBody(node, schema, opset, *operands)).moveInto(model)))
    return nullptr;

  Rewriter rewriter(*model);
  rewriter.retain(arena);
  rewriter.setIrVersion(schemas::kNewestIrVersion);
  const Graph &graph = model->graph();
  SmallVector<const Value *> inputs = declareInputs(rewriter, *operands), outputs;
  const Function &body = *model->localFunctions().front();
  if (node.results.size() > body.body->outputs.size())
    return nullptr;
  for (const Value *result : node.results) {
    outputs.push_back(result ? &rewriter.addValue(graph, rewriter.freshName("result")) : nullptr);
    if (result)
      rewriter.declare(graph, Role::Output, *outputs.back(), nullptr);
  }
  const Node &call = rewriter.insert(graph, nullptr, rewriter.op(node.op->name), inputs);
  rewriter.setResults(call, outputs);
  rewriter.setAttributes(call, node.attributes);
  passes::inlineCall(rewriter, call, body);
  rewriter.removeFunction(body);
  rewriter.commit();
  return model;
}

std::shared_ptr<Model> defineStably(const Node &node, const Schema &schema, FactOf factOf, const Settings &settings) {
  if (!fitsForm(node, schema))
    return nullptr;
  std::shared_ptr<Model> definition;
  if (StableForm form = stableFormOf(schema.name))
    definition = defineByForm(node, schema, form, factOf);
  else if (!hasUnstableDefinition(schema.name))
    definition = defineNode(node, schema, schema.since, factOf);
  if (!definition)
    return nullptr;
  AnalysisManager analyses(*definition, settings);
  if (llvm::errorToBool(foldDefinition(*definition, node, factOf, analyses)))
    return nullptr;
  Rewriter rewriter(*definition);
  spellOutRemainders(rewriter, shapesWithEmptyAxes(analyses).main());
  analyses.invalidate(PreservedAnalyses::none());
  passes::removeUnused(rewriter, analyses);
  // In IR 3 the Builder adds no initializers, which inlining would leave behind.
  rewriter.setIrVersion(3);
  return definition;
}

void replaceByDefinition(Rewriter &rewriter, const Node &node, const std::shared_ptr<Model> &definition) {
  rewriter.retain(definition);
  SmallVector<const Value *> results(node.results), operands = node.operandValues();
  llvm::erase(results, nullptr);
  rewriter.setResults(node, results);
  for (const Node *part : passes::inlineCall(rewriter, node, definition->main()))
    if (part->is("Constant"))
      hoistIfTooNew(rewriter, *part);
  for (const Value *operand : operands)
    eraseIfUnusedConstant(rewriter, operand);
}

} // namespace onnxlint::opset
