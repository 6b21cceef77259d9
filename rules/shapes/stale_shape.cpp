#include "core/analysis/declared_type.h"
#include "core/analysis/sampled_sizes.h"
#include "core/lint/rule.h"
#include "passes/declarations.h"
#include "passes/traced_sizes/signs.h"

#include <llvm/ADT/MapVector.h>

namespace onnxlint::rules::stale_shape {
namespace {

using Role = Declaration::Role;

/// An If whose branches differ in rank has no inferred shape, but a declared rank must still be one of theirs.
bool fitsNoBranch(const RuleContext &context, const Value &value, size_t rank) {
  const Node *node = value.producer;
  if (!node || !node->is("If"))
    return false;
  size_t index = llvm::find(node->results, &value) - node->results.begin();
  return node->hasSubgraphs && llvm::all_of(node->subgraphs(), [&](const Graph *branch) {
           const Fact &fact = context.fact(index < branch->outputs.size() ? branch->outputs[index]->value : nullptr);
           return fact.ranked && fact.rank() != rank;
         });
}

/// Whether a size in a Loop's body follows that of a carried value which grows with each iteration.
bool growsInLoop(const RuleContext &context, const Graph &body, Dim size) {
  if (!body.owner || !body.owner->is("Loop") || body.inputs.size() < 2 || body.outputs.empty() || !size.isSymbolic())
    return false;
  SmallVector<const Atom *, 4> symbols = symbolsOf(size);
  for (auto [input, output] : llvm::zip(llvm::drop_begin(body.inputs, 2), llvm::drop_begin(body.outputs)))
    for (auto [before, after] : llvm::zip(context.fact(input->value).shape, context.fact(output->value).shape))
      if (llvm::is_contained(symbols, before.asSymbol()) && (after - before).range().low > 0)
        return true;
  return false;
}

enum class Staleness : uint8_t { RightAtOneSize, NeverRight };

std::optional<Staleness> staleness(const RuleContext &context, const Declaration &entry) {
  std::optional<ArrayRef<Axis>> axes = entry.shape();
  const Fact &fact = context.fact(entry.value);
  if (!axes || (fact.type.known() && !fact.type.isTensor()) || entry.type->inner)
    return std::nullopt;
  if (!fact.ranked)
    return fitsNoBranch(context, *entry.value, axes->size()) ? std::optional(Staleness::NeverRight) : std::nullopt;
  if (axes->size() != fact.rank())
    return Staleness::NeverRight;
  std::optional<Staleness> result;
  for (auto [axis, size] : llvm::zip_equal(*axes, fact.shape)) {
    if (!axis.isStatic() || size == *axis.size)
      continue;
    if (size.isConstant())
      return context.settings.dims.empty() ? Staleness::NeverRight : Staleness::RightAtOneSize;
    if (entry.graph->isMain() ? dependsOnInputsAlone(size) && context.get<SampledSizes>().differ(size, *axis.size)
                              : growsInLoop(context, *entry.graph, size))
      result = Staleness::RightAtOneSize;
  }
  return result;
}

/// ONNX's inference passes the shapes of a Scan's operands to its body, but not those of a Loop's.
bool contradictsStatedOperand(const RuleContext &context, const Declaration &entry) {
  const Node *owner = entry.graph->owner;
  if (!owner || entry.role != Role::Input)
    return false;
  const std::vector<const Declaration *> &inputs = entry.graph->inputs;
  size_t fromBack = inputs.end() - llvm::find(inputs, &entry), index = owner->operands.size() - fromBack;
  return !owner->is("Loop") && owner->operand(index) &&
         isShapeStated(*owner->operand(index), context.operandFact(*owner, index));
}

void correct(Rewriter &rewriter, const Declaration &entry, const Fact &fact) {
  auto isWrong = [&](size_t index) {
    return (*entry.shape())[index].size && fact.shape[index] != *(*entry.shape())[index].size;
  };
  SmallVector<Axis, 4> axes = correctedShape(entry, fact, rewriter.arena(), isWrong);
  rewriter.setShape(entry, fact.ranked ? std::optional(ArrayRef(axes)) : std::nullopt);
}

void check(const Graph &graph, RuleContext &context) {
  auto annotations = std::make_shared<std::vector<const Declaration *>>();
  llvm::MapVector<const Declaration *, Staleness> stale;
  DenseMap<const Value *, Staleness> staleValues;
  for (const Declaration *entry :
       llvm::concat<const Declaration *const>(graph.annotations, graph.inputs, graph.outputs))
    if (std::optional<Staleness> level = staleness(context, *entry)) {
      stale[entry] = staleValues[entry->value] = *level;
      if (entry->role == Role::Annotation)
        annotations->push_back(entry);
    }
  // An input with a default shows its declared shape, which the default must have too.
  for (const Declaration *input : graph.inputs)
    if (const Tensor *tensor = input->value->initializer;
        tensor && input->shape() && !stale.contains(input) &&
        !std::ranges::equal(*input->shape(), tensor->shape(),
                            [](const Axis &axis, int64_t size) { return !axis.isStatic() || axis.size == size; }))
      context
          .report(*input, "\"{0}\" is declared as {1}, but its initializer is {2}", input->value->name,
                  listed(*input->shape()), listed(tensor->shape()))
          .fix(safeIf(!graph.isMain() || context.model.irVersion < 4), "declare the initializer's shape",
               [input, tensor](Rewriter &rewriter) {
                 rewriter.setShape(*input, ArrayRef<Axis>(llvm::to_vector<4>(llvm::map_range(
                                               tensor->shape(), [](int64_t size) { return Axis{.size = size}; }))));
               });
  bool isFrozen = !stale.empty() && graph.isMain() && !traced::findSigns(context.shapes).empty();
  for (auto [entry, level] : stale) {
    const Node *producer = entry->value->producer;
    auto isAsStale = [&, level = level](const Use &use) {
      return use.value != entry->value && staleValues.contains(use.value) && staleValues[use.value] >= level;
    };
    if (producer && llvm::any_of(producer->operands, isAsStale))
      continue;
    Fact fact = context.fact(entry->value);
    Diagnostic &diagnostic =
        context.report(*entry, "\"{0}\" is declared as {1}, but is {2}", entry->value->name, listed(*entry->shape()),
                       fact.ranked ? listed(fact.shape) : "of another rank in each branch");
    if (level == Staleness::NeverRight)
      context.rate(diagnostic,
                   contradictsStatedOperand(context, *entry) ? oddity::kStaleSubgraphInput : oddity::kStaleShape);
    else
      diagnostic.severity(Severity::Warning);
    if (producer)
      diagnostic.note(str("{0} produces it", describe(*producer)));
    // An output of another rank suggests that the graph may be what is wrong.
    bool isDoubtful = entry->role == Role::Output && graph.isMain() && entry->shape()->size() != fact.rank();
    const auto &declarable = context.get<DeclarableShapes>();
    fact = declarable.of(*entry->value);
    if (!context.settings.dims.empty())
      diagnostic.noFix("the shapes were derived with --dim");
    else if (entry->role == Role::Annotation && graph.isMain())
      diagnostic.fixModel({}, Safety::Safe, "correct the shapes in value_info",
                          [annotations, &declarable](Rewriter &rewriter) {
                            for (const Declaration *annotation : *annotations)
                              correct(rewriter, *annotation, declarable.of(*annotation->value));
                          });
    else
      diagnostic.fix(safeIf(!isDoubtful), fact.ranked ? str("declare it as {0}", listed(fact.shape)) : "drop the shape",
                     [entry = entry, fact](Rewriter &rewriter) { correct(rewriter, *entry, fact); });
    if (isFrozen && level == Staleness::RightAtOneSize)
      diagnostic.makeGuess("the model has a frozen axis, and freeing it needs the traced sizes declared here");
  }
}

} // namespace

Rule rule() {
  return {
      .name = "stale-shape",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Annotations,
      .summary = "A declared shape differs from the one that the graph computes.",
      .doc = R"md(
Editing an input's size leaves the old sizes in `value_info` and the outputs. ONNX Runtime mostly runs such a model, so for
it this is a warning, but it may optimise it wrongly. A shape that is right at one size of a dynamic axis is a warning
for any target, and so is one that is right in the first iteration of a loop, whose end the runtime may then miss. Writing the inferred shape is safe, except where it changes the rank of a model's output or what callers
may feed.
)md",
      .help = "after editing shapes, clear graph.value_info, or rewrite it with --passes=annotate-shapes",
      .onGraph = check,
  };
}

} // namespace onnxlint::rules::stale_shape
