#pragma once

#include "core/ir/element_bits.h"
#include "core/ir/tensor.h"

namespace onnxlint {

/// Thrown where a node cannot be computed here, or where runtimes differ on its result.
struct Declined {};
inline void declineUnless(bool holds) {
  if (!holds)
    throw Declined();
}

using Sizes = SmallVector<int64_t, 6>;

/// A dense tensor in memory, laid out as raw_data. Every access is checked, and declines where it would be wrong.
class Array {
public:
  /// Of zeros.
  Array(ElemType elem, ArrayRef<int64_t> shape);
  explicit Array(const Tensor &tensor);
  /// Whether each element has bytes of its own.
  static bool canHold(ElemType elem) { return traits(elem).bits > 0 && traits(elem).bits % 8 == 0; }

  ElemType elem() const { return elem_; }
  bool holdsFloats() const { return holdsFloats_; }
  ArrayRef<int64_t> shape() const { return shape_; }
  size_t rank() const { return shape_.size(); }
  int64_t count() const { return count_; }
  /// How many elements lie between neighbours along an axis.
  int64_t stride(size_t axis) const;
  StringRef bytes() const { return {bytes_.data(), bytes_.size()}; }

  /// Declines a uint64 past the range of int64.
  int64_t integer(int64_t index) const;
  /// Declines an integer that a double would round.
  double number(int64_t index) const { return elem_ == ElemType::Float ? floatAt(index) : otherNumber(index); }
  Sizes integers() const;
  /// Wraps round.
  void setInteger(int64_t index, int64_t value);
  /// Rounds as Cast does. Declines what an integer type cannot hold, and any rounding to float16, which a runtime that
  /// computes float16 in float would not do between two nodes.
  void setNumber(int64_t index, double value) {
    auto narrow = static_cast<float>(value);
    if (elem_ == ElemType::Float)
      std::memcpy(bytes_.data() + placeOf(index), &narrow, sizeof narrow);
    else
      setOtherNumber(index, value);
  }
  void copy(int64_t index, const Array &source, int64_t sourceIndex, int64_t length = 1);

private:
  size_t placeOf(int64_t index, int64_t length = 1) const {
    declineUnless(index >= 0 && length <= count_ - index);
    return static_cast<size_t>(index) * width_;
  }
  // Most weights are floats, so those take no call.
  double floatAt(int64_t index) const {
    return decodeNumber(ElemType::Float, loadBits(bytes_.data() + placeOf(index), sizeof(float)));
  }
  double otherNumber(int64_t index) const;
  void setOtherNumber(int64_t index, double value);
  uint64_t bits(int64_t index) const;
  void setBits(int64_t index, uint64_t value);

  ElemType elem_;
  unsigned width_;
  bool holdsFloats_, holdsNumbers_;
  Sizes shape_;
  int64_t count_ = 0;
  SmallVector<char, 64> bytes_;
};

/// Most operators read their operand along each axis independently. For one axis of the result, this holds what each
/// coordinate adds to the index of the element that is read. Transposing a 2 x 3 matrix reads {0, 1, 2} and {0, 3}.
using Offsets = SmallVector<int64_t, 8>;
/// An offset that makes every sum negative, for a position that reads nothing.
constexpr int64_t kNowhere = -(int64_t{1} << 56);

/// `first`, `first + step` and so on.
Offsets evenOffsets(int64_t count, int64_t step, int64_t first = 0);
/// Those that read all of an array in order, repeating what broadcasts to `shape`.
SmallVector<Offsets, 4> broadcastOffsets(const Array &source, ArrayRef<int64_t> shape);
inline SmallVector<Offsets, 4> plainOffsets(const Array &source) { return broadcastOffsets(source, source.shape()); }

/// Visits the sum of the offsets at each position, in row-major order.
template <class Visit> void forEachOffset(ArrayRef<Offsets> axes, Visit &&visit, int64_t base = 0) {
  if (axes.empty())
    return visit(base);
  for (int64_t offset : axes.front())
    axes.size() == 1 ? visit(base + offset) : forEachOffset(axes.drop_front(), visit, base + offset);
}

/// Fills `result` with the elements of `source` at these offsets, and leaves it as it is where they lead nowhere.
void takeElements(Array &result, const Array &source, ArrayRef<Offsets> axes);

} // namespace onnxlint
