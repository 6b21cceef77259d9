#include "passes/retyping/repair.h"

#include "core/support/text.h"

namespace onnxlint::retyping {
namespace {

size_t stepsThatMayWrap(const Region &region, Reading reading) {
  return llvm::count_if(region.steps, [&](const Step &step) {
    const Computation &computation = step.computations[indexOf(reading)];
    return isInteger(computation.elem) && !(computation.isFaithful && computation.convertsExactly);
  });
}

Reading likeliestReading(const Region &region) {
  auto misfitsOf = [&](Reading reading) {
    return std::pair(region.misfits[indexOf(reading)].all, region.misfits[indexOf(reading)].annotations);
  };
  Reading best = std::ranges::min(kReadings, {}, misfitsOf);
  // Nobody who subtracts 128 from an image wants it to wrap round.
  if (best == Reading::PyTorch && misfitsOf(Reading::PyTorchTensors) == misfitsOf(best) &&
      stepsThatMayWrap(region, Reading::PyTorchTensors) < stepsThatMayWrap(region, best))
    return Reading::PyTorchTensors;
  return best;
}

// A framework that wrote the graph also wrote its declarations, so a reading that contradicts them is ruled out; one
// that gives double for float, only as to its precision. If all are, the graph was edited afterwards: its declarations
// then settle the width of each type, but not whether `a / b` keeps its fraction or `a + b` counts.
std::string findDoubt(const Region &region, Reading chosen) {
  auto isRuledOut = [](const Misfits &misfits) { return misfits.gross > 0; };
  bool wasEdited = llvm::all_of(kReadings, [&](Reading reading) {
    return reading == Reading::Edited || isRuledOut(region.misfits[indexOf(reading)]);
  });
  bool widthsAreSettled = wasEdited && region.misfits[indexOf(chosen)].all == 0;
  auto isPlausible = [&](Reading reading) {
    return reading == Reading::Edited ? wasEdited || region.rereadsValidNode
                                      : wasEdited || !isRuledOut(region.misfits[indexOf(reading)]);
  };
  for (const Step &step : region.steps) {
    const Computation &ours = step.computations[indexOf(chosen)];
    if (!ours.doubt.empty())
      return str("{0} {1}", *step.node->op, ours.doubt);
    if (!ours.convertsExactly)
      return str("{0} may not hold every operand of {1} exactly", ours.elem, *step.node->op);
    for (Reading reading : llvm::make_filter_range(kReadings, isPlausible)) {
      const Computation &theirs = step.computations[indexOf(reading)];
      bool areOfOneKind = isFloat(ours.elem) == isFloat(theirs.elem) && isInteger(ours.elem) == isInteger(theirs.elem);
      bool precisionIsSettled = isFloatOrDouble(ours.elem) && isFloatOrDouble(theirs.elem) &&
                                region.misfits[indexOf(reading)].all > region.misfits[indexOf(chosen)].all;
      bool agree = ours.elem == theirs.elem || (widthsAreSettled && areOfOneKind) || precisionIsSettled ||
                   (ours.isFaithful && theirs.isFaithful && theirs.convertsExactly);
      if (!agree)
        return str("{0} computes in {1} {2}, but in {3} {4}", *step.node->op, ours.elem, describe(chosen), theirs.elem,
                   describe(reading));
    }
  }
  return "";
}

} // namespace

Repair chooseRepair(const Region &region) {
  Repair repair{.reading = likeliestReading(region)};
  repair.doubt = findDoubt(region, repair.reading);
  for (const Step &step : region.steps) {
    const Computation &computation = step.computations[indexOf(repair.reading)];
    for (auto [operand, from] : llvm::zip_equal(step.operands, computation.convertedFrom))
      if (isKnown(from))
        repair.conversions.push_back({step.node, operand, from, computation.elem});
    if (!step.operands.empty() && operationOf(*step.node) == Operation::Logic && computation.elem != ElemType::Bool)
      repair.bitwise.push_back(step.node);
  }
  return repair;
}

} // namespace onnxlint::retyping
