#include "core/families/families.h"

namespace onnxlint::families {
namespace {

/// Each direction has `count` activations. A kernel may mind their letter case, or not.
void checkActivations(OpContext &op, int64_t directions, int64_t count) {
  constexpr std::array<StringRef, 11> kNames{
      "Relu",       "Tanh",        "Sigmoid", "Affine",   "LeakyRelu", "ThresholdedRelu",
      "ScaledTanh", "HardSigmoid", "Elu",     "Softsign", "Softplus"};
  const Attribute *given = op.attribute("activations");
  if (!given)
    return;
  SmallVector<StringRef> spelt;
  for (StringRef name : given->strings()) {
    const StringRef *known = llvm::find_if(kNames, [&](StringRef other) { return other.equals_insensitive(name); });
    if (known == kNames.end())
      op.failAttribute("activations", str("the activation \"{0}\" is not one of {1}", name, joined(kNames)));
    spelt.push_back(*known);
  }
  auto setTo = [&](bool isCertain) {
    return Remedy{.kind = Remedy::Kind::SetStrings,
                  .isCertain = isCertain,
                  .text = op.inference.modelArena().save(joined(spelt, " "))};
  };
  // RNN's default lists two, whatever the direction.
  if (std::ssize(spelt) != directions * count && (count > 1 || spelt.size() != 2)) {
    bool isForOneDirection = std::ssize(spelt) == count;
    llvm::append_range(spelt, SmallVector<StringRef>(spelt));
    op.failAttribute("activations", str("activations needs {0} entries", directions * count),
                     isForOneDirection ? setTo(false) : Remedy{});
  }
  if (ArrayRef<StringRef>(spelt) != given->strings())
    op.reportMisread("activations", str("activations = {0} must be spelt {1}", *given, listed(spelt)), setTo(true));
}

template <int64_t Gates> void inferRecurrent(OpContext &op) {
  enum Operand : uint8_t { X, W, R, B, Lengths, InitialHidden, InitialCell, Peepholes, WScale, WZero, RScale, RZero };
  bool isQuantized = !op.node.op->inDefaultDomain, batchFirst = op.intAttribute("layout") != 0;
  Dim directions = op.stringAttribute("direction") == "bidirectional" ? 2 : 1;
  Dim stored = op.dim(R, isQuantized ? 1 : 2);
  Dim hidden = op.attribute("hidden_size") ? op.intAttribute("hidden_size") : stored;
  if (stored.isConstant() && stored != hidden && op.dim(R, isQuantized ? 2 : 1) == stored * Gates)
    op.failAttribute("hidden_size", str("hidden_size = {0} contradicts the weight {1}", hidden, op.in(R)),
                     {Remedy::Kind::SetInt, true, {stored.offset()}});
  checkActivations(op, directions.offset(), std::max<int64_t>(Gates - 1, 1));
  op.expectAttributeIn("layout", {0, 1});
  op.expectRank(X, 3);
  Dim steps = op.dim(X, batchFirst ? 1 : 0), batch = op.dim(X, batchFirst ? 0 : 1);
  for (auto [weight, width] : {std::pair(W, op.dim(X, 2)), {R, hidden}})
    op.expectParameter(weight, isQuantized ? Shape{directions, width, hidden * Gates}
                                           : Shape{directions, hidden * Gates, width});
  op.expectShape(B, {directions, hidden * 2 * Gates});
  op.expectShape(Lengths, batch);
  for (Dim length : op.in(Lengths).values)
    if (!op.canBeAtMost(length, steps))
      op.failOperand(Fault::Kind::IndexRange, Lengths,
                     str("{0} has a sequence of length {1}, but its input has {2} steps", *op.node.op, length, steps));
  op.expectShape(Peepholes, {directions, hidden * 3});
  for (size_t parameter : {WScale, WZero, RScale, RZero})
    op.expectParameter(parameter, op.rank(parameter) == 1 ? Shape{directions} : Shape{directions, hidden * Gates},
                       Fault::Kind::Quantization);
  Shape state = batchFirst ? Shape{batch, directions, hidden} : Shape{directions, batch, hidden};
  op.expectShape(InitialHidden, state);
  op.expectShape(InitialCell, state);
  op.setShape(batchFirst ? Shape{batch, steps, directions, hidden} : Shape{steps, directions, batch, hidden});
  op.setShape(state, 1);
  op.setShape(state, 2);
}

} // namespace

ArrayRef<Entry> recurrent() {
  static constexpr Entry kEntries[] = {
      {"RNN", inferRecurrent<1>},
      {"GRU", inferRecurrent<3>},
      {"LSTM ms.DynamicQuantizeLSTM", inferRecurrent<4>},
      has(Trait::HasParameters, "GRU LSTM RNN"),
  };
  return kEntries;
}

} // namespace onnxlint::families
