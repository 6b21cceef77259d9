#include "core/families/families.h"

namespace onnxlint::families {
namespace {

void evaluateConstantOfShape(Evaluation &op) {
  if (!op.attribute("value"))
    return;
  Array fill(*op.attribute("value")->asTensor());
  for (int64_t index = 0; index < op.out().count(); ++index)
    op.out().copy(index, fill, 0);
}

void evaluateRange(Evaluation &op) {
  Array &result = op.out();
  for (int64_t index = 0; index < result.count(); ++index) {
    double step = op.in(2).number(0), value = op.in(0).number(0) + static_cast<double>(index) * step;
    result.setNumber(index, value);
    // Runtimes add the step again and again, which drifts from the product unless nothing is rounded.
    if (result.number(index) != value)
      op.approximates();
  }
}

void evaluateNonZero(Evaluation &op) {
  const Array &source = op.in(0);
  int64_t columns = op.out().shape().back(), found = 0;
  for (int64_t index = 0; index < source.count(); ++index) {
    if (source.number(index) == 0)
      continue;
    for (auto [axis, size] : llvm::enumerate(source.shape()))
      op.out().setInteger(static_cast<int64_t>(axis) * columns + found, index / source.stride(axis) % size);
    ++found;
  }
  declineUnless(found == columns);
}

void evaluateOneHot(Evaluation &op) {
  Array &result = op.out();
  size_t axis = axisOf(result, op.intAttribute("axis"));
  int64_t depth = result.shape()[axis], inner = result.stride(axis);
  for (int64_t index = 0; index < result.count(); ++index) {
    double hot = op.in(0).number(index / (depth * inner) * inner + index % inner);
    // Runtimes differ on a fraction, and on whether a negative index wraps before opset 11.
    declineUnless(std::floor(hot) == hot && (hot >= 0 || op.schema.since >= 11));
    hot += hot < 0 ? static_cast<double>(depth) : 0;
    int64_t position = index / inner % depth;
    result.copy(index, op.in(2), hot == static_cast<double>(position) ? 1 : 0);
  }
}

void evaluateEyeLike(Evaluation &op) {
  int64_t columns = op.out().shape().back(), diagonal = op.intAttribute("k");
  for (int64_t index = 0; index < op.out().count(); ++index)
    op.out().setInteger(index, index % columns - index / columns == diagonal ? 1 : 0);
}

} // namespace

ArrayRef<Entry> generatorsValues() {
  static constexpr Entry kEntries[] = {
      evaluates("ConstantOfShape", evaluateConstantOfShape),
      evaluates("Range", evaluateRange),
      evaluates("NonZero", evaluateNonZero),
      evaluates("OneHot", evaluateOneHot),
      evaluates("EyeLike", evaluateEyeLike),
  };
  return kEntries;
}

} // namespace onnxlint::families
