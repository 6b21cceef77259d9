#pragma once

#include "core/ops/schema.h"

namespace onnxlint {

/// A node's attributes as its operator reads them: what the node leaves out has the schema's default.
class AttributesWithDefaults : public AttributeReader<AttributesWithDefaults> {
public:
  AttributesWithDefaults(const Schema &schema, ArrayRef<Attribute> attributes)
      : schema(schema), attributes(attributes) {}

  const Schema &schema;
  const ArrayRef<Attribute> attributes;

  const Attribute *attribute(StringRef name) const { return findAttribute(attributes, name); }
  /// Falls back on the schema's default, then on `otherwise`.
  int64_t intAttribute(StringRef name, int64_t otherwise = 0) const {
    const Schema::AttributeSpec *spec = schema.attribute(name);
    return AttributeReader::intAttribute(name, spec && spec->defaultNumber ? static_cast<int64_t>(*spec->defaultNumber)
                                                                           : otherwise);
  }
  StringRef stringAttribute(StringRef name) const {
    const Schema::AttributeSpec *spec = schema.attribute(name);
    return AttributeReader::stringAttribute(name, spec && spec->defaultText ? StringRef(*spec->defaultText) : "");
  }
  double floatAttribute(StringRef name, double otherwise) const {
    return attribute(name) ? attribute(name)->asFloat() : otherwise;
  }
  /// How many entries a list attribute has.
  int64_t attributeLength(StringRef name) const { return attribute(name) ? attribute(name)->count : 0; }
};

} // namespace onnxlint
