#include "passes/workarounds/other_forms.h"
#include "core/analysis/declared_type.h"
#include "core/families/operator_info.h"
#include "core/families/window.h"
#include "core/ir/builder.h"
#include "core/ops/schema_table.h"
#include "core/target/judges.h"
#include "passes/retyping/casts.h"

namespace onnxlint {

namespace {

void putSequenceFirst(Rewriter &rewriter, const Node &node) {
  auto transposeBy = [&](SmallVector<int64_t, 4> order) {
    return [order](Builder &builder, const Value *value) { return builder.transpose(value, order); };
  };
  constexpr size_t kData = 0, kHidden = 5, kCell = 6;
  for (size_t index : {kData, kHidden, kCell})
    if (node.operand(index))
      wrapOperand(rewriter, node, index, transposeBy({1, 0, 2}));
  for (size_t index = 0; index < node.results.size(); ++index)
    if (node.result(index))
      wrapResult(rewriter, node, index, index == 0 ? transposeBy({2, 0, 1, 3}) : transposeBy({1, 0, 2}));
  rewriter.removeAttribute(node, "layout");
}

/// SAME as numbers. They follow from the size of an axis, unless its stride or its window is 1.
void offerExplicitPads(RuleContext &context, Diagnostic &diagnostic, const Fault &fault) {
  const Node &node = *fault.node;
  SmallVector<Dim> kernel(node.intsAttribute("kernel_shape"));
  size_t weight = fault.schema->inputNamed("W").value_or(fault.schema->inputNamed("w").value_or(SIZE_MAX));
  if (ArrayRef<Dim> shape = context.operandFact(node, weight).shape; kernel.empty() && shape.size() > 2)
    kernel.assign(shape.begin() + 2, shape.end());
  Window window(node.attributes, kernel.size());
  Fact input = context.get<DeclarableShapes>().of(*node.operand(0));
  size_t first = hasChannelsLast(*node.op, node.attributes) ? 1 : 2;
  SmallVector<int64_t> pads(2 * kernel.size());
  for (auto [axis, width] : llvm::enumerate(kernel)) {
    Dim size = window.stride(axis) == 1 || width == 1 ? 1
               : first + axis < input.rank()          ? input.shape[first + axis]
                                                      : Dim();
    std::optional<int64_t> total =
        size.isConstant() ? max(window.samePadding(axis, size, width), 0).constant() : std::nullopt;
    if (!total)
      return void(diagnostic.noFix("the padding depends on the size of a dynamic axis"));
    pads[axis] = node.stringAttribute("auto_pad", "") == "SAME_UPPER" ? *total / 2 : *total - *total / 2;
    pads[axis + kernel.size()] = *total - pads[axis];
  }
  // SAME takes no account of ceil_mode.
  if (!kernel.empty())
    diagnostic.fix(Safety::Safe, str("write the padding out as {0}", listed(pads)), [&node, pads](Rewriter &rewriter) {
      rewriter.removeAttribute(node, "auto_pad");
      rewriter.removeAttribute(node, "ceil_mode");
      rewriter.setAttribute(node, rewriter.intsAttribute("pads", pads));
    });
}

/// A pool's padding as a Pad before it, of the number that changes no window's result.
void offerPadFirst(RuleContext &context, Diagnostic &diagnostic, const Node &node) {
  ElemType elem = context.operandFact(node, 0).elem();
  int64_t opset = context.operators.resolve(node).opset;
  // A Pad would move the indices, be counted in a mean, or keep a last window that ceil_mode drops.
  if (!hasTrait(node, Trait::Pools) || !isFloat(elem) || node.result(1) || node.intAttribute("ceil_mode", 0) != 0 ||
      (node.is("AveragePool") && node.intAttribute("count_include_pad", 0) == 0))
    return;
  Form form = Form::atAnyTypes(*schemas::standard("", "Pad", opset), opset);
  form.types[form.schema->inputs.front().constraint] = DataType::tensor(elem);
  if (!context.get<Judges>().allow(form))
    return;
  ArrayRef<int64_t> spatial = node.intsAttribute("pads");
  SmallVector<int64_t> pads;
  for (ArrayRef<int64_t> side : {spatial.take_front(spatial.size() / 2), spatial.drop_front(spatial.size() / 2)}) {
    pads.append(2, 0);
    llvm::append_range(pads, side);
  }
  float filler = node.is("MaxPool") ? -INFINITY : 0;
  diagnostic.fix(Safety::Safe, "pad with a Pad before it", [=, &node](Rewriter &rewriter) {
    wrapOperand(rewriter, node, 0, [&](Builder &builder, const Value *value) {
      if (opset >= 11)
        return builder.op("Pad", {value, builder.ints(pads), builder.scalar(elem, filler)});
      return builder.op("Pad", value, {rewriter.intsAttribute("pads", pads), rewriter.floatAttribute("value", filler)});
    });
    rewriter.removeAttribute(node, "pads");
  });
}

/// (A - z) B is A B - z B, exactly, also where the integers wrap.
void offerRowZeroPoints(const RuleContext &context, Diagnostic &diagnostic, const Node &node) {
  constexpr size_t kRowZeroPoints = 2;
  ArrayRef<Dim> data = context.operandFact(node, 0).shape, zeros = context.operandFact(node, kRowZeroPoints).shape;
  bool isVector = data.size() == 2 && zeros == data.take_front();
  if (!isVector &&
      !(data.size() >= 2 && zeros.size() == data.size() && zeros.drop_back() == data.drop_back() && zeros.back() == 1))
    return;
  diagnostic.fix(
      Safety::Safe, "subtract what the zero points contribute afterwards", [&node, isVector](Rewriter &rewriter) {
        replaceNode(rewriter, node, [&](Builder &builder) {
          const Value *column =
              isVector ? builder.unsqueeze(node.operand(kRowZeroPoints), 1) : node.operand(kRowZeroPoints);
          auto times = [&](const Value *left) {
            return builder.op("MatMulInteger", {left, node.operand(1), nullptr, node.operand(3)});
          };
          return builder.op("Sub", {times(node.operand(0)),
                                    times(builder.op("Expand", {column, builder.op("Shape", node.operand(0))}))});
        });
      });
}

void offerInFloat(RuleContext &context, Diagnostic &diagnostic, const Fault &fault) {
  const Schema &schema = *fault.schema;
  size_t constraint = schema.inputs.front().constraint;
  Form form = Form::atAnyTypes(schema, context.operators.resolve(*fault.node).opset);
  form.types[constraint] = DataType::tensor(ElemType::Float);
  ElemType elem = context.operandFact(*fault.node, 0).elem();
  if (context.get<Judges>().allow(form))
    diagnostic.inPhase(FixPhase::Target)
        .fix(Safety::Safe, str("compute it in float and cast back to {0}", elem),
             computeIn(context, *fault.node, schema, constraint, elem, ElemType::Float));
}

} // namespace

void offerOtherForm(RuleContext &context, Diagnostic &diagnostic, const Fault &fault) {
  const Node &node = *fault.node;
  if (fault.attribute == "layout")
    diagnostic.fix(Safety::Safe, "transpose around it",
                   [&node](Rewriter &rewriter) { putSequenceFirst(rewriter, node); });
  else if (fault.attribute == "auto_pad")
    offerExplicitPads(context, diagnostic, fault);
  else if (fault.attribute == "pads")
    offerPadFirst(context, diagnostic, node);
  else if (fault.attribute == "reduction")
    offerInFloat(context, diagnostic, fault);
  else if (node.is("MatMulInteger") && fault.operand == 2 && node.result())
    offerRowZeroPoints(context, diagnostic, node);
  // The runtime ran it, and gave other values.
  if (fault.mayNotHappen && !fault.failsAtLoad && hasTrait(node, Trait::Pools) && fault.attribute == "auto_pad")
    diagnostic.makeGuess("the runtime may have run it with less padding");
}

} // namespace onnxlint
