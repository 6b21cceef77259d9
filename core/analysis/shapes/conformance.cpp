#include "core/analysis/shapes/conformance.h"

#include "core/analysis/type_binding.h"
#include "core/ir/printer.h"
#include "core/ops/schema_table.h"

#include <llvm/ADT/StringExtras.h>

namespace onnxlint {
namespace {

using Kind = Fault::Kind;
using Arity = Schema::Arity;
using Faults = SmallVector<Fault, 0>;

std::string countRange(size_t lowest, size_t highest, StringRef noun) {
  if (highest >= INT32_MAX)
    return "at least " + counted(lowest, noun);
  return lowest == highest ? counted(lowest, noun) : str("{0} to {1}", lowest, counted(highest, noun));
}

void findCountFaults(const Node &node, const Schema &schema, Faults &faults) {
  if (node.operands.size() > schema.maxInputs)
    faults.push_back({Kind::OperandCount,
                      str("{0} takes {1}, but has {2}", *node.op,
                          countRange(schema.minInputs, schema.maxInputs, "operand"), node.operands.size()),
                      schema.maxInputs});
  for (size_t index = 0; index < std::max(schema.minInputs, std::min(node.operands.size(), schema.maxInputs));
       ++index) {
    const Schema::Parameter *parameter = schema.input(index);
    if (!node.operand(index) && parameter && parameter->arity != Arity::Optional &&
        (parameter->arity != Arity::MixedVariadic || index < schema.minInputs)) {
      faults.push_back(
          {Kind::MissingOperand, str("{0} lacks its required operand \"{1}\"", *node.op, parameter->name), index});
      break;
    }
  }
  if (node.operands.size() < schema.minInputs && faults.empty())
    faults.push_back({Kind::MissingOperand,
                      str("{0} takes {1}, counting omitted ones, but has {2}", *node.op,
                          countRange(schema.minInputs, schema.maxInputs, "operand"), node.operands.size()),
                      node.operands.size()});
  if (node.results.size() < schema.minOutputs || node.results.size() > schema.maxOutputs) {
    faults.push_back(
        {Kind::ResultCount, str("{0} gives {1}, but the node has {2}", *node.op,
                                countRange(schema.minOutputs, schema.maxOutputs, "result"), node.results.size())});
    return;
  }
  for (auto [index, result] : llvm::enumerate(node.results))
    if (!result && schema.output(index) && schema.output(index)->arity == Arity::Single)
      faults.push_back({Kind::ResultCount,
                        str("the required result \"{0}\" of {1} has no name", schema.output(index)->name, *node.op)});
}

/// The schemas' data does not say which operators let any attribute pass.
bool allowsAnyAttribute(const Schema &schema) {
  return schema.name.ends_with("LayerNormalization") && schema.domain.empty();
}

void findAttributeFaults(const Node &node, ArrayRef<Attribute> attributes, const Schema &schema, Faults &faults) {
  auto add = [&](Kind kind, StringRef name, std::string message) {
    faults.push_back({.kind = kind, .message = std::move(message), .attribute = name});
  };
  for (const Attribute &attribute : attributes) {
    StringRef name = attribute.name;
    const Schema::AttributeSpec *spec = schema.attribute(name);
    if (!spec) {
      if (!name.starts_with("__") && !allowsAnyAttribute(schema))
        add(Kind::UnknownAttribute, name, str("{0} has no attribute \"{1}\"", *node.op, name));
    } else if (findAttribute(attributes, name) != &attribute) {
      add(Kind::AttributeKind, name, str("{0} has the attribute \"{1}\" twice", *node.op, name));
    } else if (attribute.stored != spec->kind) {
      add(Kind::AttributeKind, name,
          str("the attribute \"{0}\" of {1} must be {2}, but is {3}", name, *node.op, spec->kind, attribute.stored));
    } else if (attribute.declared != spec->kind) {
      add(Kind::AttributeKind, name,
          str("the attribute \"{0}\" of {1} holds {2}, but its type field says {3}", name, *node.op, spec->kind,
              attribute.declared));
    } else if (attribute.hasSurplusValue) {
      add(Kind::AttributeKind, name,
          str("the attribute \"{0}\" of {1} has more than one value field filled", name, *node.op));
    } else if (attribute.count == 0 && attribute.reference.empty() && !isList(spec->kind) &&
               spec->kind > AttrKind::String) {
      add(Kind::AttributeKind, name, str("the attribute \"{0}\" of {1} holds no {2}", name, *node.op, spec->kind));
    }
  }
  for (const Schema::AttributeSpec &spec : schema.attributes)
    if (spec.required && !findAttribute(attributes, spec.name))
      add(Kind::MissingAttribute, spec.name, str("{0} lacks its required attribute \"{1}\"", *node.op, spec.name));
}

Faults findFormFaults(const Node &node, ArrayRef<Attribute> attributes, const Schema &schema) {
  Faults faults;
  findCountFaults(node, schema, faults);
  findAttributeFaults(node, attributes, schema, faults);
  return faults;
}

/// The nearest other version of the operator that the node fits, older ones first.
const Schema *findFittingVersion(const Node &node, ArrayRef<Attribute> attributes, const Schema &schema,
                                 const Faults &faults) {
  if (!schema.isStandard())
    return nullptr;
  SmallVector<const Schema *> history(schemas::standardHistory(schema.domain, schema.name));
  auto *current = llvm::find(history, &schema);
  std::reverse(history.begin(), current);
  // The earliest forms require so little that any damaged node fits them, so they need an attribute as evidence.
  bool hasEvidence = llvm::any_of(faults, [](const Fault &fault) { return fault.kind == Kind::UnknownAttribute; });
  const Schema *oldestInUse = schemas::standard(schema.domain, schema.name, schema.domain.empty() ? 7 : 1);
  for (const Schema *other : history)
    if (other != &schema && !other->deprecated && (hasEvidence || !oldestInUse || other->since >= oldestInUse->since) &&
        findFormFaults(node, attributes, *other).empty())
      return other;
  return nullptr;
}

struct Words {
  StringRef operators, attribute, allowed;
  /// The first version of the operators that the row is for. The first row that fits counts.
  int since = 0;
  /// A kernel may take any other word for its default.
  bool mayBeMisread = false;
};
constexpr std::array kChoices{
    Words{"", "auto_pad", "NOTSET SAME_UPPER SAME_LOWER VALID"},
    Words{"RNN GRU LSTM DynamicQuantizeLSTM", "direction", "forward reverse bidirectional"},
    Words{"BitShift", "direction", "LEFT RIGHT"},
    Words{"Pad", "mode", "constant reflect edge wrap"},
    Words{"Resize", "mode", "nearest linear cubic"},
    Words{"Upsample", "mode", "nearest linear", 7},
    Words{"Upsample", "mode", "nearest linear bilinear"},
    Words{"TensorScatter", "mode", "linear circular"},
    Words{"TfIdfVectorizer", "mode", "TF IDF TFIDF"},
    Words{"DepthToSpace SpaceToDepth", "mode", "DCR CRD"},
    Words{"RoiAlign", "mode", "avg max"},
    Words{"RoiAlign", "coordinate_transformation_mode", "half_pixel output_half_pixel"},
    Words{"Resize", "coordinate_transformation_mode",
          "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric tf_half_pixel_for_nn "
          "tf_crop_and_resize"},
    Words{"Resize", "nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil"},
    Words{"Resize", "keep_aspect_ratio_policy", "stretch not_larger not_smaller"},
    Words{"GridSample", "padding_mode", "zeros border reflection"},
    Words{"ScatterElements ScatterND", "reduction", "none add mul max min mean", 29, true},
    Words{"ScatterElements ScatterND", "reduction", "none add mul max min", 0, true},
    Words{"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", "reduction", "none sum mean", 0, true},
    Words{"Gelu", "approximate", "none tanh"},
    Words{"Normalizer", "norm", "MAX L1 L2"},
    Words{"", "post_transform", "NONE SOFTMAX LOGISTIC SOFTMAX_ZERO PROBIT"},
};

constexpr std::array<StringRef, 7> kPositiveAttributes{"strides",    "dilations", "blocksize",  "hidden_size",
                                                       "num_groups", "size",      "num_outputs"};

void checkChoice(OpContext &context, const Attribute &attribute) {
  for (const Words &choice : kChoices) {
    if (choice.attribute != attribute.name || context.schema.since < choice.since ||
        !(choice.operators.empty() || llvm::is_contained(llvm::split(choice.operators, ' '), context.schema.name)))
      continue;
    auto allowed = llvm::split(choice.allowed, ' ');
    StringRef given = attribute.asString();
    // Some converters write an empty auto_pad for none, and protobuf's later versions do not tell the two apart.
    if (llvm::is_contained(allowed, given) || (attribute.name == "auto_pad" && given.empty()))
      return;
    Remedy remedy;
    for (StringRef word : allowed)
      if (word.equals_insensitive(given.trim()) || (word == "linear" && given.ends_with("linear")) ||
          (word == "cubic" && given == "bicubic"))
        remedy = {.kind = Remedy::Kind::SetString, .isCertain = !choice.mayBeMisread, .text = word};
    std::string problem = str("{0} = \"{1}\" is not one of {2}", attribute.name, given, joined(allowed));
    if (!choice.mayBeMisread)
      context.failAttribute(attribute.name, problem, remedy);
    return context.reportMisread(attribute.name, problem, remedy);
  }
}

} // namespace

bool fitsForm(const Node &node, const Schema &schema) { return findFormFaults(node, node.attributes, schema).empty(); }

const Schema *checkForm(Inference &inference, const Node &node, ArrayRef<Attribute> attributes, const Schema &schema) {
  Faults faults = findFormFaults(node, attributes, schema);
  if (faults.empty())
    return &schema;
  const Schema *other = findFittingVersion(node, attributes, schema, faults);
  if (other) {
    faults.truncate(1);
    faults.front().kind = Kind::OtherOpsetForm;
  }
  for (Fault &fault : faults) {
    fault.node = &node;
    fault.schema = other ? other : &schema;
    inference.report(std::move(fault));
  }
  return other;
}

bool inferTypes(OpContext &context, bool reportFaults) {
  const Schema &schema = context.schema;
  SmallVector<TypeVariable, 6> variables =
      bindOperands(schema, context.operandCount(), [&](size_t index) -> const Fact & { return context.in(index); });
  bool conforms = true;
  auto fault = [&](Kind kind, size_t operand) {
    conforms = false;
    if (reportFaults)
      context.report({.kind = kind, .operand = operand});
  };
  for (size_t index = 0; index < context.operandCount(); ++index) {
    const Schema::Parameter *parameter = schema.input(index);
    DataType type = context.in(index).type;
    if (parameter && variables[parameter->constraint].clash == index)
      fault(Kind::OperandTypesDiffer, index);
    else if (parameter && type.known() && standsAlone(schema, *parameter) && !schema.allowed(*parameter).contains(type))
      fault(Kind::OperandType, index);
  }
  for (auto [variable, constraint] : llvm::zip_equal(variables, schema.constraints))
    if (variable.type.known() && !variable.clash && !constraint.allowed.contains(variable.type)) {
      fault(Kind::OperandType, variable.source);
      // Unless a later opset takes the type, the repair decides what the result is.
      variable.isAmbiguous = !schemas::firstAccepting(schema, variable.source, variable.type);
    }
  for (size_t index = 0; index < context.resultCount(); ++index) {
    const Schema::Parameter *parameter = schema.output(index);
    if (!parameter || parameter->arity == Arity::MixedVariadic)
      continue;
    const TypeVariable &variable = variables[parameter->constraint];
    if (!variable.isAmbiguous)
      context.out(index).type = variable.type.known() ? variable.type : schema.constraints[parameter->constraint].only;
  }
  return conforms;
}

void checkResultTypes(OpContext &context) {
  // Exporters wrote integer Constants long before opset 9 allowed them, and runtimes take any.
  if (context.schema.since < 9 && context.node.is("Constant"))
    return;
  for (size_t index = 0; index < context.resultCount(); ++index) {
    const Schema::Parameter *parameter = context.schema.output(index);
    DataType type = context.out(index).type;
    if (context.node.result(index) && parameter && type.known() && !context.schema.allowed(*parameter).contains(type))
      return context.report({.kind = Kind::ResultType, .operand = index});
  }
}

void checkAttributeValues(OpContext &context) {
  for (const Attribute &attribute : context.attributes) {
    if (attribute.stored == AttrKind::String)
      checkChoice(context, attribute);
    if (llvm::any_of(attribute.ints(), [](int64_t value) { return value <= 0; }) &&
        llvm::is_contained(kPositiveAttributes, attribute.name))
      context.failAttribute(attribute.name, str("{0} = {1} must be positive", attribute.name, attribute));
  }
}

} // namespace onnxlint
