#include "core/analysis/ranges/bounds.h"
#include "core/analysis/ranges/input_trace.h"
#include "core/lint/rule.h"
#include "passes/opset/conversion.h"

namespace onnxlint::rules::overwriting_scatter {
namespace {

constexpr int64_t kFirstOpsetWithReduction = 16;

/// How two updates come to have one place; empty if that cannot be shown.
std::string describeRepeat(const RuleContext &context, const Node &node) {
  const Fact &indices = context.operandFact(node, 1);
  bool takesTuples = node.is("ScatterND");
  size_t axis = fromFront(node.intAttribute("axis", 0), indices.rank());
  if (axis >= indices.rank())
    return "";
  Dim rivals = takesTuples ? product(indices.shape.drop_back()) : indices.shape[axis];
  if (rivals.range().high < 2)
    return "";
  if (std::optional<SmallVector<int64_t>> places = indices.ints(); places && Dim(std::ssize(*places)) == rivals) {
    llvm::sort(*places);
    const auto *repeat = std::ranges::adjacent_find(*places);
    return repeat == places->end() ? "" : str("its indices hold {0} twice", *repeat);
  }
  std::optional<InputTrace> trace = traceToInput(node.operand(1), context.instance());
  return trace ? str("\"{0}\" names a place twice", trace->input->name) : "";
}

/// One number for every place that is named, however often, is a mask. With ones it is a histogram as likely as not.
bool marksPlaces(const RuleContext &context, const Node &node) {
  std::optional<double> update = context.get<Bounds>().of(node.operand(2)).only();
  return update && *update != 1;
}

bool isOverwritingSum(const RuleContext &context, const Node &node) {
  const Node *user = node.result() ? node.result()->soleUser() : nullptr;
  return node.op->inDefaultDomain && node.stringAttribute("reduction", "none") == "none" && user && user->is("Add") &&
         context.get<Bounds>().of(node.operand(0)).only() == 0 && !marksPlaces(context, node);
}

void check(const Node &node, RuleContext &context) {
  std::string repeat = isOverwritingSum(context, node) ? describeRepeat(context, node) : "";
  if (repeat.empty())
    return;
  Diagnostic &diagnostic =
      context.report(node, "{0} into zeros is added on, but keeps only one update when {1}", *node.op, repeat);
  auto accumulate = [&node](Rewriter &rewriter) {
    rewriter.setAttribute(node, rewriter.stringAttribute("reduction", "add"));
  };
  if (node.function().opset() >= kFirstOpsetWithReduction) {
    diagnostic.fix(Safety::Unsafe, "set reduction to \"add\"", accumulate);
  } else if (const opset::ModelPlan &plan = context.get<opset::Conversions>().toOpset(kFirstOpsetWithReduction);
             plan.isPossible()) {
    diagnostic.fixModel({}, Safety::Unsafe, "convert to opset 16, and set reduction to \"add\"",
                        [&plan, accumulate](Rewriter &rewriter) {
                          plan.apply(rewriter);
                          accumulate(rewriter);
                        });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "overwriting-scatter",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "A scatter that is meant to accumulate overwrites repeated indices.",
      .doc = R"md(
Histograms and sums over a graph's edges come out too low. `index_put_(..., accumulate=True)`, `index_add_` and, before opset 16, `scatter_add_`
are exported as a scatter into zeros and an Add, which is right only while no index repeats. Use `scatter_add` and opset 16 or later. The unsafe
fix sets the scatter's `reduction`.
)md",
      .help = "use scatter_add, and export with opset 16 or later",
      .whyNoFix = "the model cannot be converted to opset 16",
      .operators = "Scatter ScatterElements ScatterND",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::overwriting_scatter
