#include "core/families/families.h"

namespace onnxlint::families {

size_t offsetIn(ArrayRef<Dim> shape, ArrayRef<int64_t> position) {
  int64_t offset = 0;
  for (auto [size, coordinate] : llvm::zip_equal(shape, position.take_back(shape.size())))
    offset = offset * size.offset() + (size == 1 ? 0 : coordinate);
  return offset;
}

void computeElements(OpContext &op, int64_t denominator, function_ref<Dim(Position)> elementAt, size_t result) {
  if (!op.isSmall(result))
    return;
  ArrayRef<Dim> shape = op.out(result).shape;
  Elements content{.denominator = denominator};
  SmallVector<int64_t> position(shape.size());
  for (int64_t flat = 0, count = product(shape).offset(); flat < count; ++flat) {
    int64_t rest = flat;
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis].offset())
      position[axis] = rest % shape[axis].offset();
    content.values.push_back(elementAt(position));
  }
  op.setElements(content, result);
}

void moveElements(OpContext &op, function_ref<void(Position)> toSource, size_t result) {
  std::optional<Elements> source = op.isSmall(result) ? op.elements(0) : std::nullopt;
  if (!source)
    return;
  computeElements(
      op, source->denominator,
      [&](Position position) {
        toSource(position);
        size_t offset = offsetIn(op.shape(0), position);
        return offset < source->values.size() ? source->values[offset] : Dim();
      },
      result);
}

Fact either(OpContext &op, const Fact &a, const Fact &b) {
  Fact result{.type = a.type.known() ? a.type : b.type};
  auto isEmpty = [](const Fact &fact) { return fact.sequence && fact.sequence->length == 0; };
  if (isEmpty(a) != isEmpty(b))
    return (isEmpty(a) ? b : a).typeAndShape();
  if (!a.ranked || !b.ranked || a.rank() != b.rank())
    return result;
  MutableArrayRef<Dim> shape = op.inference.arena().copy(a.shape);
  // The items of a sequence differ from each other, so no one symbol can stand for their sizes.
  for (auto [axis, size] : llvm::enumerate(shape))
    if (size != b.shape[axis])
      size = result.type.isTensor() ? op.inference.dims().newSymbol(Atom::Kind::Opaque, "", op.node.result(), axis)
                                    : Dim();
  result.ranked = true;
  result.shape = shape;
  return result;
}

} // namespace onnxlint::families
