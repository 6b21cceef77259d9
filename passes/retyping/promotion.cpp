#include "passes/retyping/promotion.h"

#include "core/ops/schema_table.h"
#include "passes/retyping/expected_type.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/Sequence.h>

namespace onnxlint::retyping {
namespace {

bool isTypeFault(const Fault &fault) {
  return fault.kind == Fault::Kind::OperandType || fault.kind == Fault::Kind::OperandTypesDiffer;
}

/// The constraint of the operands that the node computes on.
unsigned mainConstraint(const Node &node, const Schema &schema) {
  const Schema::Parameter *result = schema.output(0);
  return result && !operandsBoundBy(node, schema, result->constraint).empty() ? result->constraint
                                                                              : schema.input(0)->constraint;
}

} // namespace

// Walks the nodes in order, and from each type fault on follows every reading at once. Take, with x of uint8,
//
//     centred = Sub(x, 128 as int64);  y = Cast<to = float>(centred)
//
// PyTorch subtracts in uint8, where the range -128 to 127 does not fit; NumPy, given an array, subtracts in int64.
// Both nodes form a region, which ends where the readings agree on a float type again, here after the Cast. The region
// is repaired as a whole, and safely only if its plausible readings agree at every step.
class TypeWalk {
public:
  /// Calls and subgraphs that read or return a value which is `changingType` must wait for its repair.
  TypeWalk(const TypeRepairs &analysis, const Instance &facts, DenseSet<const Value *> changingType,
           InstanceTypes &result)
      : analysis_(analysis), operators_(analysis.operators_), facts_(facts), changingType_(std::move(changingType)),
        result_(result) {
    result_.facts_ = &facts;
    result_.states_.resize(facts.facts.size());
    for (const Fault &fault : llvm::make_filter_range(facts.faults, isTypeFault)) {
      faulty_.insert(fault.node);
      typesClash_ |= fault.kind == Fault::Kind::OperandTypesDiffer;
    }
  }

  void run() {
    const Graph &body = *facts_.function->body;
    if (facts_.callSite) {
      const InstanceTypes &caller = analysis_.of(*facts_.caller);
      for (auto [use, parameter] : llvm::zip(facts_.callSite->operands, body.inputs))
        if (use.value && (caller.inheritsFault(*use.value) || caller.waitsForRepair(*use.value)))
          state(*parameter->value) = State::Waiting;
    }
    walk(body);
    finishRegions();
  }

  /// The values whose type a repair changes, and that a call or a subgraph passes on.
  DenseSet<const Value *> changingAtBorders() const {
    DenseSet<const Value *> changing;
    for (const Value *value : atBorders_)
      if (result_.inheriting_.contains(value))
        changing.insert(value);
    return changing;
  }

private:
  using State = InstanceTypes::State;
  using NumbersByReading = std::array<Numbers, kReadingCount>;
  struct RegionValue {
    /// An index into `parts_`.
    unsigned part = 0;
    NumbersByReading numbers;
    bool followsInvalidNode = false;
  };

  State &state(const Value &value) { return result_.states_[value.id]; }
  bool isInRegion(const Value *value) { return value && state(*value) == State::InRegion; }
  Numbers numbersOf(const Value &value, Reading reading) {
    return isInRegion(&value) ? regionValues_[&value].numbers[indexOf(reading)] : result_.numbersOf(value);
  }
  /// Whether what the shape analysis derived from the value's type may not stand.
  bool mayChangeType(const Value *value) {
    if (isInRegion(value))
      atBorders_.push_back(value);
    return value && (state(*value) >= State::Waiting || changingType_.contains(value));
  }
  /// For a value that comes out of a call, a subgraph or a sequence.
  void assumeAnySource(const Value *value) {
    if (ElemType elem = facts_[value].elem();
        analysis_.modelDividesIntegers_ && isInteger(elem) && !facts_[value].constant)
      result_.numbers_[value] = {elem, NumberRange::of(facts_[value]), false, ElemType::Float};
  }
  void setResults(const Node &node, State newState) {
    for (const Value *result : node.results)
      if (result)
        state(*result) = newState;
  }

  void walk(const Graph &graph) {
    for (const Declaration *input : graph.isMain() ? ArrayRef<Declaration *>() : ArrayRef(graph.inputs))
      assumeAnySource(input->value);
    analysis_.order_.forEachNodeInOrder(graph, [&](const Node &node) {
      const Resolution &resolution = operators_.resolve(node);
      if (node.hasSubgraphs || !resolution.schema || !resolution.schema->input(0))
        visitOpaque(node, resolution.callee);
      else
        visit(node, *resolution.schema);
    });
    for (const Declaration *output : graph.outputs)
      if (isInRegion(output->value) && !output->dataType().isTensor())
        requireOneType(*output->value);
  }

  /// A call, a loop or an unknown operator, through which types are not followed.
  void visitOpaque(const Node &node, const Function *callee) {
    bool waits = (callee || node.hasSubgraphs) &&
                 llvm::count_if(node.operands, [&](const Use &use) { return mayChangeType(use.value); }) > 0;
    for (const Use &use : node.operands)
      if (isInRegion(use.value)) {
        requireOneType(*use.value);
        // A loop's body declares what it is passed.
        if (const Attribute *body = node.attribute("body");
            body && body->asGraph() && body->asGraph()->inputs.size() == node.operands.size())
          countContradictions(*use.value, *body->asGraph()->inputs[use.index()]);
      }
    bool resultsWait = waits || analysis_.faultyFunctions_.contains(callee);
    for (const Graph *subgraph : node.subgraphs()) {
      for (const Declaration *input : subgraph->inputs)
        state(*input->value) = waits ? State::Waiting : State::Settled;
      walk(*subgraph);
      resultsWait |=
          llvm::count_if(subgraph->outputs, [&](const Declaration *out) { return mayChangeType(out->value); }) > 0;
    }
    setResults(node, resultsWait ? State::Waiting : State::Settled);
    if (callee || node.hasSubgraphs)
      llvm::for_each(node.results, [&](const Value *result) { assumeAnySource(result); });
  }

  /// Adds a step on which readings agree only if they give the value the same type, or float and double.
  void requireOneType(const Value &value) {
    Step step{value.producer};
    for (auto [computation, numbers] : llvm::zip_equal(step.computations, regionValues_[&value].numbers))
      computation = {.elem = numbers.elem,
                     .isFaithful =
                         isFloatOrDouble(numbers.elem) && !(numbers.isRounded && analysis_.modelAmplifiesRounding_)};
    parts_[regionValues_[&value].part].steps.push_back(std::move(step));
  }

  void visit(const Node &node, const Schema &schema) {
    unsigned constraint = mainConstraint(node, schema);
    SmallVector<size_t, 4> operands = operandsBoundBy(node, schema, constraint);
    State inherited = State::Settled;
    for (size_t index : operands)
      inherited = std::max(inherited, state(*node.operand(index)));
    bool readsRegion = llvm::any_of(node.operands, [&](const Use &use) { return isInRegion(use.value); });
    if (inherited >= State::Waiting) {
      visitOpaque(node, nullptr);
      for (const Value *result : resultsBoundBy(node, schema, constraint))
        state(*result) = inherited;
    } else if (readsRegion || faulty_.contains(&node) || isDeclaredAsPromoted(node, schema)) {
      visitInRegion(node, schema, constraint);
    } else {
      visitSound(node, schema, constraint);
    }
    if (isLeftByHalfConversion(node)) {
      result_.leftByHalfConversion_.insert(node.result());
      state(*node.result()) = State::WaitingForHalfConversion;
    }
  }

  static SmallVector<const Value *, 1> resultsBoundBy(const Node &node, const Schema &schema, unsigned constraint) {
    SmallVector<const Value *, 1> bound;
    for (auto [index, result] : llvm::enumerate(node.results))
      if (result && schema.output(index) && schema.output(index)->constraint == constraint)
        bound.push_back(result);
    return bound;
  }

  bool isLeftByHalfConversion(const Node &node) const {
    const Value *result = node.result();
    if (!typesClash_ || !result || !result->firstDeclaration || result->isInterface() ||
        !(node.is("Cast") || node.is("ConstantOfShape")))
      return false;
    ElemType declared = result->firstDeclaration->dataType().elem;
    return facts_[result].elem() == ElemType::Float && isFloat(declared) && traits(declared).bits == 16;
  }

  /// A valid node whose output is declared with the type that a framework would give it, as a Div of integers whose
  /// output is float.
  bool isDeclaredAsPromoted(const Node &node, const Schema &schema) {
    Operation operation = operationOf(node);
    ElemType written = facts_[node.result()].elem();
    if (operation != Operation::Power && (!isInteger(written) || operation == Operation::Other))
      return false;
    Step step = stepFor(node, schema, mainConstraint(node, schema));
    if (step.operands.empty())
      return false;
    ElemType promoted = computingType(Reading::PyTorch, groupOf(step, schema, Reading::PyTorch));
    if (promoted == written || operation == Operation::Compare)
      return false;
    ElemType declared = expectedElem(operators_, facts_, node.result(), Evidence::Requirements);
    return declared == promoted || (isFloat(declared) && !isFloat(written) && isFloat(promoted));
  }

  /// The operands of a constraint whose types are plain numbers. Pow's exponent is promoted with its base.
  Step stepFor(const Node &node, const Schema &schema, unsigned constraint) {
    Step step{&node, operandsBoundBy(node, schema, constraint)};
    if (node.is("Pow") && node.operand(1) && step.operands.size() == 1)
      step.operands.push_back(1);
    llvm::erase_if(step.operands, [&](size_t index) {
      const Value *value = node.operand(index);
      return !isInRegion(value) && (!facts_[value].type.isTensor() || !isPlainNumber(facts_[value].elem()));
    });
    return step;
  }

  OperandGroup groupOf(const Step &step, const Schema &schema, Reading reading) {
    const Node &node = *step.node;
    unsigned constraint = schema.input(step.operands.front())->constraint;
    OperandGroup group{.operation = constraint == mainConstraint(node, schema) ? operationOf(node) : Operation::Other,
                       .isComplete = step.operands.size() >= operandsBoundBy(node, schema, constraint).size(),
                       .allowed = analysis_.everAllowed(schema, step.operands.front()),
                       .typesResult = schema.output(0) && schema.output(0)->constraint == constraint,
                       .modelGivesDoubles = analysis_.modelGivesDoubles_};
    for (size_t index : step.operands)
      group.operands.push_back({numbersOf(*node.operand(index), reading), &facts_[node.operand(index)]});
    return group;
  }

  bool isValidAsWritten(const Step &step, const Schema &schema, Reading reading) {
    ElemType first = numbersOf(*step.node->operand(step.operands.front()), reading).elem;
    return llvm::all_of(step.operands, [&](size_t index) {
      ElemType elem = numbersOf(*step.node->operand(index), reading).elem;
      bool sharesType = schema.input(index)->constraint == schema.input(step.operands.front())->constraint;
      return analysis_.everAllowed(schema, index).contains(elem) && (!sharesType || elem == first);
    });
  }

  /// Follows the ranges of integers, and notes where a framework would not have computed what the valid node does.
  void visitSound(const Node &node, const Schema &schema, unsigned constraint) {
    const Value *result = node.result();
    ElemType elem = facts_[result].elem();
    if (!isPlainNumber(elem) || (isFloat(elem) && !node.is("Cast")))
      return;
    Step step = stepFor(node, schema, constraint);
    if (step.operands.empty())
      return facts_[node.operand(0)].type.isTensor() ? void() : assumeAnySource(result);
    OperandGroup group = groupOf(step, schema, Reading::PyTorch);
    Computation written = compute(node, facts_, group, std::nullopt);
    Numbers numbers = written.result;
    if (ElemType promoted = computingType(Reading::PyTorch, group);
        isInteger(elem) && promoted != written.elem && !written.isFaithful)
      numbers.disputedAs = promoted;
    if (NumberRange known = NumberRange::of(facts_[result]); facts_[result].hasValues && known.fitsIn(elem))
      numbers.range = known;
    result_.numbers_[result] = numbers;
  }

  void visitInRegion(const Node &node, const Schema &schema, unsigned main) {
    auto part = static_cast<unsigned>(parts_.size());
    parts_.emplace_back();
    nodes_.push_back(&node);
    joined_.grow(part + 1);
    for (const Use &use : node.operands)
      if (isInRegion(use.value))
        joined_.join(part, regionValues_[use.value].part);
    for (unsigned constraint : llvm::seq<unsigned>(0, schema.constraints.size())) {
      Step step = stepFor(node, schema, constraint);
      bool isExponent = node.is("Pow") && constraint != main;
      if (step.operands.empty() || isExponent)
        continue;
      const Schema::Parameter &parameter = *schema.input(step.operands.front());
      bool isAuxiliary = parameter.arity == Schema::Arity::MixedVariadic ||
                         (schema.constraints[constraint].only.known() && operationOf(node) != Operation::Logic);
      if (!isAuxiliary)
        readStep(step, schema, constraint == main, part);
      countRefusals(step, schema, isAuxiliary, parts_[part]);
      if (!isAuxiliary)
        parts_[part].steps.push_back(std::move(step));
    }
  }

  void readStep(Step &step, const Schema &schema, bool isMain, unsigned part) {
    const Node &node = *step.node;
    unsigned constraint = schema.input(step.operands.front())->constraint;
    SmallVector<const Value *, 1> results = resultsBoundBy(node, schema, constraint);
    // The search is costly, and most nodes of a region need none.
    llvm::SmallDenseMap<Evidence, ElemType> found;
    auto expected = [&](Evidence trusted) {
      auto [entry, isNew] = found.try_emplace(trusted);
      if (isNew && !results.empty())
        entry->second = expectedElem(operators_, facts_, results.front(), trusted);
      return entry->second;
    };
    NumbersByReading numbers;
    for (auto [reading, result, computation] : llvm::zip_equal(kReadings, numbers, step.computations)) {
      OperandGroup group = groupOf(step, schema, reading);
      bool isValid = isValidAsWritten(step, schema, reading);
      group.expected = isValid ? ElemType::Undefined : expected(Evidence::Users);
      ElemType written = group.operands.front().elem, elem = computingType(reading, group);
      // A Div that must give integers was a floor division in the framework too.
      bool isAsWritten =
          isValid && (reading == Reading::Edited || elem == written || expected(Evidence::Requirements) == written);
      parts_[part].rereadsValidNode |= isValid && !isAsWritten;
      computation = compute(node, facts_, group, isAsWritten ? std::nullopt : std::optional(elem));
      result = computation.result;
      computation.isFaithful |= !isMain;
    }
    if (operationOf(node) == Operation::Logic && results.empty() && node.result())
      results.push_back(node.result());
    for (const Value *result : results)
      define(*result, numbers, part);
  }

  /// Counts against each reading the operands of the region that it brings to a node which cannot take them.
  void countRefusals(const Step &step, const Schema &schema, bool isAuxiliary, Region &region) {
    for (auto [position, index] : llvm::enumerate(step.operands)) {
      const Value *value = step.node->operand(index);
      if (!isInRegion(value) || (promotes(operationOf(*step.node)) && !isAuxiliary))
        continue;
      const TypeSet &allowed = analysis_.everAllowed(schema, index);
      for (auto [reading, computation] : llvm::enumerate(step.computations)) {
        ElemType elem = regionValues_[value].numbers[reading].elem;
        bool isNarrowed = !isAuxiliary && isFloat(computation.convertedFrom[position]) && !computation.convertsExactly;
        bool isRefused = !allowed.contains(isAuxiliary ? elem : computation.elem);
        // Frameworks take an integer as a condition.
        if (isNarrowed || isRefused)
          region.misfits[reading].add(isNarrowed || isFloat(elem));
      }
    }
  }

  void define(const Value &value, const NumbersByReading &numbers, unsigned part) {
    ElemType first = numbers.front().elem;
    bool agree = llvm::all_of(numbers, [&](const Numbers &other) { return other.elem == first; });
    if (!isPlainNumber(first))
      return;
    // Integers stay in the region, since what a later valid node does with them may be in doubt too.
    if (agree && isFloat(first) && first == facts_[&value].elem())
      return;
    state(value) = State::InRegion;
    bool followsInvalidNode =
        faulty_.contains(value.producer) || llvm::any_of(value.producer->operands, [&](const Use &use) {
          return isInRegion(use.value) && regionValues_[use.value].followsInvalidNode;
        });
    regionValues_[&value] = {part, numbers, followsInvalidNode};
    for (const Declaration &entry : value.declarations())
      countContradictions(value, entry);
  }

  void countContradictions(const Value &value, const Declaration &declaration) {
    const RegionValue &entry = regionValues_[&value];
    ElemType declared = declaration.dataType().elem;
    for (auto [misfits, result] : llvm::zip_equal(parts_[entry.part].misfits, entry.numbers)) {
      if (!isKnown(declared) || declared == result.elem)
        continue;
      if (declaration.role == Declaration::Role::Annotation)
        ++misfits.annotations;
      else
        misfits.add(!isFloatOrDouble(declared) || !isFloatOrDouble(result.elem));
    }
  }

  void finishRegions() {
    joined_.compress();
    std::vector<Region> regions(joined_.getNumClasses());
    for (auto [index, part] : llvm::enumerate(parts_)) {
      Region &region = regions[joined_[index]];
      llvm::move(part.steps, std::back_inserter(region.steps));
      region.rereadsValidNode |= part.rereadsValidNode;
      for (auto [total, own] : llvm::zip_equal(region.misfits, part.misfits))
        total += own;
    }
    for (const Region &region : regions)
      for (const Conversion &conversion : result_.repairs_.emplace_back(chooseRepair(region)).conversions)
        result_.converted_.insert(&conversion.node->operands[conversion.operand]);
    for (auto [index, node] : llvm::enumerate(nodes_))
      result_.repairOf_[node] = &result_.repairs_[joined_[index]];
    for (const auto &[value, entry] : regionValues_) {
      const Numbers &planned = entry.numbers[indexOf(result_.repairs_[joined_[entry.part]].reading)];
      if (entry.followsInvalidNode)
        result_.afterInvalid_.insert(value);
      if (planned.elem != facts_[value].elem())
        result_.inheriting_.insert(value);
      else
        result_.numbers_[value] = planned;
    }
  }

  const TypeRepairs &analysis_;
  const OperatorAnalysis &operators_;
  const Instance &facts_;
  DenseSet<const Value *> changingType_;
  InstanceTypes &result_;
  std::vector<const Value *> atBorders_;
  DenseSet<const Node *> faulty_;
  bool typesClash_ = false;
  /// Each node of a region adds a part, and parts that share a value are joined.
  std::vector<const Node *> nodes_;
  std::vector<Region> parts_;
  llvm::IntEqClasses joined_;
  DenseMap<const Value *, RegionValue> regionValues_;
};

Numbers InstanceTypes::numbersOf(const Value &value) const {
  auto found = numbers_.find(&value);
  return found != numbers_.end() ? found->second
                                 : Numbers{(*facts_)[&value].elem(), NumberRange::of((*facts_)[&value])};
}

TypeRepairs::TypeRepairs(AnalysisManager &analyses)
    : operators_(analyses.get<OperatorAnalysis>()), order_(analyses.get<OrderAnalysis>()) {
  modelGivesDoubles_ = llvm::any_of(analyses.model().graph().outputs,
                                    [](const Declaration *out) { return out->dataType().elem == ElemType::Double; });
  for (const Instance &instance : analyses.get<ShapeAnalysis>().instances()) {
    forEachNode(*instance.function->body, [&](const Node &node) {
      ElemType first = instance[node.operand(0)].elem();
      modelDividesIntegers_ |=
          isInteger(first) && (node.is("Div") || node.is("ReduceMean")) && !dividesEvenly(node, instance);
      // Whatever its type: an integer here may be a float once it is repaired.
      modelAmplifiesRounding_ |=
          node.operand(0) && !instance[node.operand(0)].hasValues && amplifiesRounding(node, instance);
    });
    if (llvm::any_of(instance.faults, isTypeFault))
      for (const Instance *inner = &instance; inner && !inner->function->isMain; inner = inner->caller)
        faultyFunctions_.insert(inner->function);
  }
}

const InstanceTypes &TypeRepairs::of(const Instance &instance) const {
  auto [entry, isNew] = instances_.try_emplace(&instance);
  if (!isNew)
    return entry->second;
  // Which values change their type is known only once their regions are whole, so a second walk may be needed.
  TypeWalk first(*this, instance, {}, entry->second);
  first.run();
  if (DenseSet<const Value *> changing = first.changingAtBorders(); !changing.empty())
    TypeWalk(*this, instance, std::move(changing), entry->second = {}).run();
  return entry->second;
}

const TypeSet &TypeRepairs::everAllowed(const Schema &schema, size_t operand) const {
  const Schema::Parameter &parameter = *schema.input(operand);
  auto [entry, isNew] = allowed_.try_emplace({&schema, parameter.constraint}, schema.allowed(parameter));
  for (int code = 1; isNew && code < kElemTypeCount; ++code)
    if (DataType type = DataType::tensor(static_cast<ElemType>(code)); schemas::firstAccepting(schema, operand, type))
      entry->second.insert(type);
  return entry->second;
}

} // namespace onnxlint::retyping
