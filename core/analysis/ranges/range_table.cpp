#include "core/analysis/ranges/range_table.h"

#include "core/analysis/weight_scan.h"
#include "core/families/operator_info.h"
#include "core/support/limits.h"

namespace onnxlint {
namespace {

const Range &unknownRange() {
  static const Range kUnknown;
  return kUnknown;
}

/// An empty tensor holds no sample.
bool surelyHasElements(const Fact &fact, const RangeSource &sizes) {
  return fact.ranked && llvm::all_of(fact.shape, [&](Dim size) {
           if (sizes.rangeOf(size).high <= 0)
             return false;
           if (const Atom *symbol = size.asSymbol())
             return symbol->kind != Atom::Kind::DataDependent;
           return (!size.isSymbolic() || llvm::none_of(symbolsOf(size), [](const Atom *part) {
             return part->kind == Atom::Kind::DataDependent;
           }));
         });
}

} // namespace

RangeTable::RangeTable(AnalysisManager &analyses, const Instance &facts)
    : analyses_(analyses), facts_(facts), operators_(analyses.get<OperatorAnalysis>()),
      fedSizes_(analyses.get<FedSizes>().sizes), ranges_(facts.facts.size()) {
  for (const Fault &fault : facts.faults)
    if (!fault.oddity && !fault.restriction)
      faultyNodes_.insert(fault.node);
}

const Range &RangeTable::rangeOf(const Value *value) {
  if (const Range *known = find(value))
    return *known;
  const Fact &fact = factOf(value);
  return fact.constant || fact.hasValues || fact.extent ? store(*value, readFromFact(*value)) : unknownRange();
}

Range RangeTable::rangeOf(Dim size) const {
  auto isFed = [&](const Atom *symbol) { return fedSizes_.contains(symbol); };
  std::optional<int64_t> number = size.constant();
  if (size.isSymbolic() && !fedSizes_.empty() && llvm::all_of(symbolsOf(size), isFed))
    number = evaluate(size, [&](const Atom &symbol) { return fedSizes_.lookup(&symbol); });
  if (number)
    return Range::uniform(Sample::of(static_cast<double>(*number), true));
  Interval bounds = size.range();
  return Range::between(bounds.low == INT64_MIN ? -HUGE_VAL : static_cast<double>(bounds.low),
                        bounds.high == INT64_MAX ? HUGE_VAL : static_cast<double>(bounds.high));
}

Range RangeTable::readFromFact(const Value &value) {
  const Fact &fact = factOf(&value);
  if (std::optional<SmallVector<double>> numbers = fact.numbers(limits::kRangedElements))
    return Range::holding(*numbers, fact.elem());
  if (fact.constant)
    return analyses_.get<WeightScan>().extremesOf({fact.constant, &value, nullptr});
  if (fact.denominator != 1)
    return {};
  SmallVector<Dim> elements(fact.values);
  if (!fact.hasValues)
    elements = {fact.extent->lowest, fact.extent->highest};
  std::optional<Range> all;
  for (Dim element : elements)
    all = all ? bothOf(*all, rangeOf(element)) : rangeOf(element);
  return all.value_or(Range());
}

const Range &RangeTable::store(const Value &value, Range range) {
  if (!range.samples.empty() && !surelyHasElements(factOf(&value), *this))
    range = Range::between(range.low, range.high);
  if (!range.pattern)
    range.pattern = &value;
  assert(range.samples.size() <= Range::kMostSamples && (!range.isUniform() || range.samples.size() == 1));
  return *(ranges_[value.id] = range.saysNothing() ? &unknownRange() : &storage_.emplace_back(std::move(range)));
}

void RangeTable::derive(const Node &node) {
  const OperatorInfo &info = infoOf(*node.op);
  const Schema *schema = info.range ? operators_.schema(node) : nullptr;
  if (!schema || faultyNodes_.contains(&node) || hasReferences(node.attributes))
    return;
  for (auto [index, result] : llvm::enumerate(node.results)) {
    RangeFunction function = index == 0 ? info.range : info.laterRange;
    const Fact &fact = factOf(result);
    if (!function || !fact.type.isTensor() || !(isPlainNumber(fact.elem()) || isInteger(fact.elem())))
      continue;
    RangeContext context(*this, node, *schema, index);
    Range range = context.finish(function(context));
    // The shapes may know the elements better.
    if (range.samples.empty() && (fact.hasValues || fact.extent))
      continue;
    range.grounds = {};
    for (const Use &use : node.operands)
      if (const Range *operand = find(use.value)) {
        if (!operand->samples.empty())
          range.grounds.add(operand->grounds);
        range.mayHoldNonFinite |=
            operand->mayHoldNonFinite || !llvm::all_of(operand->samples, std::mem_fn(&Sample::isFinite));
      }
    // A mask's minus infinity ends at its Softmax.
    range.mayHoldNonFinite &= isFloat(fact.elem()) && !range.isUniform() && !range.isBounded();
    store(*result, std::move(range));
  }
}

} // namespace onnxlint
