#pragma once

#include "core/ir/elem_type.h"

#include <array>
#include <limits>

namespace onnxlint {

/// What holds the elements. These are all the forms that any operator accepts.
enum class Container : uint8_t {
  Unknown,
  Tensor,
  Sparse,
  Sequence,
  Optional,
  OptionalSequence,
  IntMap,
  StringMap,
  IntMapSequence,
  StringMapSequence,
};
constexpr size_t kContainerCount = 10;

/// A type without its shape: what an operator's type constraints are about.
struct DataType {
  Container container = Container::Unknown;
  ElemType elem = ElemType::Undefined;

  static DataType tensor(ElemType elem) { return isKnown(elem) ? DataType{Container::Tensor, elem} : DataType{}; }
  /// Reads a schema's spelling, such as `seq(tensor(float))`.
  static DataType parse(StringRef text);

  bool known() const { return container != Container::Unknown; }
  bool isTensor() const { return container == Container::Tensor; }
  bool operator==(const DataType &) const = default;
};
raw_ostream &operator<<(raw_ostream &out, DataType type);

class TypeSet {
public:
  /// Reads types joined by `|`.
  static TypeSet parse(StringRef text);

  void insert(DataType type) { masks_[static_cast<size_t>(type.container)] |= bit(type); }
  TypeSet &operator|=(const TypeSet &other) {
    for (auto [own, theirs] : llvm::zip_equal(masks_, other.masks_))
      own |= theirs;
    return *this;
  }
  bool contains(DataType type) const { return (masks_[static_cast<size_t>(type.container)] & bit(type)) != 0; }
  bool contains(ElemType elem) const { return contains(DataType::tensor(elem)); }
  SmallVector<DataType> members() const;

private:
  using Mask = uint64_t;
  static_assert(kElemTypeCount <= std::numeric_limits<Mask>::digits, "each element type needs a bit");
  static Mask bit(DataType type) { return type.known() ? Mask{1} << static_cast<int>(type.elem) : 0; }
  std::array<Mask, kContainerCount> masks_{};
};
raw_ostream &operator<<(raw_ostream &out, const TypeSet &types);

/// One declared dimension: a size, a name, or neither.
struct Axis {
  std::optional<int64_t> size;
  StringRef name;
  StringRef rest;

  bool isStatic() const { return size && *size >= 0; }
};
raw_ostream &operator<<(raw_ostream &out, const Axis &axis);

/// A type as the file declares it, which need not be true.
struct Type {
  enum class Kind : uint8_t { None, Tensor, Sparse, Sequence, Map, Optional, Opaque };

  Kind kind = Kind::None;
  /// The element type of a tensor, the key type of a map.
  ElemType elem = ElemType::Undefined;
  std::optional<ArrayRef<Axis>> shape;
  const Type *inner = nullptr;
  StringRef rest;
  /// The bytes it was read from, written back as they are. Null for a type made by a fix.
  StringRef encoded;

  DataType dataType() const;
  /// The tensor type inside any sequences and optionals.
  const Type &innermost() const { return inner && kind != Kind::Map ? inner->innermost() : *this; }
};
raw_ostream &operator<<(raw_ostream &out, const Type &type);

} // namespace onnxlint
