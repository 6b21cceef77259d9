#include "core/analysis/shapes/inference.h"

#include "core/analysis/shapes/conformance.h"
#include "core/analysis/signature.h"
#include "core/analysis/symbolic/small_cases.h"

#include <llvm/Support/SaveAndRestore.h>

namespace onnxlint {
namespace {

DataType declaredType(const Value &value) {
  for (const Declaration &declaration : value.declarations())
    if (declaration.dataType().known())
      return declaration.dataType();
  return {};
}

} // namespace

Inference::Inference(ShapeAnalysis &result, AnalysisManager &analyses, ShapeGuide *guide)
    : result_(result), model_(analyses.model()), operators_(analyses.get<OperatorAnalysis>()),
      order_(analyses.get<OrderAnalysis>()), targets_(analyses.settings().targets), guide_(guide),
      effortLeft_(static_cast<int64_t>(4 * model_.nodeCount() + limits::kExpandedNodes)),
      hasStatedSizes_(!analyses.settings().dims.empty() || !result.assumptions_.sizes.empty() || assumedCount()),
      restrictions_(model_.operatorCount) {}

void Inference::run(ArrayRef<Fact> inputs) {
  inferFunction(model_.main(), inputs, nullptr, ArrayRef<Attribute>());
  for (const Function *function : model_.localFunctions())
    if (result_.instancesOf(*function).empty())
      inferFunction(*function, {}, nullptr, std::nullopt);
}

SmallVector<Fact, 4> Inference::inferFunction(const Function &function, ArrayRef<Fact> inputs, const Node *callSite,
                                              std::optional<ArrayRef<Attribute>> arguments) {
  Instance &created = result_.instances_.emplace_back(Instance{&function, callSite, frame_.instance});
  created.facts = arena().array<Fact>(function.valueCount);
  result_.instancesByFunction_[&function].push_back(&created);
  effortLeft_ -= function.valueCount / 4;
  // A body first met on a loop's second visit has not been reported yet, but its shapes are only a summary.
  Reach reach = frame_.reach == Reach::Revisited ? Reach::Never : frame_.reach;
  llvm::SaveAndRestore scope(frame_,
                             Frame{&created, arguments, reach, frame_.depth, frame_.isInLoop, frame_.isGuarded});
  activeFunctions_.insert(&function);
  SmallVector<Fact, 4> outputs = inferGraph(*function.body, inputs, reach);
  activeFunctions_.erase(&function);
  return outputs;
}

SmallVector<Fact, 4> Inference::inferGraph(const Graph &graph, ArrayRef<Fact> inputs, Reach reach) {
  llvm::SaveAndRestore scope(frame_);
  frame_.reach = std::max(reach, frame_.reach);
  if (reach != Reach::Always)
    frame_.branch = nullptr;
  return inferGraphInFrame(graph, inputs);
}

SmallVector<Fact, 4> Inference::inferIteration(const Graph &body, ArrayRef<Fact> inputs, Reach reach) {
  llvm::SaveAndRestore scope(frame_.isInLoop, true);
  return inferGraph(body, inputs, reach);
}

std::array<SmallVector<Fact, 4>, 2> Inference::inferEither(const Node &node, std::array<const Graph *, 2> branches,
                                                           Reach reach,
                                                           std::array<std::optional<Requirement>, 2> conditions) {
  std::array<SmallVector<Fact, 4>, 2> outputs;
  std::array<Branch, 2> found;
  for (auto [graph, branch, facts] : llvm::zip_equal(branches, found, outputs)) {
    llvm::SaveAndRestore scope(frame_);
    frame_.reach = std::max({reach, frame_.reach, frame_.isInLoop ? Reach::Perhaps : reach});
    frame_.isGuarded |= frame_.isInLoop;
    frame_.branch = &branch;
    facts = inferGraphInFrame(*graph, {});
  }
  requireEither(node, std::move(found), conditions);
  return outputs;
}

/// What both branches require is required. The rest is a choice, if it rules anything out.
void Inference::requireEither(const Node &node, std::array<Branch, 2> branches,
                              std::array<std::optional<Requirement>, 2> conditions) {
  DenseSet<RequirementKey> ofFirst, ofBoth;
  for (const Requirement &need : branches[0].needs)
    ofFirst.insert(keyOf(need));
  for (const Requirement &need : branches[1].needs)
    if (ofFirst.contains(keyOf(need)) && ofBoth.insert(keyOf(need)).second)
      require(need, node);

  Choice choice{.node = &node};
  bool limitsSizes = false;
  for (auto [branch, condition] : llvm::zip_equal(branches, conditions)) {
    DenseSet<RequirementKey> seen = ofBoth;
    std::erase_if(branch.needs, [&](const Requirement &need) { return !seen.insert(keyOf(need)).second; });
    limitsSizes |= branch.fails || !branch.needs.empty();
    if (condition)
      branch.needs.push_back(*condition);
    if (!branch.fails)
      choice.branches.push_back(std::move(branch.needs));
  }
  auto isFree = [](const std::vector<Requirement> &needs) { return needs.empty(); };
  if (frame_.reach == Reach::Always && limitsSizes && !choice.branches.empty() &&
      llvm::none_of(choice.branches, isFree))
    instance().choices.push_back(std::move(choice));
}

SmallVector<Fact, 4> Inference::inferGraphInFrame(const Graph &graph, ArrayRef<Fact> inputs) {
  ++frame_.depth;
  if (graph.owner)
    visitedSubgraphs_.insert(&graph);
  MutableArrayRef<Fact> facts = instance().facts;
  for (const Value *value : graph.initializers)
    facts[value->id] = constantFact(*value->initializer, value);
  for (auto [index, input] : llvm::enumerate(graph.inputs)) {
    Fact &fact = facts[input->value->id];
    Fact given = index < inputs.size() ? inputs[index] : Fact{};
    if (!given.type.known() && !given.absent)
      given.type = input->dataType();
    // From IR 4 a caller may replace the default, so only its type and shape can be relied on.
    if (!input->value->initializer || (graph.owner && index < inputs.size()))
      fact = given;
    else if (model_.irVersion >= 4)
      fact = servesRewrite() || (given.ranked && given.type == fact.type) ? given : fact.typeAndShape();
  }
  order_.forEachNodeInOrder(graph, [&](const Node &node) { inferNode(node); });
  return llvm::to_vector<4>(
      llvm::map_range(graph.outputs, [&](const Declaration *output) { return facts[output->value->id]; }));
}

Fact Inference::constantFact(const Tensor &tensor, const Value *value) {
  Fact fact{.type = DataType::tensor(tensor.elem)};
  ArrayRef<int64_t> sizes = tensor.shape();
  if (sizes.size() > limits::kRank)
    exceed(str("a constant has more than {0} axes", limits::kRank));
  if (sizes.size() > limits::kRank || !tensor.rawSize() || llvm::any_of(sizes, [](int64_t size) { return size < 0; }))
    return fact;
  auto traced = [&](ArrayRef<int64_t> numbers, Origin::Kind kind) {
    MutableArrayRef<Dim> dims = arena().array<Dim>(numbers.size());
    uint32_t origin = origins().allocate(kind, value, numbers.size());
    for (auto [dim, number] : llvm::zip_equal(dims, numbers))
      dim = Dim(number).withOrigin(origin++);
    return dims;
  };
  fact.ranked = true;
  fact.shape = traced(sizes, Origin::Kind::ConstantAxis);
  fact.constant = tensor.sparse ? nullptr : &tensor;
  if (tensor.elem != ElemType::Int64 && tensor.elem != ElemType::Int32 && tensor.elem != ElemType::Bool)
    return fact;
  if (std::optional<SmallVector<int64_t>> numbers = readInts(tensor, limits::kFoldedElements)) {
    fact.hasValues = true;
    fact.values = traced(*numbers, Origin::Kind::Element);
  }
  return fact;
}

void Inference::report(Fault fault) {
  // The stated sizes may be those of the calls that take another branch.
  bool isOpen = frame_.reach >= (hasStatedSizes_ || servesRewrite() ? Reach::ByData : Reach::Perhaps);
  bool failsWhenRun =
      fault.kind >= Fault::Kind::OperandValue && fault.kind != Fault::Kind::SubgraphSignature && !fault.failsAtLoad;
  if (frame_.reach == Reach::Revisited)
    return;
  if (failsWhenRun && frame_.reach == Reach::Never) {
    // Only ONNX's inference sees such a node, and it knows nothing of a runtime's kernels.
    if (fault.restriction || fault.oddity || !fault.schema->isStandard())
      return;
    fault.isInDeadBranch = true;
  }
  if (frame_.branch && !fault.mayNotHappen && !fault.oddity && !fault.restsOnAxisNames)
    frame_.branch->fails = true;
  fault.mayNotHappen |= failsWhenRun && isOpen;
  fault.isOfFirstIteration = failsWhenRun && frame_.isGuarded;
  instance().faults.push_back(std::move(fault));
}

Verdict Inference::require(const Requirement &requirement, const Node &node) {
  if (!requirement.left.known() || !requirement.right.known())
    return {};
  auto [entry, isNew] = solved_.try_emplace(keyOf(requirement));
  Solved &solved = entry->second;
  if (isNew) {
    solved.verdict = solve(requirement);
    if (!dependsOnInputsAlone(requirement.left) || !dependsOnInputsAlone(requirement.right))
      instance().countNeeds.push_back(requirement);
  }
  Verdict::Kind kind = solved.verdict.kind;
  if (guide_ && frame_.reach == Reach::Always)
    guide_->require(requirement, solved.verdict);
  if (kind >= Verdict::Kind::Pinned && frame_.branch)
    frame_.branch->needs.push_back(requirement);
  // Each pin is kept, since each may have another constant as its cause.
  if (kind >= Verdict::Kind::Pinned && frame_.reach == Reach::Always &&
      (!solved.recorded || kind == Verdict::Kind::Pinned)) {
    instance().constraints.push_back({requirement, solved.verdict, &node});
    solved.recorded = true;
    if (kind == Verdict::Kind::Tied && instance().function->isMain)
      solved.tie = instance().constraints.size() - 1;
  } else if (solved.tie && frame_.reach == Reach::Always && instance().function->isMain) {
    // The node that is named must not depend on the order of the file.
    const Node *&named = instance().constraints[*solved.tie].node;
    if (node.result() && named->result() && node.result()->name.compare_numeric(named->result()->name) < 0)
      named = &node;
  }
  return solved.verdict;
}

bool Inference::canVanish(Dim small, ArrayRef<Dim> sizes, function_ref<bool(ArrayRef<int64_t>)> matter) {
  if (small.range().low > 0)
    return false;
  if (!result_.assumptions_.heedsSmallSizes) {
    result_.ignoredSmallSizes_ = true;
    return false;
  }
  if (!dependsOnInputsAlone(small) || !llvm::all_of(sizes, dependsOnInputsAlone))
    return true;
  std::string key;
  for (Dim size : llvm::concat<const Dim>(ArrayRef(small), sizes))
    key += str("{0}+{1} ", size.sum() ? size.sum()->id + 1 : 0, size.offset());
  auto [entry, isNew] = vanishes_.try_emplace(key);
  if (isNew)
    entry->second = existsSmallCase(small, sizes, result_.requirements(), matter);
  return entry->second;
}

const Extent *Inference::extentOf(const Tensor &tensor) {
  auto [entry, isNew] = extents_.try_emplace(&tensor);
  if (!isNew)
    return entry->second;
  // A double rounds past 2^53, where an index is out of any range either way.
  constexpr double kLargest = 0x1p62;
  double lowest = kLargest, highest = -kLargest;
  bool isRead = Fact{.constant = &tensor}.streamNumbers([&](ArrayRef<double> numbers) {
    for (double number : numbers) {
      lowest = std::max(std::min(lowest, number), -kLargest);
      highest = std::min(std::max(highest, number), kLargest);
    }
  });
  if (isRead && lowest <= highest)
    entry->second = arena().make(Extent{static_cast<int64_t>(lowest), static_cast<int64_t>(highest)});
  return entry->second;
}

std::optional<ArrayRef<Attribute>> Inference::resolveAttributes(const Node &node) {
  if (!hasReferences(node.attributes))
    return node.attributes;
  if (!frame_.arguments || instance().function->isMain)
    return std::nullopt;
  SmallVector<Attribute, 4> resolved;
  for (const Attribute &attribute : node.attributes) {
    std::optional<Attribute> source =
        attribute.reference.empty() ? attribute : instance().function->resolve(attribute, *frame_.arguments);
    if (!source)
      continue;
    // A graph passed by the caller belongs to another function.
    if (!attribute.reference.empty() && (source->stored == AttrKind::Graph || source->stored == AttrKind::Graphs))
      return std::nullopt;
    resolved.push_back(*source);
  }
  return arena().copy(resolved);
}

void Inference::inferNode(const Node &node) {
  --effortLeft_;
  MutableArrayRef<Fact> facts = instance().facts;
  for (const Value *result : node.results)
    if (result)
      facts[result->id] = {};
  if (node.hasSubgraphs)
    for (const Graph *subgraph : node.subgraphs())
      visitedSubgraphs_.erase(subgraph);
  if (frame_.reach != Reach::Revisited && frame_.arguments)
    result_.uncheckedNodes_ += llvm::any_of(node.operands, [&](const Use &use) {
      return use.value && !facts[use.value->id].ranked && !facts[use.value->id].absent &&
             !facts[use.value->id].sequence;
    });

  const Resolution &resolution = operators_.resolve(node);
  std::optional<ArrayRef<Attribute>> attributes = resolveAttributes(node);
  if (attributes && resolution.callee)
    inferCall(node, *resolution.callee, *attributes);
  else if (attributes && resolution.schema)
    inferOperator(node, resolution, *attributes);
  else
    inferOpaque(node);

  if (node.hasSubgraphs)
    for (const Graph *subgraph : node.subgraphs())
      if (!visitedSubgraphs_.contains(subgraph))
        inferGraph(*subgraph, {}, Reach::Perhaps);
}

void Inference::inferOpaque(const Node &node) {
  for (const Value *result : node.results)
    if (result)
      instance().facts[result->id].type = declaredType(*result);
}

void Inference::checkRestrictions(OpContext &op) {
  auto &checks = restrictions_[op.node.op->id];
  if (!checks)
    checks = targets_.restrictionsOn(*op.node.op);
  for (Restriction restriction : *checks) {
    op.restriction = restriction;
    restriction.check(op);
  }
}

void Inference::inferOperator(const Node &node, const Resolution &resolution, ArrayRef<Attribute> attributes) {
  constexpr int kMostRemedies = 4;
  for (int tried = 0;; ++tried) {
    size_t faultsBefore = instance().faults.size();
    inferOnce(node, resolution, attributes);
    if (!result_.assumptions_.triesRemedies || tried == kMostRemedies)
      return;
    ArrayRef<Fault> found = ArrayRef(instance().faults).drop_front(faultsBefore);
    const Fault *fault = llvm::find_if(
        found, [&](const Fault &entry) { return entry.node == &node && entry.remedy.changesAttribute(); });
    if (fault == found.end())
      return;
    bool takesRival = result_.assumptions_.triesRivals && !fault->rival.empty();
    attributes =
        arena().copy(fault->remedy.appliedTo(attributes, takesRival ? fault->rival : fault->attribute, arena()));
  }
}

void Inference::inferOnce(const Node &node, const Resolution &resolution, ArrayRef<Attribute> attributes) {
  const OperatorInfo &info = infoOf(*node.op);
  std::vector<Fault> &faults = instance().faults;
  size_t faultsBefore = faults.size();
  const Schema *schema = checkForm(*this, node, attributes, *resolution.schema);
  OpContext context(*this, node, schema ? *schema : *resolution.schema, attributes);
  bool typesConform = inferTypes(context, schema != nullptr);
  if (!schema) {
    if (info.supplyAttribute && faults.size() == faultsBefore + 1 &&
        faults.back().kind == Fault::Kind::MissingAttribute)
      faults.back().remedy = info.supplyAttribute(context);
    return;
  }
  try {
    checkAttributeValues(context);
    if (guide_ && node.graph->isMain())
      guide_->infer(context, info.infer);
    else
      info.infer(context);
    if (typesConform)
      checkResultTypes(context);
  } catch (const OpContext::Failed &) {
    for (size_t index = 0; index < node.results.size(); ++index)
      context.out(index) = {.type = context.out(index).type};
  }
  if (frame_.reach != Reach::Always)
    keepWhatFailsTheLoad(context, faultsBefore);
  checkRestrictions(context);
  if (!servesRewrite())
    return;
  if (typesConform && !context.hasFault())
    return result_.assumptions_.refine(context);
  // A runtime that tolerates the fault may give any shape.
  for (size_t index = 0; index < node.results.size(); ++index)
    context.out(index) = {.type = context.out(index).type};
}

/// A runtime infers the shapes in both branches while it loads, also in one that is never taken.
void Inference::keepWhatFailsTheLoad(OpContext &op, size_t firstFault) {
  std::vector<Fault> &faults = instance().faults;
  auto isOpen = [&](const Fault &fault) { return fault.mayNotHappen && !fault.oddity && fault.node == &op.node; };
  auto own = llvm::drop_begin(faults, firstFault);
  if (llvm::none_of(own, isOpen))
    return;
  if (!instance().function->isMain || !isRefusedByOnnx(op)) {
    auto isDead = [&](const Fault &fault) { return isOpen(fault) && fault.isInDeadBranch; };
    faults.erase(std::remove_if(own.begin(), own.end(), isDead), faults.end());
    return;
  }
  // Its inference is weaker than ours, so only shapes that the file states are sure to be known to it.
  bool areStated =
      llvm::all_of(llvm::seq(op.operandCount()), [&](size_t index) { return !op.has(index) || op.isStated(index); });
  for (Fault &fault : own)
    if (isOpen(fault)) {
      fault.isRefusedByInference = true;
      fault.mayNotHappen = !areStated;
    }
}

void Inference::inferCall(const Node &node, const Function &callee, ArrayRef<Attribute> attributes) {
  if (activeFunctions_.contains(&callee)) {
    if (recursiveFunctions_.insert(&callee).second)
      result_.recursions_.emplace_back(&callee, &node);
    return;
  }
  SmallVector<Fact, 4> inputs;
  for (size_t index = 0; index < callee.body->inputs.size(); ++index)
    inputs.push_back(node.operand(index) ? withoutWeights(instance()[node.operand(index)]) : Fact{.absent = true});
  effortLeft_ -= std::ssize(inputs) / 4;
  std::string signature = std::to_string(reinterpret_cast<uintptr_t>(&callee)) + static_cast<char>(frame_.reach) +
                          static_cast<char>(frame_.isInLoop + frame_.isGuarded) + signatureOf(inputs, attributes);
  auto known = calls_.find(signature);
  bool isRepeat = known != calls_.end();
  if (!isRepeat) {
    if (frame_.depth >= limits::kNesting + limits::kCallDepth)
      return exceed(str("function calls and subgraphs nest more than {0} deep", limits::kNesting + limits::kCallDepth));
    if (effortLeft_ <= 0)
      return exceed(str("function calls expand to more than {0} nodes", limits::kExpandedNodes));
    uint32_t firstAtom = dims().nextAtomId();
    SmallVector<Fact, 1> outputs(inferFunction(callee, inputs, &node, attributes));
    known = calls_.try_emplace(signature, Call{std::move(outputs), firstAtom, dims().nextAtomId()}).first;
  }
  const Call &call = known->second;
  // A size that the body's data decided in one call says nothing of another call.
  auto isPrivate = [&](Dim dim) { return dim.isSymbolic() && symbolsOf(dim).back()->id >= call.firstAtom; };
  for (auto [result, output] : llvm::zip(node.results, call.outputs)) {
    if (!result)
      continue;
    Fact &fact = instance().facts[result->id] = output;
    fact.absent = false;
    if (!isRepeat || call.firstAtom == call.endAtom)
      continue;
    if (fact.extent || fact.sequence || llvm::any_of(fact.values, isPrivate))
      fact = fact.typeAndShape();
    MutableArrayRef<Dim> shape = arena().copy(fact.shape);
    for (auto [axis, dim] : llvm::enumerate(shape))
      if (isPrivate(dim))
        dim = dims().newSymbol(symbolsOf(dim).back()->kind, "", result, axis);
    fact.shape = shape;
  }
}

} // namespace onnxlint
