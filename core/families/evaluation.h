#pragma once

#include "core/analysis/facts.h"
#include "core/families/array.h"
#include "core/ops/attributes_with_defaults.h"

#include <cmath>

namespace onnxlint {

/// A sum, and what decides whether another order of its terms could round it otherwise.
struct Total {
  double sum = 0, magnitude = 0;
  bool isWhole = true;

  void add(double term) {
    sum += term;
    magnitude += std::abs(term);
    isWhole &= std::floor(term) == term;
  }
};

/// What an operator's evaluation sees of a node whose operands are constant. Its shape function has accepted the node,
/// and the results are there already, as zeros in the types and shapes that it found.
class Evaluation : public AttributesWithDefaults {
public:
  /// The node's results, or nothing if its operator has no evaluation or declines. An omitted operand is null. With
  /// `mustBeExact` it also declines where runtimes may differ in the last digit.
  static std::optional<SmallVector<Array, 1>> run(const Node &node, const AttributesWithDefaults &attributes,
                                                  ArrayRef<const Tensor *> operands, ArrayRef<Fact> results,
                                                  bool mustBeExact);

  size_t operandCount() const { return operands_.size(); }
  bool has(size_t index) const { return index < operands_.size() && operands_[index]; }
  const Array &in(size_t index) const {
    declineUnless(has(index));
    return *operands_[index];
  }
  /// An integer list that is an operand in newer opsets and an attribute in older ones. Empty if it is neither.
  Sizes list(size_t index, StringRef name = "") const {
    return has(index) ? in(index).integers() : Sizes(intsAttribute(name));
  }
  MutableArrayRef<Array> results() { return results_; }
  Array &out() { return results_.front(); }

  /// Says that the result's last digit depends on a library, or on the order of a sum.
  void approximates() const { declineUnless(!mustBeExact_); }
  /// Says the same of a sum, unless it is exact in the type of the result.
  double valueOf(const Total &total);

private:
  Evaluation(const AttributesWithDefaults &attributes, bool mustBeExact)
      : AttributesWithDefaults(attributes), mustBeExact_(mustBeExact) {}

  SmallVector<std::optional<Array>, 3> operands_;
  SmallVector<Array, 1> results_;
  bool mustBeExact_;
};

/// An axis or an index, of which a negative one counts from the end.
inline int64_t fromStart(int64_t position, int64_t count) {
  declineUnless(position >= -count && position < count);
  return position < 0 ? position + count : position;
}
inline size_t axisOf(const Array &array, int64_t axis) { return fromStart(axis, std::ssize(array.shape())); }

/// The size of a value in raw_data, if it is a tensor of a static shape.
std::optional<uint64_t> byteSizeOf(const Fact &fact);
/// The shape must be static.
Sizes staticShapeOf(const Fact &fact);

} // namespace onnxlint
