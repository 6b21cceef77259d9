#include "core/lint/rule.h"

namespace onnxlint::rules::invalid_attribute_reference {
namespace {

void check(const Node &node, RuleContext &context) {
  for (const Attribute &attribute : node.attributes) {
    if (attribute.reference.empty())
      continue;
    const Function &function = node.function();
    if (function.isMain)
      context.rate(context.report({node, attribute.name},
                                  "the attribute \"{0}\" refers to \"{1}\" outside any function", attribute.name,
                                  attribute.reference),
                   oddity::kStrayAttributeReference);
    else if (!llvm::is_contained(function.attributeNames, attribute.reference) &&
             !findAttribute(function.attributeDefaults, attribute.reference))
      context.report({node, attribute.name}, "the function {0} declares no attribute \"{1}\"{2}", function.name,
                     attribute.reference, didYouMean(nearestName(attribute.reference, function.attributeNames)));
  }
}

} // namespace

Rule rule() {
  return {
      .name = "invalid-attribute-reference",
      .summary = "An attribute refers to a function attribute that does not exist.",
      .doc = "`ref_attr_name` is allowed only in a function's body, and must name one of that function's attributes. "
             "Outside a function, ONNX Runtime reads it as 0.",
      .help = "declare the attribute on the function or, when inlining by hand, substitute its value",
      .whyNoFix = "the file does not hold the value",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::invalid_attribute_reference
