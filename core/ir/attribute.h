#pragma once

#include "core/ir/tensor.h"
#include "core/ir/type.h"

namespace onnxlint {

struct Graph;

/// ONNX's AttributeProto.AttributeType.
enum class AttrKind : uint8_t {
  Undefined,
  Float,
  Int,
  String,
  Tensor,
  Graph,
  Floats,
  Ints,
  Strings,
  Tensors,
  Graphs,
  SparseTensor,
  SparseTensors,
  Type,
  Types,
};
constexpr unsigned kAttrKindCount = 15;
raw_ostream &operator<<(raw_ostream &out, AttrKind kind);
constexpr bool isList(AttrKind kind) {
  return (kind >= AttrKind::Floats && kind <= AttrKind::Graphs) || kind == AttrKind::SparseTensors ||
         kind == AttrKind::Types;
}

/// A single value is stored as a list of one. Asking for the wrong kind gives an empty list.
struct Attribute {
  StringRef name;
  /// What the type field says.
  AttrKind declared = AttrKind::Undefined;
  /// The field that holds the value.
  AttrKind stored = AttrKind::Undefined;
  /// Another value field is filled too, and rides along in `rest`.
  bool hasSurplusValue = false;
  uint32_t count = 0;
  const void *items = nullptr;
  /// In a function: the caller's attribute that supplies the value.
  StringRef reference;
  StringRef rest;

  ArrayRef<int64_t> ints() const { return as<int64_t>(stored == AttrKind::Int || stored == AttrKind::Ints); }
  ArrayRef<float> floats() const { return as<float>(stored == AttrKind::Float || stored == AttrKind::Floats); }
  ArrayRef<StringRef> strings() const {
    return as<StringRef>(stored == AttrKind::String || stored == AttrKind::Strings);
  }
  ArrayRef<const Graph *> graphs() const {
    return as<const Graph *>(stored == AttrKind::Graph || stored == AttrKind::Graphs);
  }
  ArrayRef<const Type *> types() const {
    return as<const Type *>(stored == AttrKind::Type || stored == AttrKind::Types);
  }
  ArrayRef<const Tensor *> tensors() const {
    return as<const Tensor *>(stored == AttrKind::Tensor || stored == AttrKind::Tensors ||
                              stored == AttrKind::SparseTensor || stored == AttrKind::SparseTensors);
  }

  /// A proto3 writer leaves out a zero or an empty string, so those are the values of an empty attribute.
  int64_t asInt() const { return ints().empty() ? 0 : ints().front(); }
  float asFloat() const { return floats().empty() ? 0 : floats().front(); }
  StringRef asString() const { return strings().empty() ? "" : strings().front(); }
  const Tensor *asTensor() const { return tensors().empty() ? nullptr : tensors().front(); }
  const Graph *asGraph() const { return graphs().empty() ? nullptr : graphs().front(); }

  /// `items` must outlive the attribute.
  template <class Item> static Attribute of(StringRef name, AttrKind kind, ArrayRef<Item> items) {
    return {.name = name,
            .declared = kind,
            .stored = kind,
            .count = static_cast<uint32_t>(items.size()),
            .items = items.data()};
  }

private:
  template <class Item> ArrayRef<Item> as(bool matches) const {
    return matches ? ArrayRef(static_cast<const Item *>(items), count) : ArrayRef<Item>();
  }
};

/// The tensor that a Constant node with this attribute gives.
const Tensor *tensorIn(const Attribute &attribute, Arena &arena);

inline const Attribute *findAttribute(ArrayRef<Attribute> attributes, StringRef name) {
  for (const Attribute &attribute : attributes)
    if (attribute.name == name)
      return &attribute;
  return nullptr;
}

/// Whether any takes its value from the callers of a function.
inline bool hasReferences(ArrayRef<Attribute> attributes) {
  return llvm::any_of(attributes, [](const Attribute &attribute) { return !attribute.reference.empty(); });
}

/// Typed reading, for any class with a member `attribute(name)` that gives null for one that is absent.
template <class Owner> class AttributeReader {
public:
  int64_t intAttribute(StringRef name, int64_t otherwise) const { return find(name) ? find(name)->asInt() : otherwise; }
  StringRef stringAttribute(StringRef name, StringRef otherwise) const {
    return find(name) ? find(name)->asString() : otherwise;
  }
  ArrayRef<int64_t> intsAttribute(StringRef name) const {
    return find(name) ? find(name)->ints() : ArrayRef<int64_t>();
  }

private:
  friend Owner;
  AttributeReader() = default;
  const Attribute *find(StringRef name) const { return static_cast<const Owner *>(this)->attribute(name); }
};

} // namespace onnxlint
