#include "core/lint/rule.h"
#include "passes/declarations.h"

namespace onnxlint::rules::invalid_function {
namespace {

void checkOutputs(RuleContext &context, const Function &function) {
  DenseSet<const Value *> seen;
  for (const Declaration *output : function.body->outputs)
    if (!seen.insert(output->value).second && output->value->producer)
      context.report(*output, "the function {0} returns \"{1}\" twice", function.name, output->value->name)
          .fix(Safety::Safe, "pass it through an Identity",
               [output](Rewriter &rewriter) { returnThroughIdentity(rewriter, *output); });
}

void checkAttributes(RuleContext &context, const Function &function) {
  DenseSet<StringRef> seen;
  auto see = [&](StringRef name) {
    if (!seen.insert(name).second)
      context.rate(
          context.report(*function.body, "the function {0} declares the attribute \"{1}\" twice", function.name, name),
          oddity::kRepeatedFunctionAttribute);
  };
  llvm::for_each(function.attributeNames, see);
  for (const Attribute &attribute : function.attributeDefaults) {
    see(attribute.name);
    if (!attribute.reference.empty())
      context.report(*function.body, "the default of \"{0}\" in the function {1} refers to another attribute",
                     attribute.name, function.name);
  }
}

void check(RuleContext &context) {
  for (const Function *function : context.model.localFunctions()) {
    if (function->name.empty())
      context.report(*function->body, "a local function has no name");
    checkOutputs(context, *function);
    checkAttributes(context, *function);
  }
}

} // namespace

Rule rule() {
  return {
      .name = "invalid-function",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Structure,
      .summary = "A local function has no name, or repeats an output or an attribute.",
      .doc = "The checker refuses each of these, and ONNX Runtime a repeated output. Copying that output is safe.",
      .help = "give the function, and each of its outputs and attributes, a name of its own",
      .whyNoFix = "the file does not say what the declaration should be",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::invalid_function
