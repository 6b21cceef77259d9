#include "core/ir/tensor.h"

#include "core/ir/element_bits.h"
#include "core/support/limits.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/Support/LEB128.h>

#include <cmath>

namespace onnxlint {
namespace {

bool holdsVarints(DataField field) {
  return field == DataField::Int32s || field == DataField::Int64s || field == DataField::UInt64s;
}

template <class Number, class Decode>
std::optional<SmallVector<Number>> readElements(const Tensor &tensor, size_t limit, Decode decode) {
  std::optional<int64_t> count = tensor.elementCount();
  if (!count || static_cast<uint64_t>(*count) > limit || tensor.sparse || !isPlainNumber(tensor.elem))
    return std::nullopt;
  constexpr uint64_t kLongestEntry = 10;
  if (tensor.data().bytes.size > static_cast<uint64_t>(*count) * kLongestEntry)
    return std::nullopt;
  SmallVector<Number> values;
  unsigned width = traits(tensor.elem).bits / 8;
  Error error = streamRaw(tensor, [&](StringRef piece) {
    for (size_t at = 0; at + width <= piece.size(); at += width)
      values.push_back(decode(tensor.elem, loadBits(piece.data() + at, width)));
  });
  if (llvm::errorToBool(std::move(error)) || std::ssize(values) != *count)
    return std::nullopt;
  return values;
}

template <class Number, class Encode>
const Tensor *encodeElements(Arena &arena, ElemType elem, ArrayRef<int64_t> dims, ArrayRef<Number> values,
                             Encode encode) {
  std::string bytes;
  for (Number value : values) {
    uint64_t bits = encode(value);
    bytes.append(reinterpret_cast<const char *>(&bits), traits(elem).bits / 8);
  }
  return makeRawTensor(arena, elem, dims, bytes);
}

} // namespace

uint64_t encodeNumber(ElemType elem, double value) {
  switch (elem) {
  case ElemType::Double: return std::bit_cast<uint64_t>(value);
  case ElemType::Float: return std::bit_cast<uint32_t>(static_cast<float>(value));
  case ElemType::Float16: return encodeFloat16(value);
  case ElemType::Bool: return value != 0 ? 1 : 0;
  default: break;
  }
  llvm::APFloat exact(value);
  bool ignored = false;
  if (elem == ElemType::BFloat16) {
    exact.convert(llvm::APFloat::BFloat(), llvm::APFloat::rmNearestTiesToEven, &ignored);
    return exact.bitcastToAPInt().getZExtValue();
  }
  uint64_t word = 0;
  const ElemTraits &type = traits(elem);
  exact.convertToInteger(word, type.bits, type.kind == ElemClass::Signed, llvm::APFloat::rmTowardZero, &ignored);
  return word & llvm::maskTrailingOnes<uint64_t>(type.bits);
}

StringRef fieldName(DataField field) {
  switch (field) {
  case DataField::Floats: return "float_data";
  case DataField::Int32s: return "int32_data";
  case DataField::Int64s: return "int64_data";
  case DataField::Doubles: return "double_data";
  case DataField::UInt64s: return "uint64_data";
  default: return "raw_data";
  }
}

DataField typedField(ElemType elem) {
  switch (elem) {
  case ElemType::Float:
  case ElemType::Complex64: return DataField::Floats;
  case ElemType::Double:
  case ElemType::Complex128: return DataField::Doubles;
  case ElemType::Int64: return DataField::Int64s;
  case ElemType::UInt32:
  case ElemType::UInt64: return DataField::UInt64s;
  default: return DataField::Int32s;
  }
}

StringRef ExternalData::entry(StringRef key) const {
  for (const KeyValue &candidate : llvm::reverse(entries))
    if (candidate.key == key)
      return candidate.value;
  return {};
}

std::optional<int64_t> Tensor::elementCount() const {
  int64_t count = 1;
  for (int64_t dim : dims)
    if (dim < 0 || llvm::MulOverflow(count, dim, count))
      return std::nullopt;
  return count;
}

std::optional<uint64_t> Tensor::rawSize() const {
  std::optional<int64_t> count = elementCount();
  int64_t bits = 0;
  if (!count || llvm::MulOverflow<int64_t>(*count, traits(elem).bits, bits))
    return std::nullopt;
  return llvm::divideCeil(static_cast<uint64_t>(bits), 8);
}

Payload Tensor::data() const {
  if (external)
    return {DataField::Raw, external->bytes};
  return payloads.empty() ? Payload{} : payloads.front();
}

Error streamRaw(const Tensor &tensor, function_ref<void(StringRef)> consume) {
  Payload payload = tensor.data();
  if (!holdsVarints(payload.field))
    return payload.bytes.stream(consume);
  // A varint may straddle two pieces, so it is decoded byte by byte.
  size_t width = std::clamp<size_t>(traits(tensor.elem).bits / 8, 1, sizeof(uint64_t));
  uint64_t entry = 0;
  unsigned shift = 0;
  return payload.bytes.stream([&](StringRef piece) {
    SmallVector<char, 128> raw;
    for (uint8_t byte : piece.bytes()) {
      entry |= shift < 64 ? uint64_t{byte & 0x7FU} << shift : 0;
      shift += 7;
      if (byte >= 0x80)
        continue;
      const char *bytes = reinterpret_cast<const char *>(&entry);
      raw.append(bytes, bytes + width);
      entry = shift = 0;
    }
    consume({raw.data(), raw.size()});
  });
}

Error streamNumbers(const Tensor &tensor, function_ref<void(ArrayRef<double>)> consume) {
  if (!isPlainNumber(tensor.elem))
    return failure("the elements are not plain numbers");
  unsigned width = traits(tensor.elem).bits / 8;
  SmallVector<double> values;
  return streamRaw(tensor, [&](StringRef piece) {
    values.clear();
    for (size_t at = 0; at + width <= piece.size(); at += width)
      values.push_back(decodeNumber(tensor.elem, loadBits(piece.data() + at, width)));
    consume(values);
  });
}

Expected<uint64_t> countEntries(const Payload &payload) {
  if (!holdsVarints(payload.field))
    return payload.bytes.size / (payload.field == DataField::Doubles ? sizeof(double) : sizeof(float));
  uint64_t count = 0;
  if (Error error = payload.bytes.stream(
          [&](StringRef piece) { count += llvm::count_if(piece.bytes(), [](uint8_t byte) { return byte < 0x80; }); }))
    return error;
  return count;
}

std::optional<SmallVector<int64_t>> readInts(const Tensor &tensor, size_t limit) {
  return isFloat(tensor.elem) ? std::nullopt : readElements<int64_t>(tensor, limit, decodeInt);
}

std::optional<SmallVector<double>> readNumbers(const Tensor &tensor, size_t limit) {
  return readElements<double>(tensor, limit, decodeNumber);
}

std::optional<SmallVector<double>> readRow(const Tensor &tensor, int64_t row) {
  assert(!tensor.dims.empty() && row >= 0 && row < tensor.dims.front());
  Payload payload = tensor.data();
  if (tensor.sparse || holdsVarints(payload.field) || payload.bytes.size != tensor.rawSize())
    return std::nullopt;
  uint64_t length = payload.bytes.size / tensor.dims.front();
  payload.bytes = payload.bytes.slice(row * length, length);
  return readNumbers({.elem = tensor.elem, .dims = tensor.dims.drop_front(), .payloads = payload},
                     limits::kInspectedElements);
}

bool isPlainNumber(ElemType elem) {
  return elem == ElemType::Bool || (isInteger(elem) && traits(elem).bits >= 8) ||
         (isFloat(elem) && traits(elem).bits >= 16);
}

double roundTo(ElemType elem, double value) { return decodeNumber(elem, encodeNumber(elem, value)); }

double largestFinite(ElemType elem) { return decodeNumber(elem, encodeNumber(elem, HUGE_VAL) - 1); }

double clampToFloat16(double value) {
  double largest = largestFinite(ElemType::Float16);
  return std::isfinite(value) ? std::clamp(value, -largest, largest) : value;
}

const Tensor *makeRawTensor(Arena &arena, ElemType elem, ArrayRef<int64_t> dims, StringRef bytes) {
  const Payload *payload = arena.make(Payload{DataField::Raw, Blob::of(arena.save(bytes))});
  return arena.make(Tensor{.elem = elem, .dims = arena.copy(dims), .payloads = ArrayRef(*payload)});
}

const Tensor *makeIntTensor(Arena &arena, ElemType elem, ArrayRef<int64_t> dims, ArrayRef<int64_t> values) {
  return encodeElements(arena, elem, dims, values, [&](int64_t value) {
    return isInteger(elem) ? static_cast<uint64_t>(value) : encodeNumber(elem, static_cast<double>(value));
  });
}

const Tensor *makeNumberTensor(Arena &arena, ElemType elem, ArrayRef<int64_t> dims, ArrayRef<double> values) {
  return encodeElements(arena, elem, dims, values, [&](double value) { return encodeNumber(elem, value); });
}

} // namespace onnxlint
