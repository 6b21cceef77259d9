#include "core/families/array.h"

#include <cmath>
#include <numeric>

namespace onnxlint {
namespace {

/// A copy whose length is known when it is compiled is one instruction, and otherwise a call.
void copyBytes(void *to, const void *from, size_t length) {
  if (length == sizeof(uint32_t))
    std::memcpy(to, from, sizeof(uint32_t));
  else if (length == sizeof(uint16_t))
    std::memcpy(to, from, sizeof(uint16_t));
  else
    std::memcpy(to, from, length);
}

} // namespace

Array::Array(ElemType elem, ArrayRef<int64_t> shape)
    : elem_(elem), width_(traits(elem).bits / 8), holdsFloats_(isFloat(elem)), holdsNumbers_(isPlainNumber(elem)),
      shape_(shape) {
  std::optional<uint64_t> size = Tensor{.elem = elem, .dims = shape}.rawSize();
  declineUnless(canHold(elem) && size);
  bytes_.resize(*size);
  count_ = static_cast<int64_t>(*size / width_);
}

Array::Array(const Tensor &tensor) : Array(tensor.elem, tensor.dims) {
  declineUnless(!tensor.sparse && tensor.payloads.size() <= 1);
  size_t filled = 0;
  Error error = streamRaw(tensor, [&](StringRef piece) {
    if (filled + piece.size() <= bytes_.size())
      llvm::copy(piece, bytes_.begin() + filled);
    filled += piece.size();
  });
  declineUnless(!llvm::errorToBool(std::move(error)) && filled == bytes_.size());
}

int64_t Array::stride(size_t axis) const {
  declineUnless(axis < rank());
  return std::accumulate(shape_.begin() + axis + 1, shape_.end(), int64_t{1}, std::multiplies());
}

uint64_t Array::bits(int64_t index) const {
  declineUnless(holdsNumbers_);
  uint64_t value = 0;
  copyBytes(&value, bytes_.data() + placeOf(index), width_);
  return value;
}

void Array::setBits(int64_t index, uint64_t value) {
  declineUnless(holdsNumbers_);
  copyBytes(bytes_.data() + placeOf(index), &value, width_);
}

int64_t Array::integer(int64_t index) const {
  int64_t value = decodeInt(elem_, bits(index));
  declineUnless(!holdsFloats_ && (elem_ != ElemType::UInt64 || value >= 0) && (elem_ != ElemType::Bool || value <= 1));
  return value;
}

double Array::otherNumber(int64_t index) const {
  if (holdsFloats_)
    return decodeNumber(elem_, bits(index));
  auto value = static_cast<double>(integer(index));
  declineUnless(std::abs(value) < 0x1p53);
  return value;
}

Sizes Array::integers() const {
  Sizes values;
  for (int64_t index = 0; index < count_; ++index)
    values.push_back(integer(index));
  return values;
}

void Array::setInteger(int64_t index, int64_t value) {
  if (!holdsFloats_)
    return setBits(index, elem_ == ElemType::Bool ? value != 0 : value);
  // Going through a double would round a large number twice.
  setNumber(index, elem_ == ElemType::Double ? static_cast<double>(value) : static_cast<float>(value));
}

void Array::setOtherNumber(int64_t index, double value) {
  if (!holdsFloats_ && elem_ != ElemType::Bool) {
    declineUnless(std::abs(value) < 0x1p63);
    setInteger(index, static_cast<int64_t>(value));
    return declineUnless(integer(index) == static_cast<int64_t>(value));
  }
  uint64_t encoded = encodeNumber(elem_, value);
  declineUnless(elem_ != ElemType::Float16 || decodeFloat16(encoded) == value || std::isnan(value));
  setBits(index, encoded);
}

void Array::copy(int64_t index, const Array &source, int64_t sourceIndex, int64_t length) {
  declineUnless(source.elem_ == elem_);
  copyBytes(bytes_.data() + placeOf(index, length), source.bytes_.data() + source.placeOf(sourceIndex, length),
            length * width_);
}

Offsets evenOffsets(int64_t count, int64_t step, int64_t first) {
  Offsets offsets;
  for (int64_t position = 0; position < count; ++position)
    offsets.push_back(first + position * step);
  return offsets;
}

SmallVector<Offsets, 4> broadcastOffsets(const Array &source, ArrayRef<int64_t> shape) {
  declineUnless(source.rank() <= shape.size());
  size_t added = shape.size() - source.rank();
  SmallVector<Offsets, 4> axes;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    int64_t own = axis < added ? 1 : source.shape()[axis - added];
    declineUnless(own == 1 || own == size);
    axes.push_back(evenOffsets(size, own == 1 ? 0 : source.stride(axis - added)));
  }
  return axes;
}

void takeElements(Array &result, const Array &source, ArrayRef<Offsets> axes) {
  // The last axes are often read in order, and then go as one run.
  int64_t run = 1;
  for (; !axes.empty() && axes.back() == evenOffsets(std::ssize(axes.back()), run); axes = axes.drop_back())
    run *= std::ssize(axes.back());
  int64_t filled = 0;
  forEachOffset(axes, [&](int64_t offset) {
    if (offset >= 0)
      result.copy(filled, source, offset, run);
    filled += run;
  });
  declineUnless(filled == result.count());
}

} // namespace onnxlint
