// Operators that sum products. Their bounds would be far too wide to be of use, so only samples pass.

#include "core/families/families.h"

namespace onnxlint::families {
namespace {

double times(double a, double b, double c) { return a * b * c; }

/// NaN stays NaN in a sum of products. An infinity comes out as one of the three, unless it meets a zero.
Range nonFiniteProducts(const Range &data, bool meetsZero) {
  Range range;
  for (Sample sample : llvm::make_filter_range(data.samples, std::not_fn(&Sample::isFinite))) {
    sample.isVague = !meetsZero && !sample.isNan();
    sample.value = sample.exact = NAN;
    range.add(sample);
  }
  return data.isUniform() && !range.samples.empty() ? Range::uniform(range.samples.front()) : range;
}

/// The sum of a small weight's elements for each of the channels, which run along its first axis or its last.
Range sumsByChannel(const Fact &weight, bool areChannelsFirst) {
  std::optional<SmallVector<double>> numbers = weight.numbers(limits::kInspectedElements);
  if (!numbers || numbers->empty() || weight.rank() < 2 || (!areChannelsFirst && weight.rank() > 2))
    return {};
  SmallVector<double> sums((areChannelsFirst ? weight.shape.front() : weight.shape.back()).offset());
  for (auto [index, number] : llvm::enumerate(*numbers))
    sums[areChannelsFirst ? index / (numbers->size() / sums.size()) : index % sums.size()] += number;
  return Range::holding(sums, ElemType::Double);
}

/// What follows without regard to which elements meet, if anything does.
std::optional<Range> absorbedProducts(RangeContext &op, size_t factors) {
  if (llvm::all_of(llvm::seq(factors),
                   [&](size_t index) { return op.fact(index).constant || op.in(index).samples.empty(); }))
    return Range();
  // What a weight holds is another rule's concern.
  auto isZero = [&](size_t index) { return index < factors && !op.fact(index).constant && op.in(index).only() == 0; };
  for (size_t index = 0; index < factors; ++index)
    if (Range spoilt = op.fact(index).constant ? Range() : nonFiniteProducts(op.in(index), isZero(1 - index));
        !spoilt.samples.empty())
      return spoilt;
  for (size_t index = 0; index < factors; ++index)
    if (isZero(index) && !op.in(index).samples.front().loss)
      return Range::holding(0.0, op.result.elem());
  return std::nullopt;
}

/// Every element of a column times every element of a row.
Range outerProduct(RangeContext &op) {
  auto isOneMatrix = [&](size_t index) {
    return op.fact(index).rank() <= 2 || product(op.fact(index).shape.drop_back(2)) == 1;
  };
  const std::array<Dim, 2> column{2, 1}, row{1, 2};
  Fact left{.ranked = true, .shape = column}, right{.ranked = true, .shape = row};
  // Two samples may lie in different matrices of a batch.
  bool meet = isOneMatrix(0) || isOneMatrix(1);
  return op
      .pointwise({{op.in(0).rearranged(), meet ? &left : nullptr}, {op.in(1).rearranged(), &right}},
                 [](double a, double b, double) { return a * b; })
      .rearranged();
}

Range matrixProduct(RangeContext &op, Dim length, bool isWeightTransposed) {
  if (std::optional<Range> absorbed = absorbedProducts(op, 2))
    return *absorbed;
  if (length == 1)
    return outerProduct(op);
  if (!op.in(0).isUniform())
    return {};
  if (op.fact(1).constant)
    return op.pointwise({{op.in(0)}, {sumsByChannel(op.fact(1), isWeightTransposed)}},
                        [](double x, double sum, double) { return x * sum; });
  return op.in(1).isUniform() ? op.pointwise({{op.in(0)}, {op.in(1)}, {op.size(length)}}, times) : Range();
}

Range matMulRange(RangeContext &op) {
  return matrixProduct(op, op.fact(0).rank() > 0 ? op.fact(0).shape.back() : Dim(), false);
}

Range plusBias(RangeContext &op, const Range &products, double productFactor = 1, double biasFactor = 1) {
  if (products.samples.empty())
    return {};
  Range none = Range::holding(0.0, op.result.elem());
  return op.pointwise({{products}, {op.has(2) ? op.in(2) : none}},
                      [&](double sum, double bias, double) { return productFactor * sum + biasFactor * bias; });
}

Range gemmRange(RangeContext &op) {
  Dim length = op.fact(0).rank() == 2 ? op.fact(0).shape[op.intAttribute("transA") ? 0 : 1] : Dim();
  return plusBias(op, matrixProduct(op, length, op.intAttribute("transB") != 0), op.floatAttribute("alpha", 1),
                  op.floatAttribute("beta", 1));
}

Range convRange(RangeContext &op) {
  // A stride may step over a sample, and a window may lie in the padding.
  auto allAre = [&](StringRef name, int64_t plain) {
    return llvm::all_of(op.intsAttribute(name), [&](int64_t entry) { return entry == plain; });
  };
  if (!op.in(0).isUniform() && !(allAre("strides", 1) && allAre("dilations", 1) && op.node.is("Conv")))
    return {};
  if (std::optional<Range> absorbed = absorbedProducts(op, 1))
    return plusBias(op, *absorbed);
  if (!op.in(0).isUniform() || !op.node.is("Conv") || !allAre("pads", 0) ||
      op.stringAttribute("auto_pad").starts_with("SAME"))
    return {};
  return plusBias(op, op.pointwise({{op.in(0)}, {sumsByChannel(op.fact(1), true)}},
                                   [](double x, double sum, double) { return x * sum; }));
}

Range einsumRange(RangeContext &op) {
  size_t count = op.node.operands.size();
  bool isOuter = count == 2 && op.fact(0).ranked && op.fact(1).ranked && op.result.ranked &&
                 op.result.rank() == op.fact(0).rank() + op.fact(1).rank();
  if (isOuter)
    return outerProduct(op);
  // A diagonal leaves elements out.
  return count == 2 ? absorbedProducts(op, count).value_or(Range()) : spreadNan(op);
}

} // namespace

ArrayRef<Entry> linearAlgebraRanges() {
  static constexpr Entry kEntries[] = {
      ranges("MatMul", matMulRange),
      ranges("Gemm", gemmRange),
      ranges("Conv ConvTranspose", convRange),
      ranges("Einsum", einsumRange),
      ranges("DFT STFT", [](RangeContext &op) { return op.in(0).only() == 0 ? op.in(0) : spreadNan(op); }),
      ranges("Attention RotaryEmbedding ms.Attention ms.FusedConv ms.FusedGemm ms.FusedMatMul ms.MatMulNBits "
             "ms.MultiHeadAttention ms.RotaryEmbedding",
             spreadNan),
  };
  return kEntries;
}

} // namespace onnxlint::families
