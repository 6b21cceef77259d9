#include "core/analysis/shapes/conformance.h"
#include "core/lint/rule.h"
#include "passes/opset/conversion.h"
#include "passes/opset/offers.h"

namespace onnxlint::rules::deprecated_operator {
namespace {

using Expansion = const Value *(*)(Builder &, const Node &, ElemType);

const Value *attributeScalar(Builder &builder, const Node &node, StringRef name, ElemType elem, float otherwise) {
  return builder.scalar(elem, node.attribute(name) ? node.attribute(name)->asFloat() : otherwise);
}

const Value *expandImageScaler(Builder &builder, const Node &node, ElemType elem) {
  const Value *scaled = builder.op("Mul", {node.operand(0), attributeScalar(builder, node, "scale", elem, 1)});
  SmallVector<double> bias(node.attribute("bias") ? node.attribute("bias")->floats() : ArrayRef<float>());
  return bias.empty() ? scaled : builder.op("Add", {scaled, builder.numbers(elem, {std::ssize(bias), 1, 1}, bias)});
}

const Value *expandAffine(Builder &builder, const Node &node, ElemType elem) {
  const Value *scaled = builder.op("Mul", {node.operand(0), attributeScalar(builder, node, "alpha", elem, 1)});
  return builder.op("Add", {scaled, attributeScalar(builder, node, "beta", elem, 0)});
}

/// alpha * f(beta * x)
const Value *expandScaledActivation(Builder &builder, const Node &node, ElemType elem) {
  const Value *inner = builder.op("Mul", {node.operand(0), attributeScalar(builder, node, "beta", elem, 1)});
  const Value *activated = builder.op(node.is("ScaledTanh") ? "Tanh" : "Softplus", inner);
  return builder.op("Mul", {activated, attributeScalar(builder, node, "alpha", elem, 1)});
}

const Value *slice(Builder &builder, const Value *data, ArrayRef<int64_t> starts, ArrayRef<int64_t> ends,
                   ArrayRef<int64_t> axes) {
  Rewriter &rewriter = builder.rewriter();
  if (builder.opset() >= 10)
    return builder.op("Slice", {data, builder.ints(starts), builder.ints(ends), builder.ints(axes)});
  return builder.op("Slice", data,
                    {rewriter.intsAttribute("starts", starts), rewriter.intsAttribute("ends", ends),
                     rewriter.intsAttribute("axes", axes)});
}

/// `border` is left, top, right and bottom. `scale`, a height and a width, replaces the last two.
const Value *expandCrop(Builder &builder, const Node &node, ElemType) {
  ArrayRef<int64_t> border = node.intsAttribute("border"), size = node.intsAttribute("scale");
  auto end = [&](size_t axis) {
    int64_t start = border[1 - axis], margin = border[3 - axis];
    return !size.empty() ? start + size[axis] : margin > 0 ? -margin : INT64_MAX;
  };
  return slice(builder, node.operand(0), {border[1], border[0]}, {end(0), end(1)}, {2, 3});
}

bool isValidCrop(const Node &node) {
  ArrayRef<int64_t> border = node.intsAttribute("border"), size = node.intsAttribute("scale");
  auto isSize = [](int64_t value) { return value >= 0 && value <= INT32_MAX; };
  return border.size() == 4 && (size.empty() || size.size() == 2) && llvm::all_of(border, isSize) &&
         llvm::all_of(size, isSize);
}

/// Slice took over its operands at opset 10, so an older model is converted along with it.
void offerSlice(RuleContext &context, Diagnostic &diagnostic, const Node &node, int64_t version) {
  auto useSlice = [](Rewriter &rewriter, const Node &old) { rewriter.setOperator(old, rewriter.op("Slice")); };
  if (version >= 10) {
    diagnostic.fix(Safety::Safe, "replace it with Slice", [=, &node](Rewriter &rewriter) { useSlice(rewriter, node); });
    return;
  }
  const opset::ModelPlan &plan = context.get<opset::Conversions>().toOpset(10);
  auto isDynamicSlice = [](const opset::ModelPlan::Obstacle &entry) {
    return entry.node && entry.node->is("DynamicSlice");
  };
  if (!llvm::all_of(plan.obstacles, isDynamicSlice)) {
    diagnostic.noFix("Slice takes these operands from opset 10, to which other nodes cannot be converted");
    return;
  }
  diagnostic.fixModel({}, Safety::Safe, "convert the model to opset 10 and use Slice", [=, &plan](Rewriter &rewriter) {
    plan.apply(rewriter);
    for (const opset::ModelPlan::Obstacle &obstacle : plan.obstacles)
      useSlice(rewriter, *obstacle.node);
  });
}

const Value *expandConstantFill(Builder &builder, const Node &node, ElemType elem) {
  const Value *shape = node.operand(0);
  if (!shape)
    shape = builder.ints(node.intsAttribute("shape"));
  else
    shape =
        node.intAttribute("input_as_shape", 0) != 0 ? builder.cast(shape, ElemType::Int64) : builder.op("Shape", shape);
  if (ArrayRef<int64_t> extra = node.intsAttribute("extra_shape"); !extra.empty())
    shape = builder.concat({shape, builder.ints(extra)});
  return builder.filled(shape, elem, node.attribute("value") ? node.attribute("value")->asFloat() : 0);
}

void offerExpansion(Diagnostic &diagnostic, const Node &node, Expansion expand, ElemType elem) {
  // Calls of a function may differ in type, and then the titles must differ too.
  if (node.results.size() == 1 && node.result() && isPlainNumber(elem) && !hasReferences(node.attributes))
    diagnostic.fix(Safety::Safe, str("replace it with standard operators on {0}", elem),
                   [=, &node](Rewriter &rewriter) {
                     replaceNode(rewriter, node, [&](Builder &builder) { return expand(builder, node, elem); });
                   });
}

Diagnostic &reportRemoved(RuleContext &context, const Node &node) {
  return context.report(node, "{0} was an experimental operator, and has been removed from ONNX", *node.op);
}

void checkConstantFill(const Node &node, int64_t version, RuleContext &context) {
  Diagnostic &diagnostic = reportRemoved(context, node);
  int64_t type = node.intAttribute("dtype", 1);
  if (version < 9)
    diagnostic.noFix("its replacement, ConstantOfShape, needs opset 9");
  else if (type > 0 && type < kElemTypeCount)
    offerExpansion(diagnostic, node, expandConstantFill, static_cast<ElemType>(type));
}

/// Nothing for an operator that was never experimental; null for one with no replacement here.
std::optional<Expansion> experimentalExpansion(const Node &node) {
  constexpr std::array<std::pair<StringRef, Expansion>, 9> kExpansions{{{"ImageScaler", expandImageScaler},
                                                                        {"Scale", expandImageScaler},
                                                                        {"Affine", expandAffine},
                                                                        {"ScaledTanh", expandScaledActivation},
                                                                        {"ParametricSoftplus", expandScaledActivation},
                                                                        {"Crop", expandCrop},
                                                                        {"DynamicSlice", nullptr},
                                                                        {"GivenTensorFill", nullptr},
                                                                        {"GRUUnit", nullptr}}};
  for (auto [name, expansion] : kExpansions)
    if (node.is(name))
      return expansion;
  return std::nullopt;
}

void checkExperimental(const Node &node, const Resolution &resolution, RuleContext &context) {
  std::optional<Expansion> expansion = experimentalExpansion(node);
  if (!expansion)
    return;
  Diagnostic &diagnostic = reportRemoved(context, node);
  if (!resolution.schema->deprecated && (!node.is("Crop") || isValidCrop(node)))
    context.rate(diagnostic, oddity::kWithdrawnOperator);
  ElemType elem = context.operandFact(node, 0).elem();
  if (!fitsForm(node, *resolution.schema) || resolution.opset < 7 || (node.is("Crop") && !isValidCrop(node)))
    return;
  if (node.is("DynamicSlice"))
    offerSlice(context, diagnostic, node, resolution.opset);
  else if (*expansion && isFloat(elem))
    offerExpansion(diagnostic, node, *expansion, elem);
}

void check(const Node &node, RuleContext &context) {
  const Resolution &resolution = context.operators.resolve(node);
  if (resolution.status == Resolution::Status::Runtime)
    return checkExperimental(node, resolution, context);
  if (resolution.status == Resolution::Status::Unknown && isConstantFill(*node.op))
    return checkConstantFill(node, resolution.opset, context);
  if (resolution.status != Resolution::Status::Deprecated)
    return;
  int since = resolution.schema->since;
  Diagnostic &diagnostic = context.report(node, "{0} is deprecated at opset {1}", *node.op, resolution.opset);
  if (!node.op->inDefaultDomain)
    offerImport(context, diagnostic, node.function(), resolution.schema->domain, since - 1);
  else if (!node.is("GroupNormalization"))
    offerNodeConversion(context, diagnostic, node, context.get<opset::Conversions>().writtenFor(node), Safety::Safe);
  else
    offerConversion(context, context.rate(diagnostic, oddity::kWithdrawnOperator), 21);
}

} // namespace

Rule rule() {
  return {
      .name = "deprecated-operator",
      .fixes = Fixes::Sometimes,
      .summary = "An operator has been deprecated or removed at the imported opset.",
      .doc = R"md(
Upsample became Resize, Scatter became ScatterElements, and experimental operators such as ImageScaler are gone. One
that ONNX Runtime still runs is a warning. The safe fix writes the replacement, keeping the old sampling.
)md",
      .help = "export with a current exporter, and do not raise the opset number by hand",
      .whyNoFix = "no exact replacement is known",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::deprecated_operator
