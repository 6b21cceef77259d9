#include "passes/opset/steps.h"

#include <llvm/ADT/Sequence.h>

namespace onnxlint::opset {
namespace {

/// Without allowzero, a 0 in Reshape's target copies the data's size on that axis. Whether that can be another size.
bool mayCopyWrongSize(ArrayRef<Dim> data, ArrayRef<Dim> target) {
  return llvm::any_of(llvm::enumerate(target), [&](const auto &entry) {
    auto [axis, size] = entry;
    return (!size.known() || size.range().contains(0)) && (axis >= data.size() || data[axis] != size);
  });
}

/// The same elements, in a shape that is 0 wherever `target` is, so that Reshape copies a 0 there. Data of shape
/// [2, 0] with the target [0, 5, 0] is flattened to [0] and expanded by [0, 1, 0]. Other data is expanded by ones.
const Value *emptiedLike(Builder &builder, const Value *data, const Value *target) {
  const Value *flat = builder.op("Reshape", {data, builder.ints(-1)});
  return builder.op("Expand", {flat, builder.cast(builder.cast(target, ElemType::Bool), ElemType::Int64)});
}

/// Whether the axis is the last, or the only one from there on that is not 1: the two meanings then agree.
bool endsTheShape(const Draft &draft, int64_t axis) {
  const Fact &data = draft.fact(0);
  axis += axis < 0 && data.ranked ? draft.rank(0) : 0;
  return axis == -1 || (axis >= 0 && axis < std::ssize(data.shape) &&
                        llvm::all_of(data.shape.drop_front(axis + 1), [](Dim size) { return size == 1; }));
}

} // namespace

void dropAllowZero(Draft &draft) {
  std::optional<Attribute> allowZero = draft.take("allowzero");
  const Fact &target = draft.fact(1);
  // Beside a -1, allowzero permits no 0.
  if (!allowZero || allowZero->asInt() == 0 ||
      (target.hasValues &&
       (llvm::is_contained(target.values, Dim(-1)) || !mayCopyWrongSize(draft.fact(0).shape, target.values))))
    return;
  Draft::require(draft.opset >= 8, "its shape may hold a 0, and opset 7 has nothing to stand in for allowzero");
  draft.finishers.emplace_back([](Rewriter &rewriter, const Node &node) {
    wrapOperand(rewriter, node, 0,
                [&](Builder &builder, const Value *data) { return emptiedLike(builder, data, node.operand(1)); });
  });
}

void softmaxOverOneAxis(Draft &draft) {
  int64_t axis = draft.intAttribute("axis", 1);
  if (endsTheShape(draft, axis)) {
    draft.changesMeaning = !draft.attribute("axis") && draft.rank(0) != 2;
    if (!draft.attribute("axis"))
      draft.setInt("axis", axis);
    return;
  }
  draft.changesMeaning = true;
  draft.setInt("axis", 1);
  ArrayRef<Dim> shape = draft.fact(0).shape;
  size_t leading = std::clamp<int64_t>(axis < 0 ? axis + std::ssize(shape) : axis, 0, std::ssize(shape));
  bool needsAllowZero =
      !draft.fact(0).ranked ||
      mayCopyWrongSize({product(shape.take_front(leading)), product(shape.drop_front(leading))}, shape);
  draft.finishers.emplace_back([=](Rewriter &rewriter, const Node &node) {
    const Value *data = node.operand(0);
    wrapResult(rewriter, node, 0, [&](Builder &builder, const Value *flat) {
      const Value *target = builder.op("Shape", data);
      if (builder.opset() >= 14)
        return builder.op("Reshape", {flat, target}, rewriter.intAttribute("allowzero", 1));
      return builder.op("Reshape", {needsAllowZero ? emptiedLike(builder, flat, target) : flat, target});
    });
    wrapOperand(rewriter, node, 0, [&](Builder &builder, const Value *) {
      return builder.op("Flatten", data, rewriter.intAttribute("axis", axis));
    });
  });
}

void softmaxOverTrailingAxes(Draft &draft) {
  int64_t axis = draft.intAttribute("axis", -1);
  if (endsTheShape(draft, axis))
    return draft.setInt("axis", axis);
  int64_t rank = draft.rank(0);
  Draft::require(axis >= -rank && axis < rank, "its axis is out of range");
  SmallVector<int64_t> order = llvm::to_vector(llvm::seq<int64_t>(0, rank));
  std::swap(order[axis < 0 ? axis + rank : axis], order.back());
  draft.setInt("axis", rank - 1);
  draft.finishers.emplace_back([=](Rewriter &rewriter, const Node &node) {
    auto swapAxes = [&](Builder &builder, const Value *value) {
      return builder.op("Transpose", value, rewriter.intsAttribute("perm", order));
    };
    wrapOperand(rewriter, node, 0, swapAxes);
    wrapResult(rewriter, node, 0, swapAxes);
  });
}

} // namespace onnxlint::opset
