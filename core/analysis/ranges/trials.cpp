#include "core/analysis/ranges/trials.h"

#include "core/analysis/ranges/input_trace.h"
#include "core/support/limits.h"

#include <llvm/Support/SaveAndRestore.h>

namespace onnxlint {
namespace {

bool hasSamples(const Range *range) { return range && !range->samples.empty(); }

/// Whether a sample can come of this node. Most nodes of a network read only what is unknown, and cost nothing.
bool isWorthDeriving(const Node &node, const RangeTable &table) {
  bool areAllGiven = !node.operands.empty();
  for (const Use &use : node.operands) {
    const Range *range = table.find(use.value);
    if (range && !range->grounds.empty() && hasSamples(range))
      return true;
    const Fact &fact = table.factOf(use.value);
    if (hasSamples(range) && !fact.constant && !fact.hasValues)
      return true;
    areAllGiven &= !use.value || fact.constant || fact.hasValues;
  }
  // Shape arithmetic is known already, and a weight that is only converted or moved is not worth reading.
  const Fact &result = table.factOf(node.result());
  bool isShapeArithmetic = result.hasValues && (result.elem() == ElemType::Int64 || result.elem() == ElemType::Bool);
  return areAllGiven && !isShapeArithmetic &&
         table.factOf(node.operand(0)).elementCount().value_or(0) <= static_cast<int64_t>(limits::kFoldedElements);
}

/// Whether a finite number is further from the exact one than rounding explains.
bool isFarOff(const Sample &sample, bool countsEveryDigit) {
  constexpr double kShare = 0.02, kLeast = 0.01;
  if (!sample.loss || !sample.isFinite() || !std::isfinite(sample.exact))
    return false;
  double error = std::abs(sample.value - sample.exact);
  return countsEveryDigit ? error > 0 : error > std::max(kLeast, kShare * std::abs(sample.exact));
}

/// Minus infinity may be a mask, and a node that only moves or maps numbers may lead to a guard.
bool isPastRescue(const Sample &sample, const Node &reader) {
  if (!sample.loss || sample.isFinite() || sample.value == -HUGE_VAL)
    return false;
  bool leadsOn = hasTrait(reader, Trait::IsPointwise | Trait::Reduces | Trait::Squashes | Trait::Scans) ||
                 operationOf(reader) != Operation::Other;
  return hasTrait(reader, Trait::Contracts | Trait::HasParameters) ||
         (!sample.isVague && !leadsOn && reader.op->inDefaultDomain);
}

/// A caller who feeds a divisor, or the operand of Log or Sqrt, knows not to feed 0. That is unless the model is meant
/// to take one: Atan makes an angle of the infinite quotient.
bool isCallersConcern(const Harm &harm, const Instance &facts) {
  const Node &node = *harm.loss().node;
  if (harm.loss().kind != Loss::Kind::Undefined || !node.function().isMain || !hasTrait(node, Trait::IsPointwise))
    return false;
  bool divides = operationOf(node) == Operation::Divide || operationOf(node) == Operation::Remainder;
  std::optional<InputTrace> trace = traceToInput(node.operand(divides ? 1 : 0), facts);
  const Witness::Fill *fill = trace ? harm.trial->witness.fillOf(trace->input) : nullptr;
  return fill && !fill->isStated && !(fill->isMask && !divides) &&
         llvm::none_of(node.result()->uses(), [](const Use &use) { return use.user->is("Atan"); });
}

} // namespace

Trial::Trial(AnalysisManager &analyses, Witness followed)
    : witness(std::move(followed)), analyses_(analyses), shapes_(analyses.get<ShapeAnalysis>()),
      operators_(analyses.get<OperatorAnalysis>()), order_(analyses.get<OrderAnalysis>()),
      effortLeft_(static_cast<int64_t>(
          std::max(limits::kFollowedNodes, analyses.model().nodeCount() / limits::kFollowedPart))) {
  RangeTable &table = tables_.emplace_back(analyses, shapes_.main());
  for (const Witness::Fill &fill : witness.fills) {
    const Fact &fact = table.factOf(fill.input);
    bool areCounts = fill.isMask || !isFloat(fact.elem());
    Range range = Range::uniform(Sample::of(fill.first, areCounts));
    if (fill.second != fill.first && fact.elementCount() != 1) {
      range = bothOf(range, Range::uniform(Sample::of(fill.second, areCounts)));
      range.layout = Range::Layout::Alternating;
    }
    if (fill.isPartial)
      range = bothOf(range, Range::between(fill.first, INFINITY));
    assumesInnerValues_ |= fill.input->producer != nullptr;
    range.grounds = {.inputs = {fill.input}, .areStated = fill.isStated};
    table.store(*fill.input, range);
  }
  const Graph &graph = analyses.model().graph();
  walk(graph, table);
  for (const Declaration *output : graph.outputs)
    if (const Range *range = find(output->value))
      for (const Sample &sample : range->samples)
        if (sample.loss && (!sample.isFinite() || isFarOff(sample, sample.isCount)))
          harms.push_back({this, sample, output->value, nullptr, range->grounds});
}

bool Trial::hasLossOfType() const {
  return llvm::any_of(
      tables_, [](const RangeTable &table) { return llvm::any_of(table.losses(), std::mem_fn(&Loss::isOfType)); });
}

void Trial::walk(const Graph &graph, RangeTable &table) {
  order_.forEachNodeInOrder(graph, [&](const Node &node) {
    if (node.hasSubgraphs)
      return node.is("If") ? followBranch(node, table) : void();
    // The witness says what this node gives, unless its inputs decide that.
    if (assumesInnerValues_ && witness.fillOf(node.result()) && !hasSamples(table.find(node.operand(0))))
      return;
    if (effortLeft_ < 0 || !isWorthDeriving(node, table))
      return;
    --effortLeft_;
    if (const Function *callee = operators_.resolve(node).callee)
      return followCall(node, *callee, table);
    table.derive(node);
    checkLookups(node, table);
    if (!hasLoss_ && !table.losses().empty()) {
      hasLoss_ = true;
      effortLeft_ += static_cast<int64_t>(analyses_.model().nodeCount() + limits::kExpandedNodes);
    }
    if (hasLoss_)
      checkWhatEndsAt(node, table);
  });
}

void Trial::followBranch(const Node &node, RangeTable &table) {
  const Range &condition = table.rangeOf(node.operand(0));
  if (!condition.only() || std::isnan(*condition.only()))
    return;
  const Attribute *branch = node.attribute(condition.only() != 0 ? "then_branch" : "else_branch");
  if (!branch || !branch->asGraph())
    return;
  walk(*branch->asGraph(), table);
  for (auto [result, output] : llvm::zip(node.results, branch->asGraph()->outputs))
    if (const Range *range = table.find(output->value); range && result) {
      Range taken = range->rearranged();
      taken.grounds.add(condition.grounds);
      table.store(*result, taken);
    }
}

void Trial::followCall(const Node &node, const Function &callee, RangeTable &table) {
  // Calls with one signature share their facts, and only the first is on record.
  ArrayRef<const Instance *> instances = shapes_.instancesOf(callee);
  effortLeft_ -= (callee.valueCount + std::ssize(instances)) / 4;
  if (effortLeft_ < 0 || callDepth_ >= limits::kCallDepth)
    return;
  const auto *own = llvm::find_if(instances, [&](const Instance *instance) {
    return instances.size() == 1 || (instance->callSite == &node && instance->caller == &table.facts());
  });
  if (own == instances.end())
    return;
  llvm::SaveAndRestore deeper(callDepth_, callDepth_ + 1);
  RangeTable &inner = tables_.emplace_back(analyses_, **own);
  for (auto [use, parameter] : llvm::zip(node.operands, callee.body->inputs))
    if (const Range *range = table.find(use.value))
      inner.store(*parameter->value, *range);
  walk(*callee.body, inner);
  for (auto [result, output] : llvm::zip(node.results, callee.body->outputs))
    if (const Range *range = inner.find(output->value); range && result)
      table.store(*result, range->rearranged());
}

void Trial::checkLookups(const Node &node, RangeTable &table) {
  for (const Lookup &lookup : lookupsOf(node, table.facts())) {
    // Shape inference has checked the indices that it knows.
    const Fact &known = table.factOf(node.operand(lookup.indices));
    const Range *indices = table.find(node.operand(lookup.indices));
    std::optional<double> size = table.rangeOf(lookup.size).only();
    if (!indices || !size || known.constant || known.hasValues || known.extent)
      continue;
    const Sample *outside = llvm::find_if(indices->samples, [&](const Sample &index) {
      return !index.loss && (index.value >= *size || index.value < (lookup.countsFromEnd ? -*size : 0));
    });
    if (outside != indices->samples.end())
      overruns.push_back({&node, lookup, outside->value, *size, indices->grounds});
  }
}

/// A wrong number that can be followed no further is taken to count, unless the node may be there to discard it.
void Trial::checkWhatEndsAt(const Node &node, const RangeTable &table) {
  bool reinterprets = node.is("Cast") && traits(table.factOf(node.result()).elem()).bits == 8 &&
                      traits(table.factOf(node.operand(0)).elem()).bits == 8;
  bool mayDiscard = reinterprets || hasTrait(node, Trait::ReadsShapeOnly) ||
                    (operationOf(node) == Operation::Choose && !node.is("Concat"));
  if (mayDiscard)
    return;
  for (const Use &use : node.operands) {
    const Range *range = table.find(use.value);
    bool isPosition = use.index() > 0 && operationOf(node) == Operation::Move,
         isWhole = !isFloat(table.factOf(use.value).elem());
    bool ends = isPosition || !hasSamples(table.find(node.result()));
    for (const Sample &sample : range ? ArrayRef(range->samples) : ArrayRef<Sample>())
      // An integer that was made of NaN may yet be discarded, but not once it is put to use.
      if ((isWhole && sample.loss && !sample.isFinite() &&
           (isPosition || isFloat(table.factOf(node.result()).elem()))) ||
          (ends && (isFarOff(sample, isWhole) || isPastRescue(sample, node))))
        harms.push_back({this, sample, use.value, &node, range->grounds});
  }
}

Trials::Trials(AnalysisManager &analyses) {
  for (Witness &witness : ordinaryInputs(analyses))
    all.emplace_back(analyses, std::move(witness));
  // Zeros hide what goes wrong in a factor that comes from sizes or constants.
  if (all.front().hasLossOfType())
    all.emplace_back(analyses, openMasks(analyses));
  const Instance &facts = analyses.get<ShapeAnalysis>().main();
  DenseSet<const Node *> blamed;
  for (const Trial &trial : all)
    for (const Harm &harm : trial.harms)
      if (!blamed.contains(harm.loss().node) && !isCallersConcern(harm, facts)) {
        blamed.insert(harm.loss().node);
        harms.push_back(harm);
      }
  // In one trial a Cast loses a digit, and in the next the Add after it does.
  std::erase_if(harms, [&](const Harm &harm) {
    return harm.loss().kind == Loss::Kind::Inexact && llvm::any_of(harm.loss().node->operands, [&](const Use &use) {
             return use.value && blamed.contains(use.value->producer);
           });
  });
}

} // namespace onnxlint
