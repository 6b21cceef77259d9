#include "core/lint/fault_report.h"
#include "core/lint/rule.h"
#include "passes/retyping/casts.h"

#include <llvm/ADT/Sequence.h>

namespace onnxlint::rules::invalid_attribute_value {
namespace {

Remedy setInts(ArrayRef<int64_t> values) { return {Remedy::Kind::SetInts, true, SmallVector<int64_t, 4>(values)}; }

/// Reads the attribute as the framework that the model came from would.
Remedy frameworkReading(const RuleContext &context, const Node &node, const Attribute &attribute) {
  ArrayRef<int64_t> given = attribute.ints();
  int64_t count = std::ssize(given);
  auto has = [&](auto predicate) { return llvm::any_of(given, predicate); };
  if (attribute.name == "perm" && has([](int64_t axis) { return axis < 0; })) {
    Remedy remedy =
        setInts(llvm::to_vector(llvm::map_range(given, [&](int64_t axis) { return axis < 0 ? axis + count : axis; })));
    return std::ranges::is_permutation(remedy.values, llvm::to_vector(llvm::seq(count))) ? remedy : Remedy{};
  }
  if (attribute.name == "strides" || attribute.name == "dilations") {
    if (count > 0 && !has([](int64_t step) { return step != 0; }))
      return {Remedy::Kind::RemoveAttribute, attribute.name == "dilations"};
    // TensorFlow lists the batch and channel axes too, with the channels second or last.
    if (count > 2 && given.size() == context.operandFact(node, 0).rank() && given.front() == 1 &&
        (given[1] == 1 || given.back() == 1)) {
      Remedy remedy = setInts(given[1] == 1 ? given.drop_front(2) : given.drop_front().drop_back());
      remedy.isCertain = llvm::all_equal(remedy.values);
      return remedy;
    }
  }
  if (attribute.name == "auto_pad" && attribute.asString().equals_insensitive("SAME"))
    return {.kind = Remedy::Kind::SetString, .text = "SAME_UPPER"};
  if (ElemType expected =
          node.is("Cast") && attribute.name == "to" ? expectedElem(context, node.result()) : ElemType::Undefined;
      isKnown(expected))
    return {Remedy::Kind::SetInt, isSurelyExpected(context, node.result(), expected), {static_cast<int64_t>(expected)}};
  return {};
}

void check(const Fault &fault, RuleContext &context) {
  const Node &node = *fault.node;
  const Attribute *attribute = node.attribute(fault.attribute);
  Fault remedied = fault;
  if (attribute && fault.remedy.kind == Remedy::Kind::None)
    remedied.remedy = frameworkReading(context, node, *attribute);
  Diagnostic *diagnostic = describeFault(remedied, context);
  const Tensor *fill = attribute && node.is("ConstantOfShape") ? attribute->asTensor() : nullptr;
  if (diagnostic && fill && fill->elementCount() == 1 && fill->dims.size() != 1 && !fill->external && !fill->sparse)
    diagnostic->fix(Safety::Safe, "give the value the shape [1]", [&node, fill](Rewriter &rewriter) {
      Arena &arena = rewriter.arena();
      const Tensor *flat =
          arena.make(Tensor{.elem = fill->elem, .dims = arena.copy(ArrayRef<int64_t>{1}), .payloads = fill->payloads});
      rewriter.setAttribute(node, rewriter.tensorAttribute("value", flat));
    });
}

} // namespace

Rule rule() {
  return {
      .name = "invalid-attribute-value",
      .fixes = Fixes::Sometimes,
      .summary = "An attribute has an illegal value, or contradicts another or the node's weights.",
      .doc = R"md(
The checker passes most of these, and a runtime refuses them at load or at the first run. The fix is safe where the
operands leave one sensible value, as a Conv's weight does for `kernel_shape`.
)md",
      .help = "compare the attribute with its operator's documentation at this opset",
      .whyNoFix = "more than one value would be legal",
      .faults = {Fault::Kind::AttributeValue},
      .onFault = check,
  };
}

} // namespace onnxlint::rules::invalid_attribute_value
