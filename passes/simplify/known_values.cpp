#include "passes/simplify/known_values.h"

#include "core/analysis/shapes/op_context.h"
#include "core/families/evaluation.h"

namespace onnxlint::simplify {
namespace {

bool jumps(const Node &node) {
  bool truncates =
      node.is("CastLike") || (node.is("Cast") && !isFloat(static_cast<ElemType>(node.intAttribute("to", 0))));
  return truncates || hasTrait(node, Trait::Jumps) || operationOf(node) == Operation::Compare;
}

/// The constant that a result's shape and followed elements amount to, if any. Floats are followed only as fractions.
const Tensor *tensorFrom(const Fact &fact, Arena &arena) {
  if (fact.elementCount() == 0)
    return makeRawTensor(arena, fact.elem(), staticShapeOf(fact), "");
  bool isWhole = fact.hasValues && isPlainNumber(fact.elem()) && !isFloat(fact.elem());
  std::optional<SmallVector<int64_t>> elements = isWhole ? fact.ints() : std::nullopt;
  return elements ? makeIntTensor(arena, fact.elem(), staticShapeOf(fact), *elements) : nullptr;
}

const Value *scalesInDispute(OpContext &op) {
  std::optional<size_t> operand =
      op.node.is("Resize") || op.node.is("Upsample") ? op.schema.inputNamed("scales") : std::nullopt;
  std::optional<SmallVector<double>> scales = operand ? op.in(*operand).numbers(limits::kRank) : std::nullopt;
  if (!scales || !op.ranked(0))
    return nullptr;
  ArrayRef<int64_t> axes = op.intsAttribute("axes");
  for (auto [entry, scale] : llvm::enumerate(*scales)) {
    size_t axis = axes.empty() ? entry : op.axis(axes[entry], op.rank(0));
    std::optional<int64_t> before = op.dim(0, axis).constant(), after = op.out().shape[axis].constant();
    if (before && after && std::floor(static_cast<double>(*before) * scale) != static_cast<double>(*after))
      return op.node.operand(*operand);
  }
  return nullptr;
}

} // namespace

bool isSmall(const Fact &fact) { return byteSizeOf(fact).value_or(UINT64_MAX) <= limits::kSmallConstantBytes; }

KnownValues::KnownValues(AnalysisManager &analyses) : nodes_(analyses.model().main().nodeCount) {
  findExactNodes(analyses.model());
  shapes_.emplace(analyses, ShapeAnalysis::Assumptions{.tiesAxesByName = false,
                                                       .inputs = Empty::Allowed,
                                                       .heedsSmallSizes = true,
                                                       .refine = [this](OpContext &op) { refine(op); }});
}

/// Walks back from each node that jumps. A matrix product mixes so many roundings that none before it matters.
void KnownValues::findExactNodes(const Model &model) {
  std::vector<const Node *> pending;
  forEachNode(model, [&](const Node &node) {
    if (jumps(node))
      pending.push_back(&node);
  });
  while (!pending.empty()) {
    const Node &node = *pending.back();
    pending.pop_back();
    for (const Use &use : node.operands)
      if (const Node *producer = use.value ? use.value->producer : nullptr;
          producer && infoOf(*producer->op).evaluate && mustBeExact_.insert(producer).second &&
          !hasTrait(*producer, Trait::Contracts))
        pending.push_back(producer);
  }
}

void KnownValues::refine(OpContext &op) {
  const Node &node = op.node;
  std::optional<size_t> forwarded;
  if (!node.is("Constant")) {
    computeSmallResults(op);
    if (auto *forwardedOperand = infoOf(*node.op).forwardedOperand)
      forwarded = forwardedOperand(op);
  }
  if (const Value *scales = scalesInDispute(op))
    staysComputed_.insert(disputedScales_[&node] = scales);
  if (node.function().isMain)
    nodes_[node.id] = {true, forwarded};
  else if (hasTrait(node, Trait::ReadsShapeOnly) || (op.out().constant && !node.is("Constant")) ||
           (node.is("If") && op.in(0).constant))
    functionsWithWork_.insert(&node.function());
}

/// Doing this while shapes are inferred lets a chain of constants and shapes that depend on each other resolve in one
/// walk.
void KnownValues::computeSmallResults(OpContext &op) const {
  auto results =
      llvm::to_vector<1>(llvm::map_range(llvm::seq(op.resultCount()), [&](size_t at) { return op.out(at); }));
  if (llvm::is_contained(op.node.results, nullptr) || !llvm::all_of(results, isSmall) || op.out().constant)
    return;
  Arena &arena = op.inference.arena();
  auto setConstant = [&](size_t index, const Tensor *tensor) {
    if (tensor)
      op.out(index) = op.inference.constantFact(*tensor, op.node.result(index));
  };
  SmallVector<const Tensor *, 4> operands;
  bool isComputable = infoOf(*op.node.op).evaluate != nullptr;
  for (size_t index = 0; isComputable && index < op.operandCount(); ++index) {
    operands.push_back(op.in(index).constant);
    isComputable = !op.has(index) || (operands.back() && isSmall(op.in(index)));
  }
  if (!isComputable) {
    for (auto [index, result] : llvm::enumerate(results))
      setConstant(index, result.constant ? nullptr : tensorFrom(result, arena));
    return;
  }
  auto computed = Evaluation::run(op.node, op, operands, results, mustBeExact(op.node));
  for (auto [index, result] : llvm::enumerate(results))
    if (computed)
      setConstant(index, makeRawTensor(arena, result.elem(), (*computed)[index].shape(), (*computed)[index].bytes()));
    else
      op.out(index) = result.typeAndShape();
}

const Tensor *KnownValues::constantOf(const Value *value) const {
  if (!value)
    return nullptr;
  const Node *producer = value->producer;
  const Tensor *tensor = value->kind == Value::Kind::Initializer ? value->initializer : (*this)[value].constant;
  if (producer && producer->is("Constant") && producer->attributes.size() == 1 && producer->attribute("value"))
    tensor = producer->attribute("value")->asTensor();
  return tensor && !tensor->sparse ? tensor : nullptr;
}

const Fault *KnownValues::dormantFault() const {
  auto found = llvm::find_if(shapes_->main().faults, std::mem_fn(&Fault::isRefusedByInference));
  return found == shapes_->main().faults.end() ? nullptr : &*found;
}

const Value *KnownValues::forwardedBy(const Node &node) const {
  return isSound(node) && nodes_[node.id].forwardedOperand ? node.operand(*nodes_[node.id].forwardedOperand) : nullptr;
}

} // namespace onnxlint::simplify
