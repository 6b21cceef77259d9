#include "core/families/range_context.h"

#include "core/families/operator_info.h"

namespace onnxlint {
namespace {

/// Stands for an open bound in a formula, where infinity would make NaN of 0 * x.
constexpr double kVast = 1e200;
/// What lies beyond this, or nearer to 0 than its inverse, has come from kVast.
constexpr double kHorizon = 1e100;

/// Calls `visit` with every choice of one number for each operand, until it returns false.
template <class Visit>
void forEachChoice(ArrayRef<ArrayRef<Sample>> candidates, double Sample::*member, const Visit &visit) {
  assert(candidates.size() <= 3);
  std::array<SmallVector<double, 10>, 3> numbers;
  for (auto [index, list] : llvm::enumerate(numbers))
    if (index >= candidates.size())
      list = {0};
    else
      for (const Sample &sample : candidates[index])
        if (sample.isVague && member == &Sample::value)
          list.append({INFINITY, -INFINITY, NAN});

        else
          list.push_back(sample.*member);
  for (double a : numbers[0])
    for (double b : numbers[1])
      for (double c : numbers[2])
        if (!visit(a, b, c))
          return;
}

struct Outcome {
  double value = 0;
  bool isAgreed = true, isEverFinite = false;
};

Outcome outcomeOf(ArrayRef<ArrayRef<Sample>> candidates, double Sample::*member, RangeContext::Formula formula) {
  Outcome outcome;
  bool isFirst = true;
  forEachChoice(candidates, member, [&](double a, double b, double c) {
    double value = formula(a, b, c);
    if (std::exchange(isFirst, false))
      outcome.value = value;
    outcome.isAgreed &= value == outcome.value || (std::isnan(value) && std::isnan(outcome.value));
    outcome.isEverFinite |= std::isfinite(value);

    return outcome.isAgreed || !outcome.isEverFinite;
  });
  return outcome;
}

/// Whether every element of one meets every element of the other, as in `column + row`.
bool areCrossed(const Fact *a, const Fact *b) {
  return a && b && a->ranked && b->ranked &&
         llvm::all_of(llvm::zip(llvm::reverse(a->shape), llvm::reverse(b->shape)),
                      [](auto sizes) { return std::get<0>(sizes) == 1 || std::get<1>(sizes) == 1; });
}

const Loss *lossAmong(ArrayRef<ArrayRef<Sample>> candidates, bool ofNonFinite) {
  for (ArrayRef<Sample> list : candidates)
    for (const Sample &sample : list)
      if (sample.loss && (ofNonFinite ? !sample.isFinite() : sample.loss->isOfType()))
        return sample.loss;
  return nullptr;
}

/// Nothing where a double has lost the digits that would be kept.
std::optional<double> wrappedInto(ElemType elem, double whole) {
  Range type = Range::ofType(elem);
  // The largest int64 is a common stand-in for "no end", and a double makes 2^63 of it.
  bool isEnd = std::abs(whole) == 0x1p63;
  if (traits(elem).bits > 32 || (std::abs(whole) > 0x1p53 && !isEnd))
    return std::nullopt;
  double span = type.width() + 1, rest = std::fmod((whole == 0x1p63 ? -1 : std::fmod(whole, span)) - type.low, span);
  return type.low + (rest < 0 ? rest + span : rest);
}

} // namespace

/// The numbers at which a formula is tried when an operand's element is not known.
RangeContext::Candidates RangeContext::probesOf(ArrayRef<Operand> operands, size_t index) const {
  const Range &range = operands[index].range;
  if (range.isUniform())
    return {range.samples.front()};
  Candidates probes;
  auto add = [&](double number) { probes.push_back(Sample::of(number, false)); };
  auto addIfInside = [&](double number) {
    if (range.low <= number && number <= range.high)
      add(number);
  };
  add(std::max(range.low, -kVast));
  add(std::min(range.high, kVast));
  for (double number : {0.0, 1.0, -1.0})
    addIfInside(number);
  if (range.low < 0)
    addIfInside(-0.0);
  if (operationOf(node) == Operation::Compare)
    for (const Operand &other : operands) {
      addIfInside(other.range.low);
      addIfInside(other.range.high);
    }
  if (range.mayHoldNonFinite && range.layout == Range::Layout::Scattered) {
    addIfInside(INFINITY);
    addIfInside(-INFINITY);
    add(NAN);
  }
  llvm::copy_if(range.samples, std::back_inserter(probes), std::not_fn(&Sample::isFinite));
  return probes;
}

/// The idea: at a position where one operand holds a sample, each other operand holds a known number, if it is uniform
/// or has the same pattern, and else any of its probes. The result holds a sample if the formula agrees on them all:
///
///     x is 3 somewhere, y is 2 throughout     x * y is 6 there
///     x is 0 somewhere, y is unknown          x * y is 0 there
///     x is 3 somewhere, y is unknown          nothing follows
Range RangeContext::pointwise(ArrayRef<Operand> operands, Formula formula) {
  SmallVector<Candidates, 3> probes;
  for (size_t index = 0; index < operands.size(); ++index)
    probes.push_back(probesOf(operands, index));
  SmallVector<ArrayRef<Sample>, 3> anywhere(probes.begin(), probes.end());
  auto uniformCount = static_cast<size_t>(llvm::count_if(operands, [](auto entry) { return entry.range.isUniform(); }));
  bool mayBeUniform = uniformCount > 0 && llvm::all_of(operands, [](const Operand &entry) {
                        return entry.range.isUniform() || llvm::none_of(entry.range.samples, [](const Sample &sample) {
                                 return sample.loss && sample.isFinite();
                               });
                      });
  // x / infinity is 0 throughout, but only the samples of x tell what it should have been.
  bool hasOwnSamples = llvm::any_of(
      operands, [](const Operand &entry) { return !entry.range.isUniform() && !entry.range.samples.empty(); });
  if (std::optional<Sample> sample = mayBeUniform ? agreedOn(anywhere, formula) : std::nullopt;
      sample && !(hasOwnSamples && sample->isFinite() && std::isnan(sample->exact)))
    return Range::uniform(*sample);

  double low = INFINITY, high = -INFINITY;
  forEachChoice(anywhere, &Sample::value, [&](double a, double b, double c) {
    double value = formula(a, b, c);
    low = std::min(low, value);
    high = std::max(high, value);
    return true;
  });
  auto opened = [](double bound) {
    return bound > kHorizon ? INFINITY : bound < 0 && bound > -1 / kHorizon ? 0 : std::max(bound, -kHorizon);
  };
  Range range = low <= high ? Range::between(-opened(-low), opened(high)) : Range();
  if (uniformCount < operands.size())
    followSamples(operands, probes, formula, range);
  return range;
}

void RangeContext::followSamples(ArrayRef<Operand> operands, ArrayRef<Candidates> probes, Formula formula,
                                 Range &range) {
  for (const Operand &lead : operands) {
    if (lead.range.isUniform() || lead.range.samples.empty())
      continue;
    auto isAligned = [&](const Operand &other) {
      return &other == &lead || (lead.range.pattern && other.range.pattern == lead.range.pattern);
    };
    const Operand *crossed = llvm::find_if(operands, [&](const Operand &other) {
      return !isAligned(other) && other.range.samples.size() > 1 && areCrossed(lead.fact, other.fact);
    });
    SmallVector<Sample, Range::kMostSamples> found;
    for (size_t position = 0; position < lead.range.samples.size(); ++position)
      for (size_t met = 0; met < (crossed == operands.end() ? 1 : crossed->range.samples.size()); ++met) {
        SmallVector<ArrayRef<Sample>, 3> candidates;
        for (auto [other, unknown] : llvm::zip_equal(operands, probes))
          candidates.push_back(isAligned(other)    ? ArrayRef(other.range.samples[position])
                               : &other == crossed ? ArrayRef(other.range.samples[met])
                                                   : ArrayRef(unknown));
        if (std::optional<Sample> sample = agreedOn(candidates, formula))
          found.push_back(*sample);
      }
    bool keepsPattern = range.samples.empty() && crossed == operands.end() &&
                        found.size() == lead.range.samples.size() && lead.fact && lead.fact->ranked && result.ranked &&
                        lead.fact->shape == result.shape;
    if (keepsPattern) {
      range.samples = std::move(found);
      range.layout = lead.range.layout;
      range.pattern = lead.range.pattern;
      return;
    }
    for (const Sample &sample : found)
      range.add(sample);
  }
}

Range RangeContext::alongLines(const Range &data, Dim length, function_ref<double(Line)> formula) {
  Range count = size(length);
  count.low = std::max(count.low, 1.0);
  std::array<Operand, 2> operands{Operand{data}, Operand{count}};
  Candidates others = probesOf(operands, 0), counts = probesOf(operands, 1);
  bool holdsBoth = data.layout == Range::Layout::Alternating && count.only() > 1;
  bool keepsShape = result.shape == fact(0).shape;
  Range range;
  for (auto [index, sample] : llvm::enumerate(data.samples)) {
    // Beside an unknown number, only NaN and infinity are sure to leave their mark.
    if ((!holdsBoth && !data.isUniform() && sample.isFinite()) || (holdsBoth && !keepsShape && index > 0))
      continue;
    // The first line of a chessboard has one more of the first sample, if its length is odd.
    auto inFirstLine = [&, isFirst = !holdsBoth || index == 0](double own, double other, double n) {
      double ownCount = isFirst ? std::ceil(n / 2) : std::floor(n / 2);
      return formula({own, other, ownCount, n - ownCount});
    };
    ArrayRef<Sample> other = holdsBoth ? ArrayRef(data.samples[1 - index]) : ArrayRef(others);
    if (std::optional<Sample> found = agreedOn({sample, other, counts}, inFirstLine))
      range.samples.push_back(*found);
  }
  bool areLinesAlike = data.isUniform() || (holdsBoth && std::fmod(*count.only(), 2) == 0);
  if (!areLinesAlike || range.samples.size() != (keepsShape ? data.samples.size() : 1))
    return range;
  if (range.samples.size() == 1)
    return Range::uniform(range.samples.front());
  range.layout = data.layout;
  range.pattern = data.pattern;
  return range;
}

/// What the formula gives whichever candidate each operand is, as the result's type stores it.
std::optional<Sample> RangeContext::agreedOn(ArrayRef<ArrayRef<Sample>> candidates, Formula formula) {
  Outcome actual = outcomeOf(candidates, &Sample::value, formula);
  if (!actual.isAgreed && actual.isEverFinite)
    return std::nullopt;
  // The sign of a zero is not followed, so neither is that of a quotient by it.
  auto withOtherZeros = [&](double a, double b, double c) { return formula(a == 0 ? -a : a, b == 0 ? -b : b, c); };
  if (std::isinf(actual.value))
    actual.isAgreed &= outcomeOf(candidates, &Sample::value, withOtherZeros).value == actual.value;
  Sample sample{.value = actual.isAgreed ? actual.value : NAN, .exact = actual.value, .isVague = !actual.isAgreed};
  sample.loss = lossAmong(candidates, false);
  if (sample.loss) {
    Outcome exact = outcomeOf(candidates, &Sample::exact, formula);
    sample.exact = exact.isAgreed ? exact.value : NAN;
  }
  if (!sample.isFinite())
    sample.loss = blameNonFinite(candidates, sample);
  else if (sample.value == sample.exact)
    sample.loss = nullptr;
  sample.isCount = std::floor(sample.exact) == sample.exact && llvm::all_of(candidates, [](ArrayRef<Sample> list) {
                     return list.size() == 1 && list.front().isCount;
                   });
  return stored(sample);
}

/// Null if the file itself holds the NaN or infinity, which is then no computation's fault.
const Loss *RangeContext::blameNonFinite(ArrayRef<ArrayRef<Sample>> candidates, const Sample &sample) {
  auto any = [&](auto test) {
    return llvm::any_of(candidates, [&](ArrayRef<Sample> list) { return llvm::any_of(list, test); });
  };
  const Loss *inherited = lossAmong(candidates, true);
  Loss loss{Loss::Kind::Undefined, &node, result.elem(), {}, sample.value, sample.value};
  for (auto [operand, list] : llvm::zip(loss.operands, candidates))
    if (list.size() == 1 && !list.front().isVague)
      operand = list.front().value;

  if (operationOf(node) == Operation::Multiply && candidates.size() == 2 &&
      (!inherited || inherited->kind == Loss::Kind::Undefined))
    for (size_t zero : {0, 1}) {
      const Sample &factor = candidates[1 - zero].front();
      bool isMask = candidates[zero].front().isCount && inherited;
      if (loss.operands[zero] == 0 && candidates[1 - zero].size() == 1 &&
          (std::isinf(factor.value) || factor.isVague || isMask)) {
        loss.kind = Loss::Kind::ZeroTimesNonFinite;
        loss.zeroOperand = zero;
        return source_.record(loss);
      }
    }
  if (inherited)
    return inherited;
  if (any(std::not_fn(&Sample::isFinite)))
    return sample.isNan() && !any([](const Sample &entry) { return std::isnan(entry.value); }) ? source_.record(loss)
                                                                                               : nullptr;
  // A divisor that is 0 only because it was rounded.
  return sample.loss && std::isfinite(sample.exact) ? sample.loss : source_.record(loss);
}

/// An integer that was made of NaN or infinity is arbitrary, and is followed as NaN.
std::optional<Sample> RangeContext::stored(Sample sample) {
  ElemType elem = result.elem();
  double computed = sample.value;
  std::optional<Loss::Kind> kind;
  if (!sample.isFinite()) {
    sample.value = isFloat(elem) ? computed : NAN;
  } else if (isFloat(elem)) {
    sample.value = roundTo(elem, computed);
    if (std::isinf(sample.value))
      kind = Loss::Kind::Overflow;
    else if (sample.value != computed && !sample.loss && (sample.value == 0 || sample.isCount))
      kind = sample.value == 0 ? Loss::Kind::Underflow : Loss::Kind::Inexact;
    // Ordinary rounding is no loss, and must not be taken for the effect of one.
    if (!kind && !sample.loss)
      sample.exact = sample.value;
  } else {
    sample.isCount = true;
    if (Range type = Range::ofType(elem); computed < type.low || computed > type.high) {
      std::optional<double> wrapped = wrappedInto(elem, computed);
      if (!wrapped)
        return std::nullopt;
      sample.value = *wrapped;
      kind = Loss::Kind::Wrap;
    }
  }
  if (kind)
    sample.loss = source_.record({*kind, &node, elem, {}, computed, sample.value});
  return sample;
}

Range RangeContext::finish(Range range) const {
  ElemType elem = result.elem();
  if (range.isUniform())
    return range;
  if (isFloat(elem)) {
    // Some runtimes round between nodes, and some do not.
    range.low = std::min(range.low, roundTo(elem, range.low));
    range.high = std::max(range.high, roundTo(elem, range.high));
  } else {
    Range type = Range::ofType(elem);
    // A count with no known bound is taken to fit 32 bits.
    auto wraps = [&](double bound) {
      return (bound < type.low || bound > type.high) && (std::isfinite(bound) || traits(elem).bits < 32);
    };
    if (wraps(range.low) || wraps(range.high))
      std::tie(range.low, range.high) = std::pair(type.low, type.high);
  }
  bool isPlain = llvm::all_of(range.samples, [](const Sample &sample) { return sample.isFinite() && !sample.loss; });
  if (!range.isBounded() || range.width() != 0 || !isPlain)
    return range;
  return Range::uniform(Sample::of(range.low, !isFloat(elem)));
}

} // namespace onnxlint
