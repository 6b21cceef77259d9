#include "core/analysis/ranges/bounds.h"
#include "core/analysis/ranges/input_trace.h"
#include "core/lint/harm_report.h"
#include "passes/precision/quantization_grid.h"

namespace onnxlint::rules::saturated_quantization {
namespace {

void checkBias(const Node &node, size_t operand, RuleContext &context) {
  const Fact &bias = context.operandFact(node, operand);
  // A quantiser that clips in float stops a few levels short of the end.
  auto isAtEnd = [](double level) { return std::abs(level) >= INT32_MAX - 128; };
  if (std::optional<Fact::Element> stuck = bias.elem() == ElemType::Int32 ? bias.findNumber(isAtEnd) : std::nullopt)
    context
        .report(node.operands[operand], "the quantised bias is stuck at {0} in channel {1}", roughly(stuck->value),
                stuck->index)
        .help("a channel of tiny weights makes the bias's scale too small; raise that channel's scale, or quantise per "
              "tensor");
}

/// Quantisers drop a Relu, and let the zero point do its work. Nobody puts one after these.
bool needsNegatives(const RuleContext &context, const Value *value) {
  const Node *producer = value->producer;
  if (!producer || context.fact(beforeLayoutChanges(value)).constant)
    return true;
  return !hasTrait(*producer, Trait::MarksPrecision) && operationOf(*producer) == Operation::Other &&
         (hasTrait(*producer, Trait::IsPointwise) || hasTrait(*producer, Trait::Squashes));
}

/// Calibration clips outliers on purpose, so only the loss of a whole sign counts, or of most of a known range.
Diagnostic *reportBounds(RuleContext &context, const Node &node, const Grid &grid) {
  const Value *data = node.operand(0);
  if (grid.span.high > 0 && (grid.span.low < 0 || !needsNegatives(context, data)))
    return nullptr;
  const Range &bounds = context.get<Bounds>().of(data);
  double margin = 2 * grid.step;
  const char *sign = nullptr;
  if (grid.span.low >= 0 && bounds.low < -margin && (bounds.high <= 0 || std::isfinite(bounds.low)))
    sign = "negative";
  else if (grid.span.high <= 0 && bounds.high > margin &&
           (bounds.low >= 0 || (needsNegatives(context, data) && bounds.isBounded())))
    sign = "positive";
  bool wasCalibrated = data->producer && !context.fact(beforeLayoutChanges(data)).constant &&
                       !hasTrait(*data->producer, Trait::Squashes) && bounds.low < 0 && bounds.high > 0 &&
                       context.get<Bounds>().of(data->producer->operand(0)).isBounded();
  if (!sign || wasCalibrated)
    return nullptr;
  return &context.report(*grid.scale, "{0} holds {1} to {2} only, so every {3} number in \"{4}\" becomes 0", *node.op,
                         roughly(grid.span.low), roughly(grid.span.high), sign, data->name);
}

/// For a weight, or an input that is only scaled and shifted.
Diagnostic *reportSamples(RuleContext &context, const Node &node, const Grid &grid) {
  const Value *data = node.operand(0);
  auto report = [&](const Range *range, const std::string &when, bool isMask) -> Diagnostic * {
    for (const Sample &sample : range ? ArrayRef(range->samples) : ArrayRef<Sample>()) {
      double kept = std::clamp(sample.value, grid.span.low, grid.span.high);
      // A filler still masks if it stays very negative.
      bool isLost = isMask ? kept == 0 : std::abs(kept) < std::abs(sample.value) / 2;
      if (sample.isFinite() && isLost && std::abs(sample.value - kept) > 2 * grid.step)
        return &context.report(*grid.scale, "{0} clips {2} to {1} {3}", *node.op, roughly(kept), roughly(sample.value),
                               when);
    }
    return nullptr;
  };
  if (context.fact(data).constant)
    return report(&context.get<Bounds>().of(data), "in a constant", context.fact(data).elementCount() == 1);
  std::optional<InputTrace> trace = traceToInput(data, context.instance());
  if (!trace)
    return nullptr;
  for (const Trial &trial : context.get<Trials>().all)
    if (const Witness::Fill *fill = trial.witness.fillOf(trace->input); fill && (fill->isStated || fill->isMask))
      if (const Range *range = trial.find(data))
        if (Diagnostic *diagnostic = report(range, trial.witness.describe(range->grounds), fill->isMask))
          return diagnostic;
  return nullptr;
}

void check(const Node &node, RuleContext &context) {
  constexpr size_t kConvBias = 8, kGemmBias = 6;
  if (node.op->name != "QuantizeLinear")
    return checkBias(node,
                     node.op->name == "QLinearConv" ? kConvBias
                     : node.op->name == "QGemm"     ? kGemmBias
                                                    : 0,
                     context);
  std::optional<Grid> grid = node.operand(0) ? resultGrid(context, node) : std::nullopt;
  Diagnostic *diagnostic = grid ? reportBounds(context, node, *grid) : nullptr;
  if (grid && !diagnostic)
    diagnostic = reportSamples(context, node, *grid);
  if (diagnostic)
    offerRescaling(context, *diagnostic, node, *grid);
}

} // namespace

Rule rule() {
  return {
      .name = "saturated-quantization",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "A quantised range cuts off a sign, a mask, a bias or much of a stated input.",
      .doc = R"md(
The quantised model runs, and is far off for some inputs. A zero point at the end of its type turns one sign into 0, which is right in
place of a Relu and wrong after Tanh or LogSoftmax. Calibration on images from 0 to 1 cuts off those from 0 to 255, which `--range` shows.
Calibration with no padding leaves no room for the mask. A bias that does not fit int32 sticks at its end.

Calibrate with inputs that are prepared as in use, padding included. The unsafe fix chooses a new scale and zero point after a Softmax,
Sigmoid or Tanh.
)md",
      .help = "calibrate with inputs like those in use, padding included",
      .whyNoFix = "the right scale needs calibration",
      .operators = "QuantizeLinear DequantizeLinear QGemm QLinearConv",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::saturated_quantization
