#include "passes/opset/conversion.h"

#include "core/analysis/signature.h"
#include "core/ops/schema_table.h"
#include "core/support/text.h"
#include "passes/opset/definition.h"
#include "passes/opset/quirks.h"
#include "passes/opset/steps.h"

#include <llvm/ADT/StringExtras.h>

namespace onnxlint::opset {
namespace {

using Status = Resolution::Status;

/// The oldest opset that anything runs.
constexpr int64_t kOldestTarget = 7;

bool appliesTo(const Step &step, StringRef op) { return llvm::is_contained(llvm::split(step.operators, ' '), op); }

/// Does what needs no step, and refuses a draft that the target's schema would not take.
void conformToSchema(Draft &draft, const Schema &source, const Schema &target) {
  llvm::erase_if(draft.attributes, [&](const Attribute &attribute) {
    const Schema::AttributeSpec *old = source.attribute(attribute.name);
    if (target.attribute(attribute.name) || !old)
      return false;
    bool isAllOnes =
        attribute.name == "dilations" && llvm::all_of(attribute.ints(), [](int64_t step) { return step == 1; });
    if (!old->isDefault(attribute) && !isAllOnes && attribute.name != "consumed_inputs")
      Draft::refuse(str("its attribute {0} does not exist there", attribute.name));
    return true;
  });
  for (const Schema::AttributeSpec &spec : target.attributes) {
    const Attribute *given = findAttribute(draft.attributes, spec.name);
    if (given ? given->stored != spec.kind : spec.required)
      Draft::refuse(str("its attribute {0} has another form there", spec.name));
  }
  while (draft.operands.size() > target.minInputs && !draft.operands.back().isPresent() && !draft.node.hasSubgraphs)
    draft.operands.pop_back();
  Draft::require(draft.operands.size() <= target.maxInputs && draft.node.results.size() <= target.maxOutputs,
                 "one of its operands or results does not exist there");
  for (size_t index = 0; index < target.minInputs; ++index)
    Draft::require(draft.has(index) || target.input(index)->arity == Schema::Arity::Optional,
                   "an operand that it omits is required there");

  // A type that the source refuses too is a fault of its own.
  auto requireKept = [&](DataType type, const Schema::Parameter *before, const Schema::Parameter *after) {
    if (type.known() && after && !target.allowed(*after).contains(type) &&
        (!before || source.allowed(*before).contains(type)))
      Draft::refuse(str("it does not take {0} there", type));
  };
  for (auto [index, operand] : llvm::enumerate(draft.operands))
    requireKept(operand.fact.type, source.input(index), target.input(index));
  auto factAt = [&](size_t index) -> const Fact & { return draft.fact(index); };
  for (const TypeVariable &variable : bindOperands(target, draft.operands.size(), factAt))
    if (variable.clash && source.constraints.size() > target.constraints.size()) {
      DataType first = draft.fact(*variable.clash == variable.source ? 0 : variable.source).type;
      Draft::refuse(str("it cannot mix {0} and {1} there", first, draft.fact(*variable.clash).type));
    }
  if (draft.op == "Constant" && target.since < 9)
    return;
  for (auto [index, result] : llvm::enumerate(draft.node.results))
    if (result && (index == 0 || draft.node.hasSubgraphs))
      requireKept(draft.factOf(*result).type, source.output(index), target.output(index));
}

/// Lets each runtime adjust or refuse the draft. One that ran the node must run what it becomes.
void suitRuntimes(Draft &draft, const Form &before, const Schema &schema, ArrayRef<const Judges::Entry *> judges,
                  ArrayRef<const Judges::Entry *> runners) {
  auto operands = llvm::to_vector<4>(llvm::map_range(draft.operands, std::mem_fn(&Draft::Operand::fact)));
  std::optional<TypeBinding> types = bindTypes(draft.node, operands, schema, draft.factOf);
  if (!types)
    return;
  Form after{&schema, draft.opset, *types};
  SmallVector<StringRef, 2> haveEdited;
  for (const Judges::Entry *entry : judges) {
    bool ran = llvm::is_contained(runners, entry);
    const auto *quirks = dynamic_cast<const Quirks *>(entry->judge.get());
    size_t finishers = draft.finishers.size();
    // Two releases of one runtime would ask for the same edit.
    if (quirks && !llvm::is_contained(haveEdited, entry->target->description().name))
      quirks->suit(draft, before, after, ran);
    else if (!quirks && ran && entry->judge->ofNode(draft.node, after, draft.factOf).isIllegal())
      Draft::refuse(str("{0} cannot run it there", entry->target->title()));
    if (draft.finishers.size() > finishers)
      haveEdited.push_back(entry->target->description().name);
  }
}

} // namespace

/// What converting one operator between two opsets involves.
struct Conversions::Route {
  const Schema *source = nullptr, *target = nullptr;
  SmallVector<void (*)(Draft &), 2> steps;
};

void raiseIrVersion(Rewriter &rewriter, int64_t version) {
  const Model &model = rewriter.model();
  if (model.irVersion >= version)
    return;
  if (model.irVersion == 3)
    forEachGraph(model, [&](const Graph &graph) {
      for (const Declaration *input : graph.inputs)
        if (input->value && input->value->initializer)
          rewriter.remove(*input);
    });
  rewriter.setIrVersion(version);
}

void ModelPlan::apply(Rewriter &rewriter) const {
  // First, so that whatever the edits add takes the new form.
  for (const Function *function : rewriter.model().functions)
    if (function->opset() && function->opset() != opset)
      rewriter.setOpset(*function, "", opset);
  for (const auto &edit : edits)
    edit(rewriter);
  if (rewriter.changed())
    raiseIrVersion(rewriter, schemas::irVersionFor(opset));
}

Conversions::Conversions(AnalysisManager &analyses)
    : analyses_(analyses), model_(analyses.model()), settings_(analyses.settings()),
      shapes_(analyses.get<ShapeAnalysis>()), operators_(analyses.get<OperatorAnalysis>()),
      judges_(analyses.get<Judges>()) {
  for (const Instance &instance : shapes_.instances())
    for (const Fault &fault : instance.faults)
      if (fault.kind <= Fault::Kind::OtherOpsetForm)
        formFaults_[fault.node] = &fault;
      else if (fault.kind >= Fault::Kind::OperandValue && !fault.restriction && !fault.oddity && !fault.mayNotHappen &&
               !fault.restsOnAxisNames && !fault.isInDeadBranch)
        shapeFaults_[fault.node] = &fault;
}

int64_t Conversions::writtenFor(const Node &node) const {
  const Resolution &resolution = operators_.resolve(node);
  if (const Fault *fault = formFaults_.lookup(&node); fault && fault->kind == Fault::Kind::OtherOpsetForm)
    return fault->schema->since;
  if (resolution.status == Status::Deprecated)
    return resolution.schema->since - (node.is("GroupNormalization") ? 0 : 1);
  return resolution.status == Status::TooNew ? resolution.schema->since : resolution.opset;
}

bool Conversions::changesMeaning(const Node &node, int64_t older, int64_t newer) const {
  auto factOf = [&](const Value &value) { return shapes_.commonFact(value); };
  Draft draft(node, newer, factOf, *arena_);
  try {
    for (auto step : routeFor(node, older, newer).steps)
      step(draft);
  } catch (const Draft::Refusal &) { // NOLINT(bugprone-empty-catch): what the steps before it found still holds.
  }
  return draft.changesMeaning;
}

bool Conversions::mayChangeMeaning(const Node &node) const {
  return !routeFor(node, 1, schemas::newestOpset().value_or(0)).steps.empty();
}

const Conversions::Route &Conversions::routeFor(const Node &node, int64_t from, int64_t to) const {
  std::shared_ptr<Route> &route = routes_[{node.op->id, from, to}];
  if (route)
    return *route;
  route = std::make_shared<Route>();
  StringRef op = node.op->name;
  route->source = schemas::standard("", op, from);
  constexpr std::array<std::tuple<int, StringRef, StringRef>, 2> kRenamings{
      {{10, "Upsample", "Resize"}, {11, "Scatter", "ScatterElements"}}};
  auto visit = [&](const Step &step) {
    bool isUp = from < to;
    if (step.version <= std::min(from, to) || step.version > std::max(from, to) || !appliesTo(step, op) ||
        !(isUp ? step.up : step.down))
      return;
    route->steps.push_back(isUp ? step.up : step.down);
    for (auto [version, older, newer] : kRenamings)
      if (version == step.version && op == (isUp ? older : newer))
        op = isUp ? newer : older;
  };
  if (from < to)
    llvm::for_each(steps(), visit);
  else
    llvm::for_each(llvm::reverse(steps()), visit);
  route->target = schemas::standard("", op, to);
  return *route;
}

SmallVector<const Judges::Entry *, 2> Conversions::judgesAt(int64_t opset) const {
  SmallVector<const Judges::Entry *, 2> found;
  for (const Judges::Entry &entry : judges_.all())
    if (entry.target->description().isMeasured && opset <= entry.target->highestOpset("").value_or(INT32_MAX))
      found.push_back(&entry);
  return found;
}

NodePlan Conversions::planNode(const Node &node, int64_t from, int64_t to) const {
  const Route &route = routeFor(node, from, to);
  // Whether a runtime can use an operator's definition changes from one opset to the next.
  bool mayRunDifferently = route.source && route.source->hasBody && from != to && !judgesAt(to).empty();
  if (route.source == route.target && route.steps.empty() && !mayRunDifferently)
    return {};
  if (!route.source)
    return {"it does not exist at the opset that it is written for"};
  auto commonFact = [&](const Value &value) { return shapes_.commonFact(value); };
  std::optional<TypeBinding> types = bindTypes(node, *route.source, commonFact);
  Form before{route.source, from, types.value_or(TypeBinding())};
  SmallVector<const Judges::Entry *, 2> judges = judgesAt(to), runners = judgesAt(std::max(from, to));
  llvm::erase_if(runners, [&](const Judges::Entry *entry) {
    return !types || entry->judge->ofNode(node, before, commonFact).isIllegal();
  });
  bool fitsSchema = false;
  NodePlan plan{"it does not exist there"};
  if (route.target) {
    try {
      // Only steps read sizes.
      const ShapeAnalysis &shapes = route.steps.empty() ? shapes_ : shapesWithEmptyAxes(analyses_);
      auto factOf = [&](const Value &value) { return shapes.commonFact(value); };
      Draft draft(node, to, factOf, *arena_);
      for (auto step : route.steps)
        step(draft);
      if (route.source != route.target || !route.steps.empty())
        conformToSchema(draft, *route.source, *route.target);
      fitsSchema = true;
      if (types)
        suitRuntimes(draft, before, *route.target, judges, runners);
      plan = {};
      if (auto edit = std::move(draft).intoEdit())
        plan.edit = [edit = std::move(edit), arena = arena_](Rewriter &rewriter) {
          rewriter.retain(arena);
          edit(rewriter);
        };
    } catch (const Draft::Refusal &refusal) {
      plan = {refusal.reason};
    }
  }
  if (!plan.refusal.empty() && route.source->hasBody && (to < route.source->since || fitsSchema))
    if (NodePlan expansion = planExpansion(node, *route.source, to, runners); expansion.refusal.empty())
      return expansion;
  return plan;
}

Conversions::Expansion Conversions::expand(const Node &node, const Schema &schema, int64_t to, FactOf factOf,
                                           ArrayRef<const Judges::Entry *> runners) const {
  std::shared_ptr<Model> definition = defineStably(node, schema, factOf, settings_);
  if (!definition)
    return {.refusal = "it has no exact definition by other operators"};
  AnalysisManager analyses(*definition, settings_);
  // A definition that uses the operator itself would never end.
  bool isCircular = false;
  forEachNode(*definition, [&](const Node &inner) { isCircular |= inner.is(node.op->name); });
  if (isCircular || !analyses.get<Conversions>().toOpset(to).isPossible())
    return {.refusal = "its definition has no form at that opset"};
  Rewriter converter(*definition);
  analyses.get<Conversions>().toOpset(to).apply(converter);
  converter.commit();
  for (const Judges::Entry *runner : runners)
    if (!allowsDefinition(*runner->judge, *definition, schema, settings_))
      return {.refusal = str("{0} cannot run its definition at that opset", runner->target->title())};
  return {definition};
}

NodePlan Conversions::planExpansion(const Node &node, const Schema &schema, int64_t to,
                                    ArrayRef<const Judges::Entry *> runners) const {
  // A definition would scatter the fault over its nodes.
  if (const Fault *fault = shapeFaults_.lookup(&node))
    return {"it is malformed: " + fault->message};
  auto factOf = [&](const Value &value) { return withoutWeights(shapesWithEmptyAxes(analyses_).commonFact(value)); };
  std::string key = str("{0} {1} {2} {3} ", schema.name, schema.since, to, node.operands.size());
  for (const Judges::Entry *runner : runners) {
    const auto *quirks = dynamic_cast<const Quirks *>(runner->judge.get());
    if (quirks && quirks->departsFromDefinition(node, schema, factOf))
      return {str("its definition gives other values than {0} does", runner->target->title())};
    key += runner->target->title();
  }
  SmallVector<Fact> facts;
  SmallVector<const Value *> operands = node.operandValues();
  for (const Value *value : llvm::concat<const Value *const>(operands, node.results))
    facts.push_back(value ? factOf(*value) : Fact{.absent = true});
  auto [entry, isNew] = expansions_.try_emplace(key + signatureOf(facts, node.attributes));
  if (isNew)
    entry->second = expand(node, schema, to, factOf, runners);
  if (!entry->second.definition)
    return {entry->second.refusal};
  return {.edit = [&node, definition = entry->second.definition](Rewriter &rewriter) {
    replaceByDefinition(rewriter, node, definition);
  }};
}

const ModelPlan &Conversions::toOpset(int64_t opset) const {
  auto [entry, isNew] = plans_.try_emplace(opset, ModelPlan{opset});
  ModelPlan &plan = entry->second;
  if (!isNew)
    return plan;
  if (opset < kOldestTarget || opset > schemas::newestOpset())
    plan.obstacles.push_back(
        {nullptr, str("this build converts to opsets {0} to {1}", kOldestTarget, schemas::newestOpset().value_or(0))});
  if (model_.hasTrainingInfo)
    plan.obstacles.push_back({nullptr, "the model has training graphs, which are not converted"});
  if (!shapes_.exceededLimit().empty())
    plan.obstacles.push_back({nullptr, shapes_.exceededLimit().str()});
  if (!plan.isPossible())
    return plan;
  forEachNode(model_, [&](const Node &node) {
    const Resolution &resolution = operators_.resolve(node);
    if (!node.op->inDefaultDomain || resolution.callee || resolution.status == Status::Custom)
      return;
    const Fault *fault = formFaults_.lookup(&node);
    NodePlan planned;
    if (!resolution.schema) {
      planned.refusal =
          resolution.status == Status::Unknown ? "the operator is unknown" : "the model's opset is missing or unknown";
    } else if (!resolution.schema->isStandard()) {
      const Schema *own = settings_.targets.ownSchema("", node.op->name, opset);
      if (!schemas::standard("", node.op->name, opset) && (!own || own->deprecated))
        planned.refusal = "it was removed from the specification; --fix replaces it where it can";
    } else if (fault && fault->kind != Fault::Kind::OtherOpsetForm) {
      if (schemas::standard("", node.op->name, opset) != resolution.schema)
        planned.refusal = "it is malformed: " + fault->message;
    } else {
      planned = planNode(node, writtenFor(node), opset);
      // A node that needs a still later opset is no worse off, and has a finding of its own.
      if (writtenFor(node) > opset && opset >= resolution.opset &&
          (!planned.refusal.empty() || resolution.status == Status::TooNew))
        planned = {};
      if (planned.edit && opset < 9 && resolution.opset >= 9 && !node.function().isMain)
        planned = {"before opset 9 a function can hold no integer constant; run --passes=inline-functions first"};
    }
    if (!planned.refusal.empty())
      plan.obstacles.push_back({&node, std::move(planned.refusal)});
    else if (planned.edit)
      plan.edits.push_back(std::move(planned.edit));
  });
  return plan;
}

} // namespace onnxlint::opset
