#include "core/lint/rule.h"
#include "core/support/limits.h"
#include "passes/retyping/casts.h"

namespace onnxlint::rules::malformed_attribute {
namespace {

/// The same numbers as another kind, if it can hold them.
std::optional<SmallVector<double>> numbersFor(const Attribute &attribute, AttrKind kind) {
  SmallVector<double> numbers(attribute.ints().begin(), attribute.ints().end());
  llvm::append_range(numbers, attribute.floats());
  if (double spelt = 0; attribute.stored == AttrKind::String && !attribute.asString().trim().getAsDouble(spelt))
    numbers.push_back(kind == AttrKind::Float ? roundTo(ElemType::Float, spelt) : spelt);
  if (const Tensor *tensor = attribute.stored == AttrKind::Tensor ? attribute.asTensor() : nullptr)
    numbers = readNumbers(*tensor, limits::kRank).value_or(SmallVector<double>());
  bool wantsInts = kind == AttrKind::Int || kind == AttrKind::Ints,
       wantsFloats = kind == AttrKind::Float || kind == AttrKind::Floats;
  if (numbers.empty() || (!isList(kind) && numbers.size() != 1) || (!wantsInts && !wantsFloats) ||
      llvm::any_of(numbers, [&](double value) {
        return roundTo(wantsInts ? ElemType::Int32 : ElemType::Float, value) != value;
      }))
    return std::nullopt;
  return numbers;
}

void check(const Fault &fault, RuleContext &context) {
  const Node &node = *fault.node;
  Diagnostic &diagnostic = context.report(fault, "{0}", fault.message);
  const Attribute *given = node.attribute(fault.attribute);
  AttrKind kind = fault.schema->attribute(fault.attribute)->kind;
  StringRef name = fault.attribute;
  auto replaceBy = [&](Safety safety, std::string title, std::function<Attribute(Rewriter &)> make) {
    diagnostic.fix(safety, std::move(title), [&node, name, make = std::move(make)](Rewriter &rewriter) {
      Attribute attribute = make(rewriter);
      rewriter.removeAttribute(node, name);
      rewriter.setAttribute(node, attribute);
    });
  };
  auto copies =
      llvm::make_filter_range(node.attributes, [&](const Attribute &attribute) { return attribute.name == name; });
  if (!llvm::hasSingleElement(copies)) {
    bool agree = llvm::all_of(copies, [&](const Attribute &copy) {
      return copy.stored == given->stored && copy.ints() == given->ints() && copy.floats() == given->floats() &&
             copy.strings() == given->strings() && copy.tensors().empty();
    });
    if (!node.hasSubgraphs)
      replaceBy(safeIf(agree), "keep the first", [given](Rewriter &) { return *given; });
  } else if (given->stored == kind && (given->count > 0 || isList(kind))) {
    replaceBy(safeIf(!given->hasSurplusValue), str("declare it as {0} alone", kind), [given, kind](Rewriter &) {
      Attribute attribute = *given;
      attribute.declared = kind;
      attribute.rest = std::exchange(attribute.hasSurplusValue, false) ? "" : attribute.rest;
      return attribute;
    });
  } else if (std::optional<SmallVector<double>> numbers = numbersFor(*given, kind)) {
    replaceBy(Safety::Safe, str("store it as {0}", kind), [=](Rewriter &rewriter) {
      if (kind == AttrKind::Int || kind == AttrKind::Ints)
        return rewriter.attribute<int64_t>(name, kind, SmallVector<int64_t>(numbers->begin(), numbers->end()));
      return rewriter.attribute<float>(name, kind, SmallVector<float>(numbers->begin(), numbers->end()));
    });
  } else if (std::optional<ElemType> elem = parseElemType(given->asString()); elem && name == "to") {
    replaceBy(Safety::Safe, "store the type's number",
              [=](Rewriter &rewriter) { return rewriter.intAttribute(name, static_cast<int64_t>(*elem)); });
  } else if (given->strings().size() == 1 && (kind == AttrKind::String || kind == AttrKind::Strings)) {
    replaceBy(Safety::Safe, str("store it as {0}", kind),
              [=](Rewriter &rewriter) { return rewriter.attribute(name, kind, given->strings()); });
  } else if (node.is("ConstantOfShape") && given->ints().size() + given->floats().size() == 1) {
    bool isWhole = given->floats().empty();
    double value = isWhole ? static_cast<double>(given->asInt()) : given->asFloat();
    ElemType expected = expectedElem(context, node.result());
    ElemType natural = isWhole ? ElemType::Int64 : ElemType::Float, elem = isPlainNumber(expected) ? expected : natural;
    replaceBy(safeIf((elem == natural ? elem == expected : isSurelyExpected(context, node.result(), elem)) &&
                     roundTo(elem, value) == value),
              str("store the value as a {0} tensor", elem), [=](Rewriter &rewriter) {
                return rewriter.tensorAttribute(name, makeNumberTensor(rewriter.arena(), elem, 1, value));
              });
  } else if (kind == AttrKind::Tensor && given->count > 0 && given->graphs().empty() && given->types().empty() &&
             node.is("Constant")) {
    // A bare number does not say how wide it is.
    ElemType natural = given->floats().empty() ? ElemType::Int64 : ElemType::Float;
    replaceBy(safeIf(!node.result() || !node.result()->isUsed() || !given->strings().empty() ||
                     expectedElem(context, node.result()) == natural),
              "store the value as a tensor",
              [=](Rewriter &rewriter) { return rewriter.tensorAttribute(name, tensorIn(*given, rewriter.arena())); });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "malformed-attribute",
      .fixes = Fixes::Sometimes,
      .summary = "An attribute has the wrong type, has no or several values, or is given twice.",
      .doc = R"md(
`onnx.helper.make_node` takes the type from the Python value, so `scales=[1, 2]` becomes integers where floats are
required. The fix stores the same value in the required type. It is unsafe if it has to choose between values.
)md",
      .help = "pass the Python type that the operator asks for, such as 2.0 for a float",
      .whyNoFix = "the value does not convert to the required type",
      .faults = {Fault::Kind::AttributeKind},
      .onFault = check,
  };
}

} // namespace onnxlint::rules::malformed_attribute
