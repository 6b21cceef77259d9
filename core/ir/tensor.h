#pragma once

#include "core/ir/elem_type.h"
#include "core/support/arena.h"
#include "core/support/input_file.h"

namespace onnxlint {

/// The fields of TensorProto that hold numbers, by field number.
enum class DataField : uint8_t { Floats = 4, Int32s = 5, Int64s = 7, Raw = 9, Doubles = 10, UInt64s = 11 };
StringRef fieldName(DataField field);
/// The field other than raw_data in which this type may be stored.
DataField typedField(ElemType elem);

struct Payload {
  DataField field = DataField::Raw;
  Blob bytes;
};

struct KeyValue {
  StringRef key, value;
};

/// Where a tensor says that its bytes are, and what was found there.
struct ExternalData {
  enum class Problem : uint8_t { None, Malformed, Outside, Unreadable, LfsPointer, TooShort };

  ArrayRef<KeyValue> entries;
  Problem problem = Problem::None;
  StringRef explanation;
  Blob bytes;
  /// The bytes are still elsewhere, and get their entries when the model is saved.
  bool isPlanned = false;

  StringRef entry(StringRef key) const;
  /// Under such keys ONNX Runtime lists further parts of the file: the tensor as its kernels have packed it.
  static bool isPrepackedKey(StringRef key) { return key.starts_with("prepacked"); }
};

struct Tensor;

/// What a sparse tensor has besides its values.
struct SparseLayout {
  const Tensor *indices = nullptr;
  ArrayRef<int64_t> dims;
  StringRef rest;
  bool hasValues = false;
};

/// Immutable. Large payloads stay in their file.
struct Tensor {
  /// Only for a tensor in an attribute: an initializer is named by its value.
  StringRef name;
  ElemType elem = ElemType::Undefined;
  ArrayRef<int64_t> dims;
  /// A valid tensor has at most one.
  ArrayRef<Payload> payloads;
  ArrayRef<StringRef> strings;
  const ExternalData *external = nullptr;
  /// Set for a sparse tensor, whose values are the rest of this object.
  const SparseLayout *sparse = nullptr;
  StringRef rest;

  ArrayRef<int64_t> shape() const { return sparse ? sparse->dims : dims; }
  /// Nothing if a dimension is negative or the product overflows.
  std::optional<int64_t> elementCount() const;
  /// The size that the elements take as raw_data.
  std::optional<uint64_t> rawSize() const;
  /// The bytes that hold the elements, wherever they are.
  Payload data() const;
};

/// Calls `consume` with the tensor's bytes laid out as raw_data, a piece at a time.
Error streamRaw(const Tensor &tensor, function_ref<void(StringRef)> consume);
/// Calls `consume` with the elements of a real-valued tensor, a piece at a time.
Error streamNumbers(const Tensor &tensor, function_ref<void(ArrayRef<double>)> consume);
/// How many entries a typed field holds.
Expected<uint64_t> countEntries(const Payload &payload);

/// The elements of a dense, intact tensor of at most `limit` elements.
std::optional<SmallVector<int64_t>> readInts(const Tensor &tensor, size_t limit);
std::optional<SmallVector<double>> readNumbers(const Tensor &tensor, size_t limit);

/// One entry of the first axis. Nothing unless the elements are stored at a fixed width, and the row is short.
std::optional<SmallVector<double>> readRow(const Tensor &tensor, int64_t row);

/// Whether numbers of this type can be read and written here: bool, whole-byte integers, floats of 16 bits or more.
bool isPlainNumber(ElemType elem);
/// The value of type `elem` that is nearest to `value`.
double roundTo(ElemType elem, double value);

/// Of a float type that is a plain number.
double largestFinite(ElemType elem);
/// Keeps a finite number finite in float16. A mask's "very negative" must stay so, or 0 times it is NaN.
double clampToFloat16(double value);

const Tensor *makeRawTensor(Arena &arena, ElemType elem, ArrayRef<int64_t> dims, StringRef bytes);
const Tensor *makeIntTensor(Arena &arena, ElemType elem, ArrayRef<int64_t> dims, ArrayRef<int64_t> values);
const Tensor *makeNumberTensor(Arena &arena, ElemType elem, ArrayRef<int64_t> dims, ArrayRef<double> values);

} // namespace onnxlint
