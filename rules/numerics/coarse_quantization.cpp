#include "core/analysis/ranges/bounds.h"
#include "core/analysis/ranges/input_trace.h"
#include "core/lint/rule.h"
#include "core/support/limits.h"
#include "passes/precision/quantization_grid.h"

namespace onnxlint::rules::coarse_quantization {
namespace {

/// A tensor that spans fewer steps than this keeps next to nothing. Beside a larger term, only one that vanishes
/// counts.
constexpr double kFewestSteps = 3, kFewestStepsOfTerm = 0.5;
/// Two scores this far apart weigh 1 to 3,000.
constexpr double kWidestUsefulStep = 8;

/// All or some of what is being quantised.
struct Part {
  const Value *value;
  Range bounds;
  double fewestSteps;
};

/// A mask needs two levels only, and a weight beside data may well be negligible.
bool carriesData(const RuleContext &context, const Value *value) {
  std::optional<InputTrace> trace = traceToInput(value, context.instance());
  const Fact &source = context.fact(trace ? trace->input : beforeLayoutChanges(value));
  return !source.constant && !source.hasValues &&
         (isFloat(source.elem()) || source.elem() == ElemType::UInt8 || source.elem() == ElemType::Int8);
}

void collectParts(const RuleContext &context, const Value *value, double fewestSteps, int depth,
                  llvm::SmallVectorImpl<Part> &parts) {
  if (depth == 0 || carriesData(context, value))
    parts.push_back({value, context.get<Bounds>().of(value), fewestSteps});
  const Node *node = value ? value->producer : nullptr;
  constexpr int kDeepest = 3;
  if (!node || depth == kDeepest)
    return;
  bool adds = operationOf(*node) == Operation::Add || operationOf(*node) == Operation::Subtract;
  bool keepsNumbers = hasTrait(*node, Trait::Reshapes) || node->is("Transpose");
  if (!adds && !keepsNumbers && !node->is("Concat") && !node->is("Where"))
    return;
  for (const Use &use : node->operands.slice(node->is("Where") && !node->operands.empty() ? 1 : 0)
                            .take_front(keepsNumbers ? 1 : limits::kRank))
    collectParts(context, use.value, adds ? kFewestStepsOfTerm : fewestSteps, depth + 1, parts);
}

SmallVector<Part> partsOf(const RuleContext &context, const Node &node) {
  SmallVector<Part> parts;
  if (node.op->name == "QuantizeLinear") {
    const Fact &data = context.operandFact(node, 0);
    if (data.constant || carriesData(context, node.operand(0)))
      collectParts(context, node.operand(0), kFewestSteps, 0, parts);
    return parts;
  }
  bool adds = node.op->name == "QLinearAdd";
  size_t first = adds ? 0 : 2, end = adds ? 4 : node.op->name == "QLinearConcat" ? node.operands.size() : 0;
  for (size_t index = first; index < end; index += 3)
    if (std::optional<Grid> grid = operandGrid(context, node, index); grid && carriesData(context, node.operand(index)))
      parts.push_back({node.operand(index), grid->span, adds ? kFewestStepsOfTerm : kFewestSteps});
  return parts;
}

/// The Softmax, Sigmoid or Tanh that reads the quantised numbers.
const Node *squashingReader(const Value *value, int depth = 0) {
  constexpr int kDeepest = 4;
  if (!value || depth == kDeepest)
    return nullptr;
  for (const Use &use : value->uses()) {
    const Node &user = *use.user;
    bool passesOn = hasTrait(user, Trait::Reshapes) || user.op->name == "DequantizeLinear" || user.is("Cast");
    if (const Node *reader = use.index() > 0                   ? nullptr
                             : hasTrait(user, Trait::Squashes) ? &user
                             : passesOn                        ? squashingReader(user.result(), depth + 1)
                                                               : nullptr)
      return reader;
  }
  return nullptr;
}

/// The length of the rows of a Softmax that leaves most levels unused, and whose mean weight rounds to 0.
std::optional<int64_t> starvedRowLength(const RuleContext &context, const Node &node, const Grid &grid) {
  constexpr double kMostlyUnused = 16;
  const Node *softmax = node.op->name == "QuantizeLinear" && node.operand(0) ? node.operand(0)->producer : nullptr;
  if (!softmax || !softmax->is("Softmax") || grid.span.width() < kMostlyUnused)
    return std::nullopt;
  Dim length = product(softmaxAxes(*softmax, context.operandFact(*softmax, 0)));
  auto shortest = static_cast<int64_t>(std::min(std::floor(2 / grid.step), 0x1p40)) + 1;
  return length.range().high >= shortest ? std::optional(std::max(length.range().low, shortest)) : std::nullopt;
}

/// A branch may be negligible beside the others, and a mask is exact with a step of 1. A probability or an output
/// counts, and so does what is lost to a step that no activation needs.
bool matters(const RuleContext &context, const Node &node, const Grid &grid, const Part &part) {
  // What is nearly constant has little to lose.
  if (part.bounds.width() < std::max(-part.bounds.low, part.bounds.high) / 2)
    return false;
  const Value *source = beforeLayoutChanges(part.value);
  bool isProbability = source && source->producer && hasTrait(*source->producer, Trait::Squashes);
  if (grid.step >= kWidestUsefulStep || part.fewestSteps == kFewestStepsOfTerm)
    return grid.step >= kWidestUsefulStep;
  bool isWholeOperand = part.value == node.operand(0);
  return isProbability || context.fact(part.value).constant ||
         (grid.step != 1 && (isWholeOperand || reachesOutput(node.result())));
}

Diagnostic *reportStep(RuleContext &context, const Node &node, const Grid &grid) {
  std::string step = roughly(grid.step);
  for (const Part &part : partsOf(context, node))
    if (const Range &bounds = part.bounds;
        bounds.width() > 0 && bounds.width() < part.fewestSteps * grid.step && matters(context, node, grid, part))
      return &context.report(*grid.scale, "{0} has a step of {1}, but all of \"{2}\" lies between {3} and {4}",
                             *node.op, step, part.value->name, roughly(bounds.low), roughly(bounds.high));
  if (const Node *reader = grid.step >= kWidestUsefulStep ? squashingReader(node.result()) : nullptr)
    return &context.report(*grid.scale, "{0} has a step of {1}, but {2} needs differences of about 1", *node.op, step,
                           describe(*reader));
  if (std::optional<int64_t> length = starvedRowLength(context, node, grid))
    return &context
                .report(*grid.scale, "{0} has a step of {1}, so a Softmax of {2} equal scores rounds to all 0",
                        *node.op, step, *length)
                .note(str("the levels of {0} reach {1}, where 1 would do", grid.levels, roughly(grid.span.high)));
  return nullptr;
}

void check(const Node &node, RuleContext &context) {
  constexpr double kSentinel = 1e30;
  std::optional<Grid> grid = resultGrid(context, node);
  Diagnostic *diagnostic = grid ? reportStep(context, node, *grid) : nullptr;
  if (!diagnostic)
    return;
  if (grid->span.low < -kSentinel)
    diagnostic->note(str("a mask's filler of about {0} seems to have set the scale", roughly(grid->span.low)))
        .help("quantise only the MatMuls, with op_types_to_quantize=[\"MatMul\"], or fill the mask with -50 before "
              "calibrating");
  offerRescaling(context, *diagnostic, node, *grid);
}

} // namespace

Rule rule() {
  return {
      .name = "coarse-quantization",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "A quantisation step is as large as the numbers that matter, which it destroys for every input.",
      .doc = R"md(
The quantised model runs, and its embeddings are noise or its scores are all 0. One scale must cover a whole tensor, so its largest
part sets the step:

| Cause | In the source, or when quantising |
|---|---|
| An attention mask's filler of -3.4e38 is added to the scores | Quantise only MatMul, or use a filler such as -50 |
| Boxes in pixels are joined to scores between 0 and 1 | Exclude the last Concat, or give two outputs |
| A 16-bit Softmax kept the 8-bit scale of 1/256 | Calibrate it |

The unsafe fix chooses a new scale where no calibration is needed: after a Softmax, Sigmoid or Tanh. A scale for each channel is not checked.
)md",
      .help = "leave this node in float, with nodes_to_exclude, or bring its parts to one magnitude",
      .whyNoFix = "the right scale needs calibration",
      .operators = "QuantizeLinear QLinearAdd QLinearConcat QLinearConv QLinearMatMul QLinearMul QLinearWhere",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::coarse_quantization
