#include "core/families/families.h"

namespace onnxlint::families {
namespace {

Dim lengthOf(const Fact &fact) { return fact.sequence ? fact.sequence->length : Dim(); }
ArrayRef<Fact> itemsOf(const Fact &fact) { return fact.sequence ? fact.sequence->items : ArrayRef<Fact>(); }

/// `item` is what all the items have in common.
void setSequence(OpContext &op, const Fact &item, Dim length, ArrayRef<Fact> items = {}) {
  Arena &arena = op.inference.arena();
  op.out() = item.typeAndShape();
  op.out().type = item.type.known() ? DataType{Container::Sequence, item.elem()} : DataType{};
  op.out().sequence =
      arena.make(SequenceFact{length, arena.copy(items.size() <= limits::kFoldedElements ? items : ArrayRef<Fact>())});
}

void setItems(OpContext &op, ArrayRef<Fact> items) {
  Fact common = items.front();
  common.type.container = common.type.known() ? Container::Sequence : Container::Unknown;
  for (const Fact &item : items.drop_front())
    common = either(op, common, item);
  setSequence(op, common, std::ssize(items), items);
}

void inferEmpty(OpContext &op) {
  op.setElemFromAttribute("dtype", ElemType::Float);
  setSequence(op, Fact{op.out().type}, 0);
}

void inferConstruct(OpContext &op) {
  setItems(op,
           llvm::to_vector<4>(llvm::map_range(op.node.operands, [&](const Use &use) { return op.in(use.index()); })));
}

void inferInsert(OpContext &op) {
  if (op.in(0).type.known() && op.in(1).type.known() && op.in(0).elem() != op.in(1).elem())
    op.failOperand(Fault::Kind::OperandValue, 1,
                   str("SequenceInsert cannot put {0} into {1}", op.in(1).type, op.in(0).type));
  SmallVector<Fact, 4> items(itemsOf(op.in(0)));
  if (!op.has(2) && lengthOf(op.in(0)) == std::ssize(items)) {
    items.push_back(op.in(1));
    return setItems(op, items);
  }
  setSequence(op, either(op, op.in(0), op.in(1)), lengthOf(op.in(0)) + 1);
}

void inferAt(OpContext &op) {
  const Fact &sequence = op.in(0);
  op.setElem(sequence.elem());
  if (sequence.ranked)
    op.setShape(sequence.shape);
  std::optional<int64_t> index = op.scalar(1).constant();
  if (!index)
    return;
  if (!op.canBeAtMost(*index < 0 ? -Dim(*index) : Dim(*index) + 1, lengthOf(sequence)))
    op.failOperand(Fault::Kind::IndexRange, 1,
                   str("SequenceAt has the index {0}, but the sequence has length {1}", *index, lengthOf(sequence)));
  ArrayRef<Fact> items = itemsOf(sequence);
  if (auto position = static_cast<size_t>(*index) + (*index < 0 ? items.size() : 0); position < items.size())
    op.out() = items[position];
}

void inferSplitToSequence(OpContext &op) {
  Fact item{op.in(0).type};
  if (!op.ranked(0) || (op.has(1) && !op.ranked(1)))
    return setSequence(op, item, {});
  Shape shape(op.shape(0));
  size_t axis = op.axis(op.intAttribute("axis"), shape.size());
  op.expectRank(1, 0, 1);
  auto withSize = [&](Dim size) {
    shape[axis] = size;
    return Fact{.type = item.type, .ranked = true, .shape = op.inference.arena().copy(shape)};
  };
  Dim whole = shape[axis];
  if (!op.has(1)) {
    item = withSize(1);
    if (op.intAttribute("keepdims") == 0) {
      shape.erase(shape.begin() + axis);
      item.shape = op.inference.arena().copy(shape);
    }
    return setSequence(op, item, whole);
  }
  Shape sizes = op.rank(1) == 1 ? op.list(1).value_or(Shape()) : Shape();
  Dim chunk = op.rank(1) == 0 ? op.scalar(1) : Dim(), count = ceilDiv(whole, chunk);
  if (chunk.range().high <= 0)
    op.failOperand(Fault::Kind::OperandValue, 1, "SplitToSequence needs a positive chunk size");
  if (count.range().low > 0 && count.range().high <= static_cast<int64_t>(limits::kFoldedElements) &&
      count.isConstant()) {
    sizes.assign(count.offset(), chunk);
    sizes.back() = whole - chunk * (count - 1);
  }
  if (sizes.empty())
    return setSequence(op, withSize(exactDiv(whole, chunk).known() ? chunk : Dim()), count);
  setItems(op, llvm::to_vector<4>(llvm::map_range(sizes, withSize)));
}

void inferConcatFromSequence(OpContext &op) {
  const Fact &sequence = op.in(0);
  op.setElem(sequence.elem());
  int64_t isStacked = op.intAttribute("new_axis");
  if (isStacked != 0 && isStacked != 1)
    op.failAttribute("new_axis", "new_axis must be 0 or 1");
  if (!sequence.ranked)
    return;
  Shape result(sequence.shape);
  size_t axis = op.axis(op.intAttribute("axis"), result.size() + isStacked);
  if (isStacked)
    result.insert(result.begin() + axis, 1);
  result[axis] = result[axis] * lengthOf(sequence);
  if (!isStacked && !itemsOf(sequence).empty()) {
    result[axis] = 0;
    for (const Fact &item : itemsOf(sequence))
      result[axis] = result[axis] + item.shape[axis];
  }
  op.setShape(result);
}

void inferOptional(OpContext &op) {
  const Attribute *stated = op.attribute("type");
  if (!op.has(0) && !stated)
    op.failAttribute("type", "an empty optional needs a type");
  DataType content = op.has(0) ? op.in(0).type : stated->types().front()->dataType();
  op.copyShape();
  op.out().type = content.isTensor()                         ? DataType{Container::Optional, content.elem}
                  : content.container == Container::Sequence ? DataType{Container::OptionalSequence, content.elem}
                                                             : DataType{};
}

void inferOptionalElement(OpContext &op) {
  DataType type = op.in(0).type;
  if (type.container == Container::Optional || type.container == Container::OptionalSequence)
    type.container = type.container == Container::Optional ? Container::Tensor : Container::Sequence;
  op.out().type = type;
  op.copyShape();
}

} // namespace

ArrayRef<Entry> sequences() {
  static constexpr Entry kEntries[] = {
      {"SequenceEmpty", inferEmpty},
      {"SequenceConstruct", inferConstruct},
      {"SequenceInsert", inferInsert},
      {"SequenceErase", [](OpContext &op) { setSequence(op, op.in(0), lengthOf(op.in(0)) - 1); }},
      {"SequenceAt", inferAt},
      {"SequenceLength",
       [](OpContext &op) {
         op.setShape({});
         op.setElements({{lengthOf(op.in(0)).asSize()}});
       }},
      {"SplitToSequence", inferSplitToSequence},
      {"ConcatFromSequence", inferConcatFromSequence},
      {"Optional", inferOptional},
      {"OptionalGetElement", inferOptionalElement},
      {"OptionalHasElement", [](OpContext &op) { op.setShape({}); }},
  };
  return kEntries;
}

} // namespace onnxlint::families
