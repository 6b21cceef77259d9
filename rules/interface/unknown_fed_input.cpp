#include "core/analysis/feed.h"
#include "core/lint/rule.h"
#include "passes/declarations.h"

namespace onnxlint::rules::unknown_fed_input {
namespace {

void check(RuleContext &context) {
  for (const auto &[fed, meant] : context.get<FeedMatch>().unknown) {
    if (!meant) {
      auto names =
          llvm::map_range(context.model.graph().inputs, [](const Declaration *input) { return input->value->name; });
      context.report(context.model.graph(), "the feed has \"{0}\", but the model has no such input", fed->name)
          .note("its inputs are " +
                joined(llvm::make_range(names.begin(),
                                        std::next(names.begin(), std::min<ptrdiff_t>(12, llvm::size(names))))));
      continue;
    }
    context
        .report(*meant, "the feed has \"{0}\", but the model has no such input{1}", fed->name,
                didYouMean(meant->value->name))
        .help("feed it under the model's name, or set {inputs} when exporting; an output of the same name makes some "
              "exporters rename the input")
        .fix(Safety::Unsafe, str("rename the input to \"{0}\"", fed->name),
             [value = meant->value, name = fed->name](Rewriter &rewriter) { claimName(rewriter, *value, name); });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "unknown-fed-input",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Interface,
      .summary = "The stated feed has a name that is no input of the model.",
      .doc = R"md(
ONNX Runtime refuses such a feed with "Invalid input name". Exporters drop an input that tracing never used, and rename
one whose name is taken. The unsafe fix renames the input that was most likely meant, and any output in its way.
)md",
      .help = "leave it out of the feed; if the model should use it, pass it in the example arguments when exporting",
      .whyNoFix = "the graph has nothing that would read it",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::unknown_fed_input
