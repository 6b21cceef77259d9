#pragma once

#include "core/analysis/symbolic/dim.h"
#include "core/ir/model.h"

namespace onnxlint {

/// The attributes that place a sliding window. An entry that a list lacks is unknown.
class Window : public AttributeReader<Window> {
public:
  Window(ArrayRef<Attribute> attributes, size_t axes) : attributes_(attributes), axes_(axes) {}

  const Attribute *attribute(StringRef name) const { return findAttribute(attributes_, name); }
  size_t axes() const { return axes_; }
  bool padsToSame() const { return stringAttribute("auto_pad", "").starts_with("SAME"); }
  bool padsAutomatically() const { return padsToSame() || stringAttribute("auto_pad", "") == "VALID"; }

  Dim entry(StringRef name, size_t index, int64_t otherwise) const {
    ArrayRef<int64_t> given = intsAttribute(name);
    return given.empty() ? otherwise : index < given.size() ? given[index] : Dim();
  }
  Dim stride(size_t axis) const { return entry("strides", axis, 1); }
  /// At both ends together, as far as `pads` gives it.
  Dim padding(size_t axis) const {
    return padsAutomatically() ? 0 : entry("pads", axis, 0) + entry("pads", axis + axes_, 0);
  }
  Dim reach(size_t axis, Dim kernel) const { return (kernel - 1) * entry("dilations", axis, 1) + 1; }
  /// How far the window can move.
  Dim room(size_t axis, Dim size, Dim kernel) const { return size + padding(axis) - reach(axis, kernel); }
  /// What SAME comes to, at both ends together. Negative if the last window ends before the input does.
  Dim samePadding(size_t axis, Dim size, Dim kernel) const {
    return (ceilDiv(size, stride(axis)) - 1) * stride(axis) + reach(axis, kernel) - size;
  }

  Dim outputSize(size_t axis, Dim size, Dim kernel, bool roundUp) const {
    if (padsToSame())
      return ceilDiv(size, stride(axis));
    if (!roundUp)
      return floorDiv(room(axis, size, kernel), stride(axis)) + 1;
    // A window that would start in the padding at the end is dropped.
    return min(ceilDiv(room(axis, size, kernel), stride(axis)) + 1,
               ceilDiv(size + entry("pads", axis, 0), stride(axis)));
  }

private:
  ArrayRef<Attribute> attributes_;
  size_t axes_;
};

/// Whether a convolution or pool has its channels on the last axis, and so its first spatial axis at 1.
inline bool hasChannelsLast(const Operator &op, ArrayRef<Attribute> attributes) {
  const Attribute *flag = findAttribute(attributes, "channels_last");
  return op.name.starts_with("Nhwc") || (flag && flag->asInt() != 0);
}

} // namespace onnxlint
