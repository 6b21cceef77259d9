// Operators that combine the elements of a line: reductions, scans and normalisations.

#include "core/families/families.h"

namespace onnxlint::families {
namespace {

using Line = RangeContext::Line;

/// How many elements go into each result.
Dim reducedLength(RangeContext &op) {
  return op.fact(0).ranked && op.result.ranked ? exactDiv(product(op.fact(0).shape), product(op.result.shape)) : Dim();
}

Range withBoundsOf(const Range &bounds, Range range) {
  if (!range.isUniform())
    std::tie(range.low, range.high) = std::pair(bounds.low, bounds.high);
  return range;
}

/// Such a formula rises with each element, or with its magnitude, so the bounds are reached by lines that are uniform.
template <double (*Formula)(Line)> Range reductionRange(RangeContext &op) {
  Dim length = reducedLength(op);
  bool truncates = !isFloat(op.result.elem());
  auto formula = [&](Line line) { return truncates ? std::trunc(Formula(line)) : Formula(line); };
  Range data = Range::between(op.in(0).low, op.in(0).high), count = op.size(length);
  count = Range::between(std::max(count.low, 0.0), count.high);
  Range bounds = op.pointwise({{data}, {count}}, [&](double x, double n, double) { return formula({x, x, n, 0}); });
  return withBoundsOf(bounds, op.alongLines(op.in(0), length, formula));
}

double lineSum(Line line) { return line.sumOf(std::identity()); }
double lineMean(Line line) { return line.own == line.other ? line.own : lineSum(line) / line.length(); }
double lineMax(Line line) { return std::isnan(line.other) ? line.other : std::max(line.own, line.other); }
double lineMin(Line line) { return std::isnan(line.other) ? line.other : std::min(line.own, line.other); }
double lineL1(Line line) {
  return line.sumOf([](double x) { return std::abs(x); });
}
double lineSquares(Line line) {
  return line.sumOf([](double x) { return x * x; });
}
double lineL2(Line line) { return std::sqrt(lineSquares(line)); }
double lineLogSum(Line line) { return std::log(lineSum(line)); }
double lineLogSumExp(Line line) {
  double top = lineMax(line);
  return std::isinf(top) ? top : top + std::log(line.sumOf([&](double x) { return std::exp(x - top); }));
}

Range averagePoolRange(RangeContext &op) {
  return op.intAttribute("count_include_pad") ? eitherOf(op.in(0), Range::holding(0.0, op.result.elem()))
                                              : op.in(0).part();
}

Range argExtremeRange(RangeContext &op) {
  Range spread = spreadNan(op);
  return spread.isUniform() ? spread : Range::between(0, op.size(reducedLength(op)).high - 1);
}

Range cumSumRange(RangeContext &op) {
  std::optional<double> axis = op.fact(1).scalar();
  size_t index = axis ? fromFront(static_cast<int64_t>(*axis), op.fact(0).rank()) : SIZE_MAX;
  Range positions = positionsAlong(op, index < op.fact(0).rank() ? op.fact(0).shape[index] : Dim());
  return op.pointwise({{op.in(0).part()}, {positions}},
                      [own = op.intAttribute("exclusive") ? 0 : 1](double x, double position, double) {
                        return position + own == 0 ? 0 : x * (position + own);
                      });
}

/// The axes from this one on, or all if there is no such axis.
Dim lengthFrom(RangeContext &op, int64_t axis) {
  size_t first = fromFront(axis, op.fact(0).rank());
  return first < op.fact(0).rank() ? product(op.fact(0).shape.drop_front(first)) : Dim();
}

template <bool IsLog> Range softmaxRange(RangeContext &op) {
  ArrayRef<Dim> axes = softmaxAxes(op.node, op.fact(0));
  Dim length = axes.empty() ? Dim() : product(axes);
  Range bounds = length == 1 ? Range::between(!IsLog, !IsLog) : Range::between(IsLog ? -INFINITY : 0, IsLog ? 0 : 1);
  return withBoundsOf(bounds, op.alongLines(op.in(0), length, [](Line line) {
    double top = lineMax(line), total = line.sumOf([&](double x) { return std::exp(x - top); });
    return IsLog ? line.own - top - std::log(total) : std::exp(line.own - top) / total;
  }));
}

/// `IsCentred` is false for the root mean square. A scale for each channel is not laid out for broadcasting.
template <bool IsCentred> Range normalizedRange(RangeContext &op, Dim length) {
  double epsilon = op.floatAttribute("epsilon", 1e-5);
  Range range = op.alongLines(op.in(0), length, [&](Line line) {
    double mean = IsCentred ? lineMean(line) : 0;
    return (line.own - mean) /
           std::sqrt(line.sumOf([&](double x) { return (x - mean) * (x - mean); }) / line.length() + epsilon);
  });
  if (range.samples.empty())
    return {};
  Range none = Range::holding(0.0, op.result.elem());
  return op.pointwise({{range}, {op.in(1)}, {op.has(2) ? op.in(2) : none}},
                      [](double x, double scale, double bias) { return x * scale + bias; });
}

template <bool IsCentred> Range layerNormRange(RangeContext &op) {
  return normalizedRange<IsCentred>(op, lengthFrom(op, op.intAttribute("axis", -1)));
}

} // namespace

ArrayRef<Entry> reductionRanges() {
  static constexpr Entry kEntries[] = {
      ranges("ReduceSum", reductionRange<lineSum>),
      ranges("GlobalAveragePool ReduceMean", reductionRange<lineMean>),
      ranges("ReduceMax", reductionRange<lineMax>),
      ranges("ReduceMin", reductionRange<lineMin>),
      ranges("ReduceL1", reductionRange<lineL1>),
      ranges("ReduceL2", reductionRange<lineL2>),
      ranges("ReduceSumSquare", reductionRange<lineSquares>),
      ranges("ReduceLogSum", reductionRange<lineLogSum>),
      ranges("ReduceLogSumExp", reductionRange<lineLogSumExp>),
      ranges("AveragePool", averagePoolRange),
      ranges("ArgMax ArgMin", argExtremeRange),
      ranges("CumSum", cumSumRange),
      ranges("Softmax", softmaxRange<false>),
      ranges("LogSoftmax", softmaxRange<true>),
      ranges("Hardmax", [](RangeContext &) { return Range::between(0, 1); }),
      ranges("LayerNormalization", layerNormRange<true>),
      ranges("RMSNormalization SimplifiedLayerNormalization", layerNormRange<false>),
      ranges("InstanceNormalization", [](RangeContext &op) { return normalizedRange<true>(op, lengthFrom(op, 2)); }),
      ranges("GroupNormalization", [](RangeContext &op) { return normalizedRange<true>(op, Dim()); }),
      ranges("BatchNormalization LRN LpNormalization MeanVarianceNormalization ReduceProd ms.SkipLayerNormalization "
             "ms.SkipSimplifiedLayerNormalization",
             spreadNan),
      has(Trait::Chooses, "ArgMax ArgMin Hardmax LogSoftmax Softmax"),
      has(Trait::Reduces, "ArgMax ArgMin ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin "
                          "ReduceProd ReduceSum ReduceSumSquare"),
  };
  return kEntries;
}

} // namespace onnxlint::families
