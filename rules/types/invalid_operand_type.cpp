#include "core/lint/rule.h"
#include "core/ops/schema_table.h"
#include "core/target/judges.h"
#include "passes/opset/offers.h"
#include "passes/resize_operands.h"
#include "passes/retyping/casts.h"
#include "passes/workarounds/equivalents.h"

namespace onnxlint::rules::invalid_operand_type {
namespace {

bool decidesResult(const Schema &schema, const Schema::Parameter &parameter) {
  return schema.output(0) && schema.output(0)->constraint == parameter.constraint;
}

/// `x[mask]` selects in NumPy and PyTorch, where Gather would look up rows 0 and 1. PyTorch reads uint8 as a mask too.
bool mayBeMask(const Fault &fault, const RuleContext &context) {
  const Node &node = *fault.node;
  const Fact &data = context.operandFact(node, 0), &index = context.operandFact(node, 1);
  if (!hasTrait(node, Trait::TakesIndices) || fault.operand != 1 ||
      (index.elem() != ElemType::Bool && index.elem() != ElemType::UInt8))
    return false;
  int64_t axis = node.intAttribute("axis", 0), rank = std::ssize(data.shape);
  if (!data.ranked || !index.ranked || axis < -rank || axis >= rank)
    return true;
  ArrayRef<Dim> covered = data.shape.drop_front(axis < 0 ? axis + rank : axis).take_front(index.rank());
  return std::ranges::equal(covered, index.shape, [](Dim a, Dim b) { return a == b || !(a - b).isConstant(); });
}

void offerCompress(Diagnostic &diagnostic, const Node &node) {
  diagnostic.fix(Safety::Unsafe, "select by the mask, with Compress", [&node](Rewriter &rewriter) {
    rewriter.setAttribute(node, rewriter.intAttribute("axis", node.intAttribute("axis", 0)));
    rewriter.setOperator(node, rewriter.op("Compress"));
  });
}

/// For an index, a shape or a condition, whose type says nothing of the result's.
bool offerForAuxiliary(const Fault &fault, RuleContext &context, Diagnostic &diagnostic) {
  const Schema::Parameter &parameter = *fault.schema->input(*fault.operand);
  const Schema::Constraint &constraint = fault.schema->constraints[parameter.constraint];
  bool isIndex = constraint.allowed.contains(ElemType::Int64) && !constraint.allowed.contains(ElemType::Float);
  if (!constraint.only.isTensor() && (!isIndex || decidesResult(*fault.schema, parameter)))
    return false;
  ElemType to = constraint.only.isTensor() ? constraint.only.elem : ElemType::Int64;
  const Node &node = *fault.node;
  if (!planRetyping(context, node, *fault.operand, to))
    return false;
  bool isMask = mayBeMask(fault, context);
  if (const Fact &index = context.operandFact(node, 1); isMask && node.is("Gather") && index.elem() == ElemType::Bool &&
                                                        index.rank() == 1 && node.function().opset() >= 9) {
    offerCompress(diagnostic, node);
    return true;
  }
  std::vector<Retyping> retypings;
  for (size_t index : operandsBoundBy(node, *fault.schema, parameter.constraint))
    if (ElemType from = context.operandFact(node, index).elem(); from != to)
      if (std::optional<Retyping> retyping = planRetyping(context, node, index, to)) {
        // Frameworks take any non-zero integer as true.
        retyping->isExact = !isMask && (retyping->isExact || (to == ElemType::Bool && isInteger(from)));
        retypings.push_back(std::move(*retyping));
      }
  offerRetypings(diagnostic, std::move(retypings));
  return true;
}

/// The node means what it says, but its operator does not take the type.
void offerOtherType(const Fault &fault, RuleContext &context, Diagnostic &diagnostic, ElemType from) {
  const Node &node = *fault.node;
  const Schema::Parameter &parameter = *fault.schema->input(*fault.operand);
  const TypeSet &allowed = fault.schema->allowed(parameter);
  auto convertTo = [&](ElemType to, bool isExact, bool castsBack) {
    diagnostic.fix(
        safeIf(isExact),
        castsBack ? str("compute it in {0} and cast back to {1}", to, from) : str("cast its operands to {0}", to),
        computeIn(context, node, *fault.schema, parameter.constraint, castsBack ? from : ElemType::Undefined, to));
  };
  auto isUsable = [&](ElemType to) {
    Form form = Form::atAnyTypes(*fault.schema, context.operators.resolve(node).opset);
    form.types[parameter.constraint] = DataType::tensor(to);
    return allowed.contains(to) && (to == ElemType::Float || context.get<Judges>().allow(form));
  };
  for (ElemType to : standInsFor(from))
    if (isUsable(to) && computesExactlyIn(context, node, *fault.schema, parameter.constraint, from, to))
      return convertTo(to, true, true);
  SmallVector<size_t, 4> operands = operandsBoundBy(node, *fault.schema, parameter.constraint);
  llvm::erase_if(operands, [&](size_t index) { return !context.operandFact(node, index).type.known(); });
  // A zero point that was stored in a wider type.
  if (node.is("QuantizeLinear") || node.is("DequantizeLinear"))
    for (auto [to, other] : {std::pair(ElemType::UInt8, ElemType::Int8), std::pair(ElemType::Int8, ElemType::UInt8)})
      if (allowed.contains(to) && convertsExactly(context, node, operands, to))
        return convertTo(to, !convertsExactly(context, node, operands, other), false);
  for (ElemType to : {ElemType::Int64, ElemType::Float, ElemType::UInt64, ElemType::Bool})
    if (isUsable(to) && isPlainNumber(from) && (to != ElemType::Int64 || !isFloat(from) || !isUsable(ElemType::Float)))
      return convertTo(to, false, true);
}

/// Both operands of And on integers are one fault, which the first speaks for.
bool isRepeat(const Fault &fault, const RuleContext &context) {
  const Schema::Parameter &parameter = *fault.schema->input(*fault.operand);
  if (parameter.arity == Schema::Arity::MixedVariadic || !fault.schema->constraints[parameter.constraint].only.known())
    return false;
  return llvm::any_of(operandsBoundBy(*fault.node, *fault.schema, parameter.constraint), [&](size_t index) {
    DataType type = context.operandFact(*fault.node, index).type;
    return index < *fault.operand && type.known() && !fault.schema->allowed(parameter).contains(type);
  });
}

void check(const Fault &fault, RuleContext &context) {
  const Node &node = *fault.node;
  const Schema &schema = *fault.schema;
  DataType type = context.operandFact(node, *fault.operand).type;
  if (isRepeat(fault, context))
    return;
  int64_t opset = context.operators.resolve(node).opset;
  std::string allowed = str("opset {0} allows {1}", opset, schema.allowed(*schema.input(*fault.operand)));
  Diagnostic &diagnostic = context.report(
      fault, "{0} does not accept {1}{2} at opset {3}", *node.op, type,
      schema.constraints.size() > 1 ? str(" for \"{0}\"", schema.input(*fault.operand)->name) : "", opset);
  diagnostic.label(str("{0}; {1}", type, allowed));
  const Schema *later = schemas::firstAccepting(schema, *fault.operand, type);
  diagnostic.help(
      later ? str("{0} accepts {1} from opset {2}; export with {{opset}{2} or later", *node.op, type, later->since)
            : str("no opset accepts it ({0}); cast the operand in the source model", allowed));
  // The repair of the node's data does nothing for its index or condition.
  const retyping::InstanceTypes &types = mendedTypes(context);
  const Use &operand = node.operands[*fault.operand];
  bool isConcerned = types.isConverted(operand) || types.inheritsFault(*operand.value) ||
                     types.waitsForRepair(*operand.value) || operationOf(node) == Operation::Logic;
  if (isConcerned && offerTypeRepair(context, diagnostic, node))
    return;
  if (later && !node.op->inDefaultDomain)
    return offerImport(context, diagnostic, node.function(), schema.domain, later->since);
  if (later && offerConversion(context, diagnostic, later->since))
    return;
  if (node.is("Resize") && offerForIntegerScales(context, diagnostic, node, *fault.operand))
    return;
  if (!type.isTensor() || offerForAuxiliary(fault, context, diagnostic))
    return;
  if (std::optional<Retyping> equivalent = planEquivalent(context, node, type.elem))
    return offerRetypings(diagnostic, {std::move(*equivalent)});
  offerOtherType(fault, context, diagnostic, type.elem);
}

} // namespace

Rule rule() {
  return {
      .name = "invalid-operand-type",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Types,
      .summary = "An operand has a type that its operator does not accept at the model's opset.",
      .doc = R"md(
ONNX Runtime refuses the model with "Type 'tensor(int64)' of input parameter ... is invalid". Exporters write such
nodes without complaint, most often for integer arithmetic at an old opset.

If a later opset accepts the type, the fix converts the model to the first that does. Otherwise it rewrites the node
or casts around it, promoting as `operand-type-mismatch` does: the mean of a mask is a float, and its sum a count. That
is unsafe when a value may be rounded, or when the node has two readings, as And of integers and Gather by a mask do.
)md",
      .whyNoFix = "no allowed type can stand in for it",
      .faults = {Fault::Kind::OperandType},
      .onFault = check,
  };
}

} // namespace onnxlint::rules::invalid_operand_type
