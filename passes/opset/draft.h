#pragma once

#include "core/analysis/facts.h"
#include "core/ir/builder.h"

#include <functional>

namespace onnxlint::opset {

/// A node as it will be at another opset. Steps edit a draft and not the model, so that a conversion can be planned
/// in full, and refused, before anything changes.
class Draft : public AttributeReader<Draft> {
public:
  /// Thrown by a step when no exact form exists.
  struct Refusal {
    std::string reason;
  };
  struct Operand {
    const Value *value = nullptr;
    /// A constant that is yet to be added.
    const Tensor *tensor = nullptr;
    Fact fact;

    bool isPresent() const { return value || tensor; }
  };
  /// An edit around the node, made once it has its final form.
  using Finisher = std::function<void(Rewriter &, const Node &)>;

  Draft(const Node &node, int64_t opset, FactOf factOf, Arena &arena);

  const Node &node;
  /// Where the conversion ends, and so the opset of whatever a finisher adds.
  int64_t opset;
  FactOf factOf;
  Arena &arena;
  StringRef op;
  SmallVector<Operand, 3> operands;
  SmallVector<Attribute, 3> attributes;
  SmallVector<Finisher, 0> finishers;
  /// Whether the node as written would load at the new opset, but compute something else.
  bool changesMeaning = false;

  bool has(size_t index) const { return index < operands.size() && operands[index].isPresent(); }
  const Fact &fact(size_t index) const;
  /// Refuses if the rank is unknown.
  int64_t rank(size_t index) const;
  void setOperand(size_t index, const Tensor *tensor);
  void setInts(size_t index, ArrayRef<int64_t> values);
  /// Refuse unless the operand is constant.
  SmallVector<int64_t> takeInts(size_t index);
  SmallVector<double> takeNumbers(size_t index);

  /// Refuses if the value comes from a function's caller.
  const Attribute *attribute(StringRef name) const;
  /// Removes the attribute.
  std::optional<Attribute> take(StringRef name);
  template <class Item> void set(StringRef name, AttrKind kind, ArrayRef<Item> items) {
    take(name);
    attributes.push_back(Attribute::of<Item>(name, kind, arena.copy(items)));
  }
  void setInt(StringRef name, int64_t value) { set(name, AttrKind::Int, ArrayRef(value)); }
  void setFloat(StringRef name, float value) { set(name, AttrKind::Float, ArrayRef(value)); }
  void setString(StringRef name, StringRef value) { set(name, AttrKind::String, ArrayRef(value)); }

  [[noreturn]] static void refuse(std::string reason) { throw Refusal{std::move(reason)}; }
  static void require(bool condition, const char *reason) {
    if (!condition)
      refuse(reason);
  }

  /// The edit that turns the node into this draft; empty if they are the same. It points into the arena.
  std::function<void(Rewriter &)> intoEdit() &&;
};

} // namespace onnxlint::opset
