#include "core/analysis/misnamed_axes.h"
#include "core/analysis/pins.h"
#include "core/analysis/symbolic/requirement_text.h"
#include "core/lint/exporter.h"
#include "core/lint/rule.h"
#include "passes/opset/offers.h"
#include "passes/traced_sizes/frozen_sizes.h"
#include "passes/traced_sizes/global_pool.h"

namespace onnxlint::rules::frozen_axis {
namespace {

using traced::Sign;

/// Where the constant side of a failing requirement came from.
Origin originOf(const RuleContext &context, const Sign &sign) {
  return context.shapes.originOf(sign.pin      ? constantAndOther(sign.pin->requirement).first
                                 : sign.output ? context.fact(sign.output).shape[sign.axis]
                                               : Dim());
}

const Node *frozenPoolOf(const RuleContext &context, const Sign &sign) {
  return sign.pin && sign.node->graph->isMain()
             ? context.get<traced::FrozenGlobalPools>().causeOf(sign.pin->requirement)
             : nullptr;
}

/// The constant to point at, which may be far from the node that shows the sign, and a label for it.
std::pair<Anchor, std::string> culpritOf(const RuleContext &context, const Sign &sign) {
  const auto &frozen = context.get<traced::FrozenSizes>();
  Origin origin = originOf(context, sign);
  const traced::Reading *reading = frozen.firstReading(sign.size);
  if (const Node *pool = frozenPoolOf(context, sign))
    return {Anchor(*pool, "kernel_shape"), "the traced size; the rest of a larger input is left out"};
  if (origin.kind == Origin::Kind::SliceEnd)
    return {Anchor(*origin.value->producer, "ends"), ""};
  if (origin.kind == Origin::Kind::ConstantAxis && origin.value && !frozen.frees(sign.size))
    return {*origin.value, str("axis {0} of this constant is static", origin.index)};
  if (!reading)
    return {*sign.node, ""};
  if (reading->tensor)
    return {*reading->use->value,
            str("axis {0} of this constant is {1}, for {2}", reading->index, reading->frozen, reading->meant)};
  return {*reading->use, str("entry {0} is {1}, for {2}", reading->index, reading->frozen, reading->meant)};
}

void offerFix(RuleContext &context, Diagnostic &diagnostic, const Sign &sign) {
  const auto &frozen = context.get<traced::FrozenSizes>();
  const traced::Doubt *doubt = frozen.doubtAbout(sign.size);
  bool isInAttribute = originOf(context, sign).kind == Origin::Kind::SliceEnd ||
                       (doubt && doubt->node->is("Slice") && doubt->node->attribute("ends"));
  if (const Node *pool = frozenPoolOf(context, sign)) {
    diagnostic.fix(Safety::Unsafe, str("use Global{0}", *pool->op), [pool](Rewriter &rewriter) {
      replaceNode(rewriter, *pool, [&](Builder &builder) {
        return builder.op(pool->is("MaxPool") ? "GlobalMaxPool" : "GlobalAveragePool", pool->operand(0));
      });
    });
  } else if (frozen.frees(sign.size)) {
    diagnostic.fixModel({&frozen}, Safety::Unsafe, frozen.describeRewrite(),
                        [&frozen](Rewriter &rewriter) { frozen.free(rewriter); });
  } else if (isInAttribute && context.model.main().opset() < 10) {
    // An attribute cannot be computed, and Slice takes operands from opset 10.
    if (offerConversion(context, diagnostic, 10))
      diagnostic.finding.fix->safety = Safety::Unsafe;
  } else if (doubt) {
    diagnostic.noFix(doubt->text());
  }
}

/// What a failing node needs of its axes, with whatever else is required of just those, as in `224 <= height <= 255`.
std::string describeWorkingSizes(const RuleContext &context, const Sign &sign) {
  SmallVector<const Atom *, 4> axes = sign.pin->requirement.symbols();
  std::vector<Requirement> needs{sign.pin->requirement};
  for (const Constraint &other : context.shapes.main().constraints)
    if (axes.size() == 1 && other.verdict.kind != Verdict::Kind::Pinned && other.requirement.symbols() == axes)
      needs.push_back(other.requirement);
  std::string text = describeTogether(needs), equality = str("{0} == ", sign.size);
  auto [first, others] = StringRef(text).split(" or ");
  // One size, or that and the 1 which broadcasts.
  if (int64_t size = 0;
      first.consume_front(equality) && !first.getAsInteger(10, size) && (others.empty() || others == equality + "1"))
    return str("it is {0}{1}", size, others.empty() ? "" : ", or 1");
  return text;
}

/// Whether the axis is the width of a state that a node takes and gives back, such as a cache's head size. Callers feed
/// what the model gave them, so they never vary it.
bool isWidthOfState(const RuleContext &context, const Sign &sign) {
  const Atom *axis = sign.size.asSymbol();
  if (!axis || !sign.pin || !llvm::is_contained(sign.node->operandValues(), axis->source))
    return false;
  size_t rank = context.fact(axis->source).rank();
  return axis->axis + 1 == rank && llvm::any_of(llvm::drop_begin(sign.node->results), [&](const Value *result) {
           const Fact &state = context.fact(result);
           return result && result->isOutput() && state.rank() == rank && state.shape.back().constant() == sign.number;
         });
}

void report(RuleContext &context, const Sign &sign) {
  auto [anchor, label] = culpritOf(context, sign);
  std::string sizes = sign.pin && sign.number > 0 ? describeWorkingSizes(context, sign) : "";
  const char *message = sign.kind == Sign::Kind::Reshape ? "{0} is declared dynamic, but a Reshape takes it to be {1}"
                        : !sizes.empty()                 ? "{0} is declared dynamic, but the model works only when {2}"
                        : sign.number ? "{0} is declared dynamic, but the model works only when it is {1}"
                                      : "{0} is declared dynamic, but no size was found at which the model works";
  Diagnostic &diagnostic = context.report(anchor, message, sign.size, sign.number.value_or(0), sizes).label(label);
  if (isWidthOfState(context, sign))
    diagnostic.severity(Severity::Info);
  if (anchor.node != sign.node)
    diagnostic.note(str("at other sizes it goes wrong in {0}", describe(*sign.node)));
  if (exporterOf(context.model) == Exporter::TorchScript)
    diagnostic.help(
        "use x.shape[i] in place of int(), len() or a literal, or export with dynamo=True; if one size is all "
        "you need, make it static with --dim");
  offerFix(context, diagnostic, sign);
}

void check(RuleContext &context) {
  std::vector<Sign> signs = traced::findSigns(context.shapes);
  // Other rules report a static input, and misnamed axes.
  DenseSet<const Sum *> settled;
  for (const Sign &sign : signs)
    if (sign.pin && staticInputBehind(context.shapes.origins(), sign.pin->requirement))
      settled.insert(sign.size.sum());
  DenseSet<const Atom *> failingAxes;
  for (const Sign &sign : signs) {
    SmallVector<const Atom *, 4> axes = symbolsOf(sign.size);
    // After a failure, outputs and later Reshapes only inherit its sizes.
    bool isInherited = !sign.pin && llvm::any_of(axes, [&](const Atom *axis) { return failingAxes.contains(axis); });
    failingAxes.insert(axes.begin(), axes.end());
    bool isMisnamed =
        sign.pin && !constantAndOther(sign.pin->requirement).first.known() && !context.get<MisnamedAxes>().axes.empty();
    if (!isInherited && !isMisnamed && settled.insert(sign.size.sum()).second)
      report(context, sign);
  }
}

} // namespace

Rule rule() {
  return {
      .name = "frozen-axis",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Shapes,
      .summary = "An axis is declared dynamic, but the model works at one size only, or in a narrow range.",
      .doc = R"md(
Tracing turns any size that passes through Python into a constant. The model then passes the checker, loads, and fails
at every size but the example's. The finding points at the constant, which may be far from the node that fails.
The width of a state that the model gives back, such as a cache's head size, is only info.

The unsafe fix works out the traced example, and computes every constant that came from an axis, all at once:

| Constant | Is computed if |
|---|---|
| The target of a Reshape | one regrouping of the input's axes is simpler than all others |
| The target of an Expand, Resize, Tile or ConstantOfShape; a bound of a Range or of a slice of a table | the result meets a dynamic size, or restores one |
| A position on the axis | it is the length, the last index or the middle |
| A repeated value, a range, a grid, a triangular mask, an identity matrix | it meets a dynamic size, and its elements show which end stays |
| A divisor | it is the length of what was summed or counted |
| The window of a pool | the model needs the pool to give one element, so that it was a global one |

An axis is freed as a whole or not at all. The finding stays, with the reason, if a weight has the traced size, if a
constant has several readings, or if one that cannot be read resembles the traced size. Subgraphs and functions are not
rewritten. A constant that shows nothing of its origin, such as a padding, is not seen: compare the result with the
source model at another size.
)md",
      .help = "compute the size from the tensor's shape in the source model; if one size is all you need, make it "
              "static with --dim",
      .whyNoFix = "the size is built into a weight, or no one constant is to blame",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::frozen_axis
