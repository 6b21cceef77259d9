#include "core/ops/onnx_bridge.h"

#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

namespace onnxlint::bridge {
namespace {

void toProto(const Type &type, onnx::TypeProto &proto) {
  if (type.kind == Type::Kind::Tensor) {
    onnx::TypeProto::Tensor &tensor = *proto.mutable_tensor_type();
    tensor.set_elem_type(static_cast<int>(type.elem));
    if (!type.shape)
      return;
    tensor.mutable_shape();
    for (const Axis &axis : *type.shape) {
      onnx::TensorShapeProto::Dimension &dim = *tensor.mutable_shape()->add_dim();
      axis.size ? dim.set_dim_value(*axis.size) : dim.set_dim_param(axis.name.str());
    }
  } else if (type.kind == Type::Kind::Map && type.inner) {
    proto.mutable_map_type()->set_key_type(static_cast<int>(type.elem));
    toProto(*type.inner, *proto.mutable_map_type()->mutable_value_type());
  } else if (type.inner) {
    toProto(*type.inner, type.kind == Type::Kind::Sequence ? *proto.mutable_sequence_type()->mutable_elem_type()
                                                           : *proto.mutable_optional_type()->mutable_elem_type());
  }
}

/// Every operator that gives anything but tensors has a shape function of ours.
const Type *fromProto(const onnx::TypeProto &proto, Arena &arena) {
  if (!proto.has_tensor_type())
    return nullptr;
  Type type{.kind = Type::Kind::Tensor, .elem = static_cast<ElemType>(proto.tensor_type().elem_type())};
  SmallVector<Axis, 4> axes;
  for (const auto &dim : proto.tensor_type().shape().dim())
    axes.push_back(dim.has_dim_value() ? Axis{.size = dim.dim_value()} : Axis{.name = arena.save(dim.dim_param())});
  if (proto.tensor_type().has_shape())
    type.shape = arena.copy(axes);
  return arena.make(type);
}

void toProto(const Tensor &tensor, onnx::TensorProto &proto) {
  constexpr uint64_t kLargestCopied = 1 << 16;
  proto.set_data_type(static_cast<int>(tensor.elem));
  proto.mutable_dims()->Add(tensor.dims.begin(), tensor.dims.end());
  for (StringRef text : tensor.strings)
    proto.add_string_data(text.str());
  if (tensor.elem != ElemType::String && tensor.data().bytes.size <= kLargestCopied)
    llvm::consumeError(streamRaw(tensor, [&](StringRef piece) { proto.mutable_raw_data()->append(piece); }));
}

void toProto(const Attribute &attribute, onnx::AttributeProto &proto) {
  proto.set_name(attribute.name.str());
  proto.set_type(static_cast<onnx::AttributeProto::AttributeType>(attribute.stored));
  switch (attribute.stored) {
  case AttrKind::Int: return proto.set_i(attribute.asInt());
  case AttrKind::Float: return proto.set_f(attribute.asFloat());
  case AttrKind::String: return proto.set_s(attribute.asString().str());
  case AttrKind::Tensor: return toProto(*attribute.asTensor(), *proto.mutable_t());
  default: break;
  }
  proto.mutable_ints()->Add(attribute.ints().begin(), attribute.ints().end());
  proto.mutable_floats()->Add(attribute.floats().begin(), attribute.floats().end());
  for (StringRef text : attribute.strings())
    proto.add_strings(text.str());
}

/// Operands and results are named by their position.
onnx::NodeProto toProto(const Node &node, ArrayRef<Attribute> attributes, ArrayRef<Operand> operands) {
  onnx::NodeProto proto;
  proto.set_op_type(node.op->name.str());
  for (auto [index, operand] : llvm::enumerate(operands))
    proto.add_input(operand.type ? "in" + std::to_string(index) : "");
  for (auto [index, result] : llvm::enumerate(node.results))
    proto.add_output(result ? "out" + std::to_string(index) : "");
  for (const Attribute &attribute : attributes)
    toProto(attribute, *proto.add_attribute());
  return proto;
}

std::vector<onnx::TypeProto> typesOf(ArrayRef<Operand> operands) {
  std::vector<onnx::TypeProto> types(operands.size());
  for (auto [operand, type] : llvm::zip_equal(operands, types))
    if (operand.type)
      toProto(*operand.type, type);
  return types;
}

/// Null if the linked library is older than our tables.
const onnx::OpSchema *linkedSchema(const Schema &schema) {
  const onnx::OpSchema *linked = onnx::OpSchemaRegistry::Schema(schema.name.str(), schema.since, schema.domain.str());
  return linked && linked->since_version() == schema.since ? linked : nullptr;
}

/// May be later than the operator's version: Relu is unchanged since opset 14, but is defined for opset 18 only.
int firstOpsetWithBody(const onnx::OpSchema &linked) {
  std::vector<int> versions = linked.function_opset_versions();
  llvm::append_range(versions, linked.context_dependent_function_opset_versions());
  return versions.empty() ? linked.since_version() : *llvm::min_element(versions);
}

} // namespace

bool hasSmallAttributes(ArrayRef<Attribute> attributes) {
  return llvm::all_of(attributes, [](const Attribute &attribute) {
    StringRef name = attribute.name;
    bool isDivisor = name == "group" || name == "offset_group" || name.ends_with("heads") || name == "bits" ||
                     name.starts_with("block");
    bool isLabel = name.contains("int64");
    return attribute.graphs().empty() && attribute.types().empty() &&
           (attribute.stored != AttrKind::Tensor || attribute.count == 1) &&
           (isLabel ||
            llvm::all_of(attribute.ints(), [&](int64_t value) { return isTame(value) && !(isDivisor && value == 0); }));
  });
}

Inferred infer(const Node &node, const Schema &schema, ArrayRef<Attribute> attributes, ArrayRef<Operand> operands,
               Arena &arena) {
  const onnx::OpSchema *linked = linkedSchema(schema);
  if (!linked)
    return {};
  onnx::NodeProto proto = toProto(node, attributes, operands);
  std::vector<onnx::TypeProto> types = typesOf(operands);
  std::vector<onnx::TensorProto> tensors(operands.size());
  std::unordered_map<std::string, onnx::TypeProto *> typesByName;
  std::unordered_map<std::string, const onnx::TensorProto *> tensorsByName;
  for (auto [name, operand, type, tensor] : llvm::zip_equal(proto.input(), operands, types, tensors)) {
    if (operand.type)
      typesByName[name] = &type;
    if (operand.data) {
      toProto(*operand.data, tensor);
      tensorsByName[name] = &tensor;
    }
  }
  Inferred result;
  try {
    onnx::ShapeInferenceOptions options;
    onnx::shape_inference::InferenceContextImpl context(proto, typesByName, tensorsByName, {}, options);
    linked->GetTypeAndShapeInferenceFunction()(context);
    for (size_t index = 0; index < node.results.size(); ++index)
      result.results.push_back(fromProto(*context.getOutputType(index), arena));
  } catch (const std::exception &error) {
    result.refusal = error.what();
  }
  return result;
}

bool hasBodyFor(const Schema &schema, int64_t opset) {
  const onnx::OpSchema *linked = linkedSchema(schema);
  return !linked || (opset >= firstOpsetWithBody(*linked) &&
                     (linked->HasContextDependentFunction() || linked->GetFunction(static_cast<int>(opset), true)));
}

std::string functionBody(const Node &node, const Schema &schema, int64_t opset, ArrayRef<Operand> operands) {
  const onnx::OpSchema *linked = linkedSchema(schema);
  if (!linked)
    return {};
  onnx::ModelProto model;
  model.mutable_graph();
  onnx::FunctionProto &function = *model.add_functions();
  int version = static_cast<int>(std::max<int64_t>(opset, firstOpsetWithBody(*linked)));
  try {
    if (const onnx::FunctionProto *fixed = linked->HasFunction() ? linked->GetFunction(version) : nullptr) {
      function = *fixed;
    } else {
      onnx::NodeProto proto = toProto(node, node.attributes, operands);
      onnx::FunctionBodyBuildContextImpl context(proto, typesOf(operands));
      if (!linked->HasContextDependentFunction() || !linked->BuildContextDependentFunction(context, function, version))
        return {};
    }
  } catch (const std::exception &) {
    return {};
  }
  for (const auto &[name, attribute] : linked->attributes())
    if (attribute.default_value.has_type())
      *function.add_attribute_proto() = attribute.default_value;
  return model.SerializeAsString();
}

} // namespace onnxlint::bridge
