#include "core/io/writer.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::duplicate_function {
namespace {

using Identity = std::tuple<StringRef, StringRef, StringRef>;
Identity identityOf(const Function &function) {
  return {canonicalDomain(function.domain), function.name, function.overload};
}

bool areIdentical(const Function &a, const Function &b) {
  std::optional<std::string> bytes = llvm::expectedToOptional(EncodedModel(a).bytes());
  return bytes && bytes == llvm::expectedToOptional(EncodedModel(b).bytes());
}

void check(RuleContext &context) {
  if (context.operators.duplicateFunctions().empty())
    return;
  DenseMap<Identity, const Function *> last;
  for (const Function *function : context.model.localFunctions())
    last[identityOf(*function)] = function;
  for (const Function *function : context.operators.duplicateFunctions())
    context
        .rate(
            context.report(*function->body, "the function {0}.{1} is defined twice", function->domain, function->name),
            oddity::kRepeatedFunction)
        .fix(safeIf(areIdentical(*function, *last.at(identityOf(*function)))), "keep the last definition",
             [function](Rewriter &rewriter) { rewriter.removeFunction(*function); });
}

} // namespace

Rule rule() {
  return {
      .name = "duplicate-function",
      .fixes = Fixes::Always,
      .phase = FixPhase::Structure,
      .summary = "Two local functions have the same domain, name and overload.",
      .doc = "The checker and the newest ONNX Runtime refuse it; older releases call the last one. Keeping that one "
             "is safe if the two are identical.",
      .help = "when merging models, rename the functions of one",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::duplicate_function
