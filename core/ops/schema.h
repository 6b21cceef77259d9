#pragma once

#include "core/ir/attribute.h"

namespace onnxlint {

/// What one version of an operator accepts.
struct Schema {
  enum class Arity : uint8_t { Single, Optional, Variadic, MixedVariadic };

  struct Parameter {
    std::string name;
    /// Indexes `constraints`. Parameters that share one must have the same type.
    unsigned constraint = 0;
    Arity arity = Arity::Single;
  };

  struct Constraint {
    std::string name;
    TypeSet allowed;
    /// Known if only one type is allowed.
    DataType only;
  };

  struct AttributeSpec {
    std::string name;
    AttrKind kind = AttrKind::Undefined;
    bool required = false;
    std::optional<double> defaultNumber;
    std::optional<std::string> defaultText;

    bool isDefault(const Attribute &attribute) const;
  };

  StringRef domain, name;
  int since = 0;
  std::vector<Parameter> inputs, outputs;
  size_t minInputs = 0, maxInputs = 0, minOutputs = 0, maxOutputs = 0;
  std::vector<Constraint> constraints;
  std::vector<AttributeSpec> attributes;
  bool deprecated = false;
  /// ONNX defines it by other operators, which a runtime may use in place of a kernel.
  bool hasBody = false;
  /// The runtime that defines it; empty if the specification does.
  StringRef provider;

  bool isStandard() const { return provider.empty(); }
  /// The parameter that an operand or result in this place fills; null past the end.
  const Parameter *input(size_t index) const { return parameterAt(inputs, index); }
  const Parameter *output(size_t index) const { return parameterAt(outputs, index); }
  const AttributeSpec *attribute(StringRef attributeName) const;
  std::optional<size_t> inputNamed(StringRef inputName) const;
  const TypeSet &allowed(const Parameter &parameter) const { return constraints[parameter.constraint].allowed; }

private:
  static const Parameter *parameterAt(const std::vector<Parameter> &parameters, size_t index) {
    if (index < parameters.size())
      return &parameters[index];
    return !parameters.empty() && parameters.back().arity >= Arity::Variadic ? &parameters.back() : nullptr;
  }
};

} // namespace onnxlint
