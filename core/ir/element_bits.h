#pragma once

// Single elements, between their bits in raw_data and C++ numbers. The type must be a plain number.

#include "core/ir/elem_type.h"

#include <bit>
#include <cmath>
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

// The compiler's own float16 calls a library, which takes ten times as long for a weight.
inline float decodeFloat16(uint32_t bits) {
  constexpr uint32_t kSign = 0x8000, kExponent = 0x7C00, kWideExponent = 0x7F80'0000;
  uint32_t wide = (bits & kSign) << 16 | (bits & ~kSign) << 13;
  // The factor makes up for the other bias, of subnormal numbers too.
  return (bits & kExponent) == kExponent ? std::bit_cast<float>(wide | kWideExponent)
                                         : std::bit_cast<float>(wide) * 0x1p112F;
}

inline uint64_t encodeFloat16(double value) {
  constexpr unsigned kDropped = 42;
  constexpr uint64_t kInfinity = 0x7C00, kNan = 0x7E00, kBiasDifference = uint64_t{1023 - 15} << 10;
  uint64_t sign = std::signbit(value) ? 0x8000 : 0, bits = std::bit_cast<uint64_t>(std::abs(value));
  if (std::isnan(value) || std::abs(value) >= 0x1p16)
    return sign | (std::isnan(value) ? kNan : kInfinity);
  if (std::abs(value) < 0x1p-14)
    return sign | std::llrint(std::abs(value) * 0x1p24);
  // Adding just under a half, and the last digit that is kept, rounds a tie to even.
  bits += (uint64_t{1} << (kDropped - 1)) - 1 + (bits >> kDropped & 1);
  return sign | ((bits >> kDropped) - kBiasDifference);
}

inline double decodeNumber(ElemType elem, uint64_t bits) {
  switch (elem) {
  case ElemType::Double: return std::bit_cast<double>(bits);
  case ElemType::Float: return std::bit_cast<float>(static_cast<uint32_t>(bits));
  case ElemType::BFloat16: return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
  case ElemType::Float16: return decodeFloat16(static_cast<uint16_t>(bits));
  case ElemType::UInt64: return static_cast<double>(bits);
  default: return static_cast<double>(decodeInt(elem, bits));
  }
}

/// A float is rounded to the nearest. An integer is rounded towards zero, and saturates.
uint64_t encodeNumber(ElemType elem, double value);

} // namespace onnxlint
