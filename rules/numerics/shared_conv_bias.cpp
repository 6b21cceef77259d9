#include "core/lint/rule.h"
#include "core/support/limits.h"

namespace onnxlint::rules::shared_conv_bias {
namespace {

bool isBiasOfConv(const Use &use) { return use.index() == 2 && use.user->is("Conv"); }

void check(const Graph &graph, RuleContext &context) {
  for (const Value *bias : graph.initializers) {
    DenseMap<const Value *, const Node *> readers;
    for (const Use &use : llvm::make_filter_range(bias->uses(), isBiasOfConv)) {
      const Node *other = readers.try_emplace(use.user->operand(0), use.user).first->second;
      // A bias may be shared on purpose. One that folding made is named after the input, which is how two come to
      // clash.
      const Value *input = use.user->operand(0);
      if (other->operand(1) == use.user->operand(1) || !input || bias->name != (input->name + "_bias").str())
        continue;
      // Exporters merge equal initializers, and untrained biases are equal.
      std::optional<double> first;
      if (context.fact(bias).findNumber(
              [&](double value) { return std::exchange(first, value).value_or(value) != value; }))
        context.report(use, "two Convs with different weights share the bias \"{0}\"", bias->name)
            .note(str("{0} is the other", describe(*other)));
      break;
    }
  }
}

} // namespace

Rule rule() {
  return {
      .name = "shared-conv-bias",
      .severity = Severity::Warning,
      .summary = "Two Convs on one input have their own weights but the same bias.",
      .doc = R"md(
Some versions of the dynamo exporter give the same name to the biases that they make when folding batch normalisation
into two such Convs, so one is lost. The model runs, and is wrong. A bias that is shared on purpose looks the same in
its values, so one is reported only if it also has the name that folding gives it.
)md",
      .help = "upgrade onnxscript, or export with optimize=False",
      .whyNoFix = "the lost bias is not in the file",
      .onGraph = check,
  };
}

} // namespace onnxlint::rules::shared_conv_bias
