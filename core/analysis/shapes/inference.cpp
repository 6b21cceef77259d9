#include "core/analysis/shapes/inference.h"

#include "core/analysis/shapes/conformance.h"
#include "core/analysis/shapes/families.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace onnxlint {
namespace {

/// Equal only for calls whose bodies come out the same.
std::string signatureOf(const Function &callee, ArrayRef<Fact> inputs, ArrayRef<Attribute> attributes, int reach) {
  std::string key;
  auto add = [&](const auto &...parts) { (key.append(reinterpret_cast<const char *>(&parts), sizeof parts), ...); };
  auto addDims = [&](ArrayRef<Dim> dims) {
    add(dims.size());
    for (Dim dim : dims)
      add(dim.known(), static_cast<const void *>(dim.sum()), dim.offset());
  };
  add(static_cast<const void *>(&callee), reach, inputs.size());
  for (const Fact &input : inputs) {
    add(input.type.container, input.type.elem, input.ranked, input.absent, input.hasValues, input.denominator,
        static_cast<const void *>(input.constant), static_cast<const void *>(input.extent),
        static_cast<const void *>(input.sequence));
    addDims(input.shape);
    addDims(input.values);
  }
  for (const Attribute &attribute : attributes) {
    add(attribute.name.size(), attribute.stored, attribute.count);
    key += attribute.name;
    llvm::for_each(attribute.ints(), add);
    llvm::for_each(attribute.floats(), add);
    if (attribute.ints().empty() && attribute.floats().empty())
      add(attribute.items);
  }
  return key;
}

DataType declaredType(const Value &value) {
  for (const Declaration &declaration : value.declarations())
    if (declaration.dataType().known())
      return declaration.dataType();
  return {};
}

} // namespace

Inference::Inference(ShapeAnalysis &result, AnalysisManager &analyses, ShapeGuide *guide)
    : result_(result), model_(analyses.model()), operators_(analyses.get<OperatorAnalysis>()),
      order_(analyses.get<OrderAnalysis>()), guide_(guide),
      effortLeft_(static_cast<int64_t>(4 * model_.nodeCount() + limits::kExpandedNodes)),
      shapeFunctions_(model_.operatorCount) {}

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
  llvm::SaveAndRestore scope(frame_, Frame{&created, arguments, reach, frame_.depth});
  activeFunctions_.insert(&function);
  SmallVector<Fact, 4> outputs = inferGraph(*function.body, inputs, reach);
  activeFunctions_.erase(&function);
  return outputs;
}

SmallVector<Fact, 4> Inference::inferGraph(const Graph &graph, ArrayRef<Fact> inputs, Reach reach) {
  llvm::SaveAndRestore scope(frame_,
                             Frame{frame_.instance, frame_.arguments, std::max(reach, frame_.reach), frame_.depth + 1});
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
      fact = given.ranked && given.type == fact.type ? given : fact.typeAndShape();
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
  bool isAboutShapes = fault.kind >= Fault::Kind::OperandValue && fault.kind != Fault::Kind::SubgraphSignature;
  if (frame_.reach == Reach::Revisited || (isAboutShapes && frame_.reach == Reach::Never))
    return;
  fault.mayBeHarmless |= isAboutShapes && frame_.reach == Reach::Perhaps;
  instance().faults.push_back(std::move(fault));
}

Verdict Inference::require(const Requirement &requirement, const Node &node) {
  if (!requirement.left.known() || !requirement.right.known())
    return {};
  auto [entry, isNew] = solved_.try_emplace(keyOf(requirement));
  Solved &solved = entry->second;
  if (isNew)
    solved.verdict = solve(requirement);
  Verdict::Kind kind = solved.verdict.kind;
  if (guide_ && frame_.reach == Reach::Always)
    guide_->require(requirement, solved.verdict);
  // Each pin is kept, since each may have another constant to blame.
  if (kind >= Verdict::Kind::Pinned && frame_.reach == Reach::Always &&
      (!solved.recorded || kind == Verdict::Kind::Pinned)) {
    instance().constraints.push_back({requirement, solved.verdict, &node});
    solved.recorded = true;
  }
  return solved.verdict;
}

std::optional<ArrayRef<Attribute>> Inference::resolveAttributes(const Node &node) {
  if (llvm::all_of(node.attributes, [](const Attribute &attribute) { return attribute.reference.empty(); }))
    return node.attributes;
  if (!frame_.arguments || instance().function->isMain)
    return std::nullopt;
  SmallVector<Attribute, 4> resolved;
  for (const Attribute &attribute : node.attributes) {
    const Attribute *source =
        attribute.reference.empty() ? &attribute : findAttribute(*frame_.arguments, attribute.reference);
    if (!source)
      source = findAttribute(instance().function->attributeDefaults, attribute.reference);
    if (!source)
      continue;
    // A graph passed by the caller belongs to another function.
    if (source != &attribute && (source->stored == AttrKind::Graph || source->stored == AttrKind::Graphs))
      return std::nullopt;
    resolved.emplace_back(*source).name = attribute.name;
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

ShapeFunction Inference::shapeFunctionOf(const Node &node) {
  static const llvm::StringMap<ShapeFunction> kByName = [] {
    llvm::StringMap<ShapeFunction> functions;
    for (auto family : shapes::kFamilies)
      for (const shapes::Entry &entry : family())
        for (StringRef name : llvm::split(entry.operators, ' '))
          functions[name] = entry.function;
    return functions;
  }();
  ShapeFunction &function = shapeFunctions_[node.op->id];
  if (!function) {
    StringRef prefix = node.op->domain == kMlDomain ? "ml." : node.op->domain == kMicrosoftDomain ? "ms." : "";
    if (node.op->inDefaultDomain || !prefix.empty())
      function = kByName.lookup((prefix + node.op->name).str());
    if (!function)
      function = shapes::inferWithOnnx;
  }
  return function;
}

void Inference::inferOperator(const Node &node, const Resolution &resolution, ArrayRef<Attribute> attributes) {
  constexpr int kMostRemedies = 4;
  for (int tried = 0;; ++tried) {
    size_t faultsBefore = instance().faults.size();
    inferOnce(node, resolution, attributes);
    if (!result_.assumptions_.triesRemedies || tried == kMostRemedies || instance().faults.size() == faultsBefore)
      return;
    const Fault &fault = instance().faults.back();
    if (fault.node != &node || !fault.remedy.changesAttribute())
      return;
    attributes = arena().copy(fault.remedy.appliedTo(attributes, fault.attribute, arena()));
  }
}

void Inference::inferOnce(const Node &node, const Resolution &resolution, ArrayRef<Attribute> attributes) {
  const Schema *schema = checkForm(*this, node, attributes, *resolution.schema);
  OpContext context(*this, node, schema ? *schema : *resolution.schema, attributes);
  bool typesConform = bindTypes(context, schema != nullptr);
  if (!schema)
    return;
  try {
    checkAttributeValues(context);
    if (guide_ && node.graph->isMain())
      guide_->infer(context, shapeFunctionOf(node));
    else
      shapeFunctionOf(node)(context);
  } catch (const OpContext::Failed &) {
    for (size_t index = 0; index < node.results.size(); ++index)
      context.out(index) = {.type = context.out(index).type};
    return;
  }
  if (typesConform)
    checkResultTypes(context);
}

void Inference::inferCall(const Node &node, const Function &callee, ArrayRef<Attribute> attributes) {
  if (activeFunctions_.contains(&callee)) {
    if (recursiveFunctions_.insert(&callee).second)
      result_.recursions_.emplace_back(&callee, &node);
    return;
  }
  SmallVector<Fact, 4> inputs;
  for (size_t index = 0; index < callee.body->inputs.size(); ++index) {
    Fact &input = inputs.emplace_back(node.operand(index) ? instance()[node.operand(index)] : Fact{.absent = true});
    // Layers that differ only in their weights share a signature.
    if (input.elementCount() > static_cast<int64_t>(limits::kFoldedElements))
      input.constant = nullptr;
  }
  effortLeft_ -= std::ssize(inputs) / 4;
  std::string signature = signatureOf(callee, inputs, attributes, static_cast<int>(frame_.reach));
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
