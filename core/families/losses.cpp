#include "core/families/families.h"

namespace onnxlint::families {

namespace {

void inferLoss(OpContext &op) {
  enum Operand : uint8_t { Scores, Labels, Weights };
  op.expectRank(Scores, 2, limits::kRank);
  op.expectRank(Weights, 1);
  op.copyShape(Scores, 1);
  Shape labels(op.shape(op.ranked(Scores) ? Scores : Labels));
  if (op.ranked(Scores)) {
    labels.erase(labels.begin() + 1);
    op.expectShape(Labels, labels);
    if (!op.attribute("ignore_index"))
      checkIndicesInto(op, Labels, Scores, 1);
  }
  if (!op.attribute("ignore_index"))
    checkIndicesInto(op, Labels, Weights, 0);
  if (op.stringAttribute("reduction") != "none")
    op.setShape({});
  else if (op.ranked(Scores) || op.ranked(Labels))
    op.setShape(labels);
}

} // namespace

ArrayRef<Entry> losses() {
  static constexpr Entry kEntries[] = {{"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", inferLoss}};
  return kEntries;
}

} // namespace onnxlint::families
