#include "core/ir/type.h"

#include "core/support/text.h"

#include <llvm/ADT/StringExtras.h>

namespace onnxlint {
namespace {

constexpr std::array<StringRef, kContainerCount> kContainerPrefixes{
    "",           "tensor(",     "sparse_tensor(", "seq(tensor(",    "optional(tensor(", "optional(seq(tensor(",
    "map(int64,", "map(string,", "seq(map(int64,", "seq(map(string,"};

Container wrapped(Type::Kind outer, ElemType key, Container inner) {
  using enum Container;
  if (outer == Type::Kind::Map && inner == Tensor && (key == ElemType::Int64 || key == ElemType::String))
    return key == ElemType::Int64 ? IntMap : StringMap;
  if (outer == Type::Kind::Optional && (inner == Tensor || inner == Sequence))
    return inner == Tensor ? Optional : OptionalSequence;
  if (outer == Type::Kind::Sequence && (inner == IntMap || inner == StringMap))
    return inner == IntMap ? IntMapSequence : StringMapSequence;
  return outer == Type::Kind::Sequence && inner == Tensor ? Sequence : Unknown;
}

} // namespace

DataType DataType::parse(StringRef text) {
  for (size_t container = 1; container < kContainerCount; ++container)
    if (text.consume_front(kContainerPrefixes[container])) {
      text.consume_front("tensor(");
      std::optional<ElemType> elem = parseElemType(text.rtrim(')'));
      return elem ? DataType{static_cast<Container>(container), *elem} : DataType{};
    }
  return {};
}

raw_ostream &operator<<(raw_ostream &out, DataType type) {
  if (!type.known())
    return out << "?";
  if (type.isTensor())
    return out << type.elem;
  StringRef prefix = kContainerPrefixes[static_cast<size_t>(type.container)];
  return out << prefix << type.elem << std::string(prefix.count('('), ')');
}

TypeSet TypeSet::parse(StringRef text) {
  TypeSet types;
  for (StringRef name : llvm::split(text, '|'))
    types.insert(DataType::parse(name));
  return types;
}

SmallVector<DataType> TypeSet::members() const {
  SmallVector<DataType> types;
  for (size_t container = 0; container < kContainerCount; ++container)
    for (Mask mask = masks_[container]; mask; mask &= mask - 1)
      types.push_back({static_cast<Container>(container), static_cast<ElemType>(llvm::countr_zero(mask))});
  return types;
}

raw_ostream &operator<<(raw_ostream &out, const TypeSet &types) {
  SmallVector<DataType> members = types.members();
  auto order = [](DataType type) { return std::tuple(type.container, !isFloat(type.elem), traits(type.elem).bits); };
  llvm::stable_sort(members, [&](DataType a, DataType b) { return order(a) < order(b); });
  constexpr size_t kShown = 16;
  return out << joined(ArrayRef(members).take_front(kShown)) << (members.size() > kShown ? ", ..." : "");
}

raw_ostream &operator<<(raw_ostream &out, const Axis &axis) {
  if (axis.size)
    return out << *axis.size;
  return out << (axis.name.empty() ? "?" : axis.name);
}

DataType Type::dataType() const {
  if (kind == Kind::Tensor || kind == Kind::Sparse)
    return isKnown(elem) ? DataType{kind == Kind::Tensor ? Container::Tensor : Container::Sparse, elem} : DataType{};
  DataType content = inner ? inner->dataType() : DataType{};
  Container container = wrapped(kind, elem, content.container);
  return container == Container::Unknown ? DataType{} : DataType{container, content.elem};
}

raw_ostream &operator<<(raw_ostream &out, const Type &type) {
  static constexpr Type kMissing;
  const Type &inner = type.inner ? *type.inner : kMissing;
  switch (type.kind) {
  case Type::Kind::None: return out << "?";
  case Type::Kind::Opaque: return out << "opaque";
  case Type::Kind::Sequence: return out << "seq(" << inner << ")";
  case Type::Kind::Optional: return out << "optional(" << inner << ")";
  case Type::Kind::Map: return out << "map(" << type.elem << ", " << inner << ")";
  case Type::Kind::Sparse: out << "sparse "; break;
  case Type::Kind::Tensor: break;
  }
  return out << type.elem << (type.shape ? listed(*type.shape) : "");
}

} // namespace onnxlint
