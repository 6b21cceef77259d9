#pragma once

// Single elements, between their bits in raw_data and C++ numbers. The type must be a plain number.

#include "core/ir/elem_type.h"

#include <bit>
#include <cstring>

namespace onnxlint {

static_assert(std::endian::native == std::endian::little, "raw_data is read in place");

inline uint64_t loadBits(const char *at, unsigned bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, at, bytes);
  return bits;
}

inline int64_t decodeInt(ElemType elem, uint64_t bits) {
  switch (elem) {
  case ElemType::Int8: return static_cast<int8_t>(bits);
  case ElemType::Int16: return static_cast<int16_t>(bits);
  case ElemType::Int32: return static_cast<int32_t>(bits);
  default: return static_cast<int64_t>(bits);
  }
}

inline double decodeNumber(ElemType elem, uint64_t bits) {
  switch (elem) {
  case ElemType::Double: return std::bit_cast<double>(bits);
  case ElemType::Float: return std::bit_cast<float>(static_cast<uint32_t>(bits));
  case ElemType::BFloat16: return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
  case ElemType::Float16: return static_cast<float>(std::bit_cast<_Float16>(static_cast<uint16_t>(bits)));
  case ElemType::UInt64: return static_cast<double>(bits);
  default: return static_cast<double>(decodeInt(elem, bits));
  }
}

/// A float is rounded to the nearest. An integer is rounded towards zero, and saturates.
uint64_t encodeNumber(ElemType elem, double value);

} // namespace onnxlint
