#include "core/analysis/shapes/op_context.h"

#include <cmath>

namespace onnxlint {
namespace {

using Relation = Requirement::Relation;

/// Lower for the form that tells more.
std::pair<bool, unsigned> complexity(Dim dim) {
  if (!dim.isSymbolic())
    return {!dim.known(), dim.known() ? 0 : UINT_MAX};
  return {!dependsOnInputsAlone(dim), dim.sum()->size};
}

Dim simpler(Dim a, Dim b) { return complexity(b) < complexity(a) ? b : a; }

} // namespace

std::optional<Elements> OpContext::elements(size_t index) const {
  const Fact &fact = in(index);
  if (fact.hasValues)
    return Elements{Shape(fact.values), fact.denominator};
  constexpr size_t kLongestFloatList = 8;
  constexpr double kFinestStep = 1024, kLargest = 1 << 24;
  std::optional<SmallVector<double>> numbers = isFloat(fact.elem()) ? fact.numbers(kLongestFloatList) : std::nullopt;
  if (!numbers)
    return std::nullopt;
  auto fits = [&](double scale) {
    return llvm::all_of(*numbers, [&](double number) {
      return std::abs(number) <= kLargest && std::floor(number * scale) == number * scale;
    });
  };
  if (!fits(kFinestStep))
    return std::nullopt;
  Elements result;
  while (!fits(static_cast<double>(result.denominator)))
    result.denominator *= 2;
  for (double number : *numbers)
    result.values.push_back(static_cast<int64_t>(number * static_cast<double>(result.denominator)));
  return result;
}

std::optional<Shape> OpContext::list(size_t index, StringRef attributeName) const {
  if (const Attribute *given = attributeName.empty() ? nullptr : attribute(attributeName))
    return Shape(given->ints());
  const Fact &fact = in(index);
  if (fact.hasValues && fact.denominator == 1)
    return Shape(fact.values);
  if (std::optional<SmallVector<int64_t>> numbers = fact.ints())
    return Shape(ArrayRef(*numbers));
  std::optional<int64_t> length = fact.elementCount();
  if (length && *length <= static_cast<int64_t>(2 * limits::kRank))
    return Shape(*length);
  return std::nullopt;
}

std::optional<SmallVector<int64_t>> OpContext::constantList(size_t index, StringRef attributeName) const {
  if (const Attribute *given = attributeName.empty() ? nullptr : attribute(attributeName))
    return SmallVector<int64_t>(given->ints());
  return in(index).ints();
}

std::optional<SmallVector<int64_t>> OpContext::axesList(size_t index) {
  for (Dim value : in(index).values)
    if (value.isSymbolic() && value.range().high == INT64_MAX && dependsOnInputsAlone(value))
      fail({.kind = Fault::Kind::AxisRange,
            .message = str("{0} takes the size {1} as an axis, which is out of range at all but the smallest sizes",
                           *node.op, value),
            .operand = index,
            .mayNotHappen = true});
  return constantList(index, "axes");
}

Dim OpContext::scalar(size_t index) const {
  std::optional<Elements> content = elements(index);
  return content && content->values.size() == 1 ? exactDiv(content->values.front(), content->denominator) : Dim();
}

bool OpContext::isStated(size_t index) const {
  return node.operand(index) && isShapeStated(*node.operand(index), in(index));
}

std::string OpContext::role(size_t index) const {
  return schema.input(index) ? str("\"{0}\"", schema.input(index)->name) : str("operand {0}", index);
}

void OpContext::setElemFromAttribute(StringRef name, ElemType otherwise) {
  int64_t code = attribute(name) ? intAttribute(name) : static_cast<int64_t>(otherwise);
  if (attribute(name) && (code <= 0 || code >= kElemTypeCount))
    failAttribute(name, str("{0} = {1} names no data type", name, code));
  setElem(static_cast<ElemType>(code));
}

void OpContext::setShape(ArrayRef<Dim> dims, size_t index) {
  if (dims.size() > limits::kRank) {
    inference.exceed(str("a result of {0} has more than {1} axes", *node.op, limits::kRank));
    throw Failed();
  }
  Fact &result = out(index);
  result.ranked = true;
  auto isSame = [](Dim a, Dim b) { return a == b && a.origin() == b.origin(); };
  for (size_t operand = 0; operand < 2; ++operand)
    if (std::ranges::equal(dims, shape(operand), isSame)) {
      result.shape = shape(operand);
      return;
    }
  MutableArrayRef<Dim> stored = inference.arena().copy(dims);
  for (auto [position, size] : llvm::enumerate(stored))
    if (!size.known() || (size.isConstant() && size.offset() < 0))
      size = inference.dims().newSymbol(Atom::Kind::Opaque, "", node.result(index), position);
  result.shape = stored;
}

void OpContext::copyShape(size_t operand, size_t index) {
  out(index).ranked = in(operand).ranked;
  out(index).shape = shape(operand);
}

void OpContext::forward(size_t operand) {
  DataType type = out().type;
  out() = in(operand);
  out().type = type;
  out().absent = false;
}

bool OpContext::isSmall(size_t index) {
  const Fact &result = out(index);
  constexpr auto kLimit = static_cast<int64_t>(limits::kFoldedElements);
  return result.ranked &&
         llvm::all_of(result.shape, [&](Dim size) { return size.isConstant() && size.offset() <= kLimit; }) &&
         result.elementCount().value_or(INT64_MAX) <= kLimit;
}

void OpContext::setElements(const Elements &content, size_t index) {
  Fact &result = out(index);
  if (!isSmall(index) || result.elementCount() != std::ssize(content.values) || content.denominator > INT32_MAX)
    return;
  result.hasValues = true;
  result.values = inference.arena().copy(content.values);
  result.denominator = static_cast<int32_t>(content.denominator);
}

Dim OpContext::dataDependentSize(size_t position, size_t index) {
  if (std::optional<int64_t> count = inference.assumedCount(); count && !node.hasSubgraphs)
    return *count;
  return inference.dims().newSymbol(Atom::Kind::DataDependent, "", node.result(index), position);
}

bool OpContext::admits(Relation relation, Dim a, Dim b) {
  if (a.isConstant() && b.isConstant())
    return Requirement{relation, a, b}.holds(nullptr, false);
  if (a == b || inference.require({relation, a, b}, node).kind != Verdict::Kind::Never)
    return true;
  comparedSymbols_ = a.isSymbolic() && b.isSymbolic();
  return false;
}

Dim OpContext::equal(Dim a, Dim b, size_t operand, StringRef what, Fault::Kind kind) {
  if (a == b)
    return a;
  if (!admits(Relation::Equal, a, b))
    failShapes(kind, operand, str("needs {0} to match, but they are {1} and {2}", what, a, b));
  return simpler(a, b);
}

/// Adding or dropping axes of size 1 leaves no choice. Folding a vector up, or flattening, is a guess at the order.
Remedy OpContext::reshapingTo(size_t operand, ArrayRef<Dim> wanted) const {
  std::optional<int64_t> count = in(operand).elementCount();
  if (count.value_or(0) == 0 || product(wanted) != *count)
    return {};
  auto longAxes = [](ArrayRef<Dim> sizes) {
    return llvm::to_vector(llvm::make_filter_range(sizes, [](Dim size) { return size != 1; }));
  };
  bool keepsAxes = longAxes(shape(operand)) == longAxes(wanted);
  // Of one rank, [4, 1] may as well be the transpose of what was meant, with another operand at fault.
  if (rank(operand) == wanted.size() || (!keepsAxes && std::min(rank(operand), wanted.size()) != 1))
    return {};
  return {Remedy::Kind::ReshapeOperand, keepsAxes,
          llvm::to_vector<4>(llvm::map_range(wanted, std::mem_fn(&Dim::offset)))};
}

void OpContext::expectShape(size_t operand, ArrayRef<Dim> wanted, Fault::Kind kind) {
  if (!ranked(operand))
    return;
  auto matches = [&](Dim a, Dim b) { return admits(Relation::Equal, a, b); };
  if (!std::ranges::equal(shape(operand), wanted, matches))
    failShapes(kind, operand, str("needs {0} to have the shape {1}", role(operand), listed(wanted)),
               reshapingTo(operand, wanted));
}

void OpContext::expectParameter(size_t operand, ArrayRef<Dim> wanted, Fault::Kind kind) {
  if (!ranked(operand) || shape(operand) == wanted)
    return;
  std::optional<int64_t> needed = product(wanted).constant(), held = in(operand).elementCount();
  bool suffices = needed && (held ? held >= needed
                                  : rank(operand) != wanted.size() && product(shape(operand)).range().high > *needed);
  if (!suffices)
    return expectShape(operand, wanted, kind);
  report({.kind = kind,
          .message = str("{0} needs {1} to have the shape {2}, but it is {3}{4}", *node.op, role(operand),
                         listed(wanted), held == needed ? "" : "the larger ", in(operand)),
          .operand = operand,
          .remedy = reshapingTo(operand, wanted),
          .oddity = held == needed ? &oddity::kOperandInOtherShape : &oddity::kOversizedParameter});
}

void OpContext::expectAnyShape(size_t operand, ArrayRef<Shape> forms, Fault::Kind kind) {
  if (!ranked(operand))
    return;
  auto mayMatch = [](Dim a, Dim b) { return solve({Relation::Equal, a, b}).kind != Verdict::Kind::Never; };
  auto fitting = llvm::to_vector(llvm::make_filter_range(
      forms, [&](const Shape &form) { return std::ranges::equal(shape(operand), form, mayMatch); }));
  // Of several that may fit, none is required.
  if (fitting.size() == 1)
    expectShape(operand, fitting.front(), kind);
  if (!fitting.empty())
    return;
  const Shape *sameRank = llvm::find_if(forms, [&](const Shape &form) { return form.size() == rank(operand); });
  // Failing on a form of the right rank tells whether the axes' names are to blame.
  if (sameRank != forms.end())
    std::ignore = std::ranges::equal(shape(operand), *sameRank,
                                     [&](Dim a, Dim b) { return mayMatch(a, b) || admits(Relation::Equal, a, b); });
  failShapes(
      kind, operand,
      str("needs {0} to have the shape {1}", role(operand), joined(llvm::map_range(forms, listed<Shape>), " or ")));
}

void OpContext::expectList(size_t operand) {
  if (std::optional<int64_t> count = in(operand).elementCount(); count && rank(operand) != 1)
    return expectParameter(operand, Dim(*count), Fault::Kind::OperandRank);
  expectRank(operand, 1);
}

void OpContext::expectBothOrNeither(size_t first, size_t second) {
  if (has(first) != has(second))
    failOperand(Fault::Kind::MissingOperand, has(first) ? second : first,
                str("{0} needs both {1} and {2}, or neither", *node.op, role(first), role(second)));
}

void OpContext::expectAttributeIn(StringRef name, ArrayRef<int64_t> allowed) {
  for (int64_t value : intsAttribute(name))
    if (!llvm::is_contained(allowed, value))
      failAttribute(name, str("{0} = {1} must be {2} or {3}", name, *attribute(name), joined(allowed.drop_back()),
                              allowed.back()));
}

void OpContext::expectAttributeAtLeast(StringRef name, int64_t lowest) {
  if (llvm::any_of(intsAttribute(name), [&](int64_t value) { return value < lowest; }))
    failAttribute(name, str("{0} = {1} must be at least {2}", name, *attribute(name), lowest));
}

Dim OpContext::broadcast(Dim a, Dim b, size_t operand) {
  if (a == b || b == 1)
    return a;
  if (a == 1)
    return b;
  if (!admits(Relation::Broadcast, a, b))
    failShapes(Fault::Kind::ShapeMismatch, operand, str("cannot broadcast {0} with {1}", a, b));
  if (a.isConstant() || b.isConstant())
    return a.isConstant() ? a : b;
  if (!dependsOnInputsAlone(a) || !dependsOnInputsAlone(b))
    return {};
  // Either may be the one that is 1, unless they differ only where the node fails.
  Dim chosen = simpler(a, b), other = chosen == a ? b : a;
  auto isWidened = [](ArrayRef<int64_t> sizes) { return sizes[0] == 1 && sizes[1] != 1 && sizes[1] >= 0; };
  if (inference.verdictOn({Relation::Broadcast, a, b}).kind == Verdict::Kind::Limited &&
      !inference.canVanish(chosen - 1, {chosen, other}, isWidened))
    return chosen;
  // 0 and 1 broadcast to the smaller.
  auto areZeroAndOne = [](ArrayRef<int64_t> sizes) {
    return sizes[0] >= 0 && sizes[1] >= 0 && sizes[0] + sizes[1] == 1;
  };
  if (inference.dims().allowsEmptyInputs())
    return min(a, b).range().contains(0) ? Dim() : max(a, b);
  return inference.canVanish(min(a, b), {a, b}, areZeroAndOne) ? max(a, b) * min(min(a, b), 1) : max(a, b);
}

Shape OpContext::broadcast(ArrayRef<Dim> a, ArrayRef<Dim> b, size_t operand) {
  Shape result(a.size() >= b.size() ? a : b);
  for (size_t back = 1; back <= std::min(a.size(), b.size()); ++back)
    result[result.size() - back] = broadcast(a[a.size() - back], b[b.size() - back], operand);
  return result;
}

void OpContext::broadcastInto(size_t operand, ArrayRef<Dim> target) {
  bool fits = rank(operand) <= target.size();
  for (auto [size, wanted] : llvm::zip(llvm::reverse(shape(operand)), llvm::reverse(target)))
    fits = fits && (size == 1 || admits(size.isConstant() ? Relation::Equal : Relation::Broadcast, size, wanted));
  if (!fits)
    failShapes(Fault::Kind::ShapeMismatch, operand, str("cannot broadcast {0} to {1}", role(operand), listed(target)));
}

Dim OpContext::divide(Dim a, Dim b, size_t operand, StringRef what) {
  if (Dim exact = exactDiv(a, b); exact.known())
    return exact;
  if (!admits(Relation::Divisible, a, b))
    failShapes(Fault::Kind::ShapeMismatch, operand,
               str("needs {0} to be a multiple of {1}, but it is {2}", what, b, a));
  return floorDiv(a, b);
}

void OpContext::expectRank(size_t operand, size_t lowest, size_t highest) {
  if (!ranked(operand) || (rank(operand) >= lowest && rank(operand) <= highest))
    return;
  std::string wanted = lowest == highest          ? str("{0}", lowest)
                       : highest >= limits::kRank ? str("at least {0}", lowest)
                                                  : str("{0} to {1}", lowest, highest);
  Remedy remedy;
  if (std::optional<int64_t> count = in(operand).elementCount(); count == 1 && highest <= 1)
    remedy = {Remedy::Kind::ReshapeOperand, true,
              SmallVector<int64_t, 4>(rank(operand) > highest ? highest : lowest, 1)};
  else if (count && highest == 1 && lowest == 1 && llvm::is_contained(shape(operand), Dim(*count)))
    remedy = {Remedy::Kind::ReshapeOperand, true, {*count}};
  else if (rank(operand) > highest && rank(operand) - llvm::count(shape(operand), Dim(1)) == highest) {
    remedy = {Remedy::Kind::SqueezeOperand};
    for (auto [position, size] : llvm::enumerate(shape(operand)))
      remedy.values.append(size == 1 ? 1 : 0, static_cast<int64_t>(position));
  }
  failOperand(Fault::Kind::OperandRank, operand,
              str("{0} needs {1} to have rank {2}, but it is {3}", *node.op, role(operand), wanted, in(operand)),
              remedy);
}

void OpContext::expectOneElement(size_t operand) {
  if (ranked(operand) && !admits(Relation::Equal, product(shape(operand)), 1))
    failOperand(Fault::Kind::OperandRank, operand,
                str("{0} needs {1} to be one value, but it is {2}", *node.op, role(operand), in(operand)));
}

size_t OpContext::axis(int64_t value, size_t amongAxes, StringRef source) {
  auto count = static_cast<int64_t>(amongAxes);
  if (value < -count || value >= count)
    fail({.kind = Fault::Kind::AxisRange,
          .message = str("{0} has axis {1}, which is out of range for rank {2}", *node.op, value, count),
          .operand = schema.inputNamed(source),
          .attribute = schema.attribute(source) ? source : ""});
  return value < 0 ? value + count : value;
}

SmallVector<bool> OpContext::axisSet(ArrayRef<int64_t> values, size_t amongAxes, bool allowRepeats) {
  SmallVector<bool> named(amongAxes);
  for (int64_t value : values)
    if (std::exchange(named[axis(value, amongAxes, "axes")], true) && !allowRepeats)
      fail({.kind = Fault::Kind::AxisRange,
            .message = str("{0} names axis {1} twice", *node.op, value),
            .operand = schema.inputNamed("axes"),
            .attribute = "axes"});
  return named;
}

void OpContext::report(Fault fault) {
  hasFault_ = true;
  fault.node = &node;
  fault.schema = &schema;
  fault.restriction = restriction.check;
  fault.failsAtLoad |= restriction.failsAtLoad;
  fault.restsOnAxisNames = comparedSymbols_;
  inference.report(std::move(fault));
}

void OpContext::reportIfInferred(Fault fault, ArrayRef<size_t> operands) {
  if (!llvm::all_of(operands, [&](size_t index) { return isStated(index); }))
    fault.oddity = &oddity::kHiddenFromInference;
  report(std::move(fault));
}

void OpContext::reportMisread(StringRef name, const std::string &problem, Remedy remedy) {
  report({.kind = Fault::Kind::AttributeValue,
          .message = str("{0}: {1}", *node.op, problem),
          .attribute = name,
          .remedy = std::move(remedy),
          .oddity = &oddity::kMisreadAttribute});
}

void OpContext::fail(Fault fault) {
  report(std::move(fault));
  throw Failed();
}

void OpContext::failOperand(Fault::Kind kind, size_t operand, std::string message, Remedy remedy) {
  fail({.kind = kind, .message = std::move(message), .operand = operand, .remedy = std::move(remedy)});
}

void OpContext::failAttribute(StringRef name, std::string message, Remedy remedy) {
  fail({.kind = Fault::Kind::AttributeValue,
        .message = str("{0}: {1}", *node.op, message),
        .attribute = name,
        .remedy = std::move(remedy)});
}

void OpContext::failShapes(Fault::Kind kind, size_t operand, const std::string &problem, Remedy remedy) {
  size_t other = operand == 0 ? 1 : 0;
  std::string shapes = ranked(other) ? str("{0} and {1}", in(std::min(operand, other)), in(std::max(operand, other)))
                                     : str("{0}", in(operand));
  failOperand(kind, operand, str("{0} {1}: got {2}", *node.op, problem, shapes), std::move(remedy));
}

} // namespace onnxlint
