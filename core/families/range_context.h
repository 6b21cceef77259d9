#pragma once

#include "core/analysis/facts.h"
#include "core/families/range.h"
#include "core/ops/attributes_with_defaults.h"

namespace onnxlint {

/// Where a range function finds its operands.
class RangeSource {
public:
  virtual ~RangeSource() = default;
  virtual const Range &rangeOf(const Value *value) = 0;
  virtual const Fact &factOf(const Value *value) const = 0;
  /// The number that a size comes to, or else its bounds.
  virtual Range rangeOf(Dim size) const = 0;
  virtual const Loss *record(const Loss &loss) = 0;
};

/// What a range function sees of a node that its shape function has accepted. It states the node's arithmetic as a
/// formula of plain numbers, from which this class derives bounds and samples, rounds them, and notes what is lost.
class RangeContext : public AttributesWithDefaults {
public:
  using Formula = function_ref<double(double, double, double)>;
  /// The shape is null for an operand whose elements meet the others' in an unknown way.
  struct Operand {
    const Range &range;
    const Fact *fact = nullptr;
  };

  RangeContext(RangeSource &source, const Node &node, const Schema &schema, size_t resultIndex)
      : AttributesWithDefaults(schema, node.attributes), node(node), resultIndex(resultIndex),
        result(source.factOf(node.result(resultIndex))), source_(source) {}

  const Node &node;
  const size_t resultIndex;
  const Fact &result;

  bool has(size_t index) const { return node.operand(index) && !fact(index).absent; }
  const Range &in(size_t index) const { return source_.rangeOf(node.operand(index)); }
  const Fact &fact(size_t index) const { return source_.factOf(node.operand(index)); }
  const Fact &factOf(const Value *value) const { return source_.factOf(value); }
  Operand operand(size_t index) const { return {in(index), &fact(index)}; }
  Range size(Dim dim) const { return source_.rangeOf(dim); }

  /// For a formula of up to three operands that broadcast. It must be monotone in each between -1, 0 and 1, or the
  /// caller must set the bounds.
  Range pointwise(ArrayRef<Operand> operands, Formula formula);
  /// A line that holds two numbers, of which the first is the element that is being computed.
  struct Line {
    double own, other, ownCount, otherCount;

    double length() const { return ownCount + otherCount; }
    template <class Map> double sumOf(Map map) const {
      return map(own) * ownCount + (otherCount > 0 ? map(other) * otherCount : 0);
    }
  };
  /// For a reduction or normalisation of lines of `length` elements. The bounds are left open.
  Range alongLines(const Range &data, Dim length, function_ref<double(Line)> formula);
  /// Fits bounds to the result's type, and makes a range of no width uniform.
  Range finish(Range range) const;

private:
  using Candidates = SmallVector<Sample, 8>;
  Candidates probesOf(ArrayRef<Operand> operands, size_t index) const;
  void followSamples(ArrayRef<Operand> operands, ArrayRef<Candidates> probes, Formula formula, Range &range);
  std::optional<Sample> agreedOn(ArrayRef<ArrayRef<Sample>> candidates, Formula formula);
  const Loss *blameNonFinite(ArrayRef<ArrayRef<Sample>> candidates, const Sample &sample);
  std::optional<Sample> stored(Sample sample);

  RangeSource &source_;
};

} // namespace onnxlint
