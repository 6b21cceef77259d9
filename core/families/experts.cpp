#include "core/families/families.h"

namespace onnxlint::families {

// Mixtures of experts. Each expert has the layers fc1 and fc2, and perhaps fc3 as a gate beside fc1.

namespace {

/// Checks the operands of one layer, which has `rows` results for `columns` inputs.
class ExpertLayer {
public:
  ExpertLayer(OpContext &op, StringRef name) : op_(op), name_(name) {
    bool isQuantized = op.schema.attribute("expert_weight_bits") != nullptr;
    bits_ = isQuantized ? op.intAttribute((name + "_expert_weight_bits").str()) : 8;
    bits_ = op.attribute((name + "_expert_weight_bits").str()) || !isQuantized ? bits_
                                                                               : op.intAttribute("expert_weight_bits");
  }

  /// Past the last operand if this release has none of that name.
  size_t operand(StringRef suffix) const { return op_.schema.inputNamed((name_ + suffix).str()).value_or(SIZE_MAX); }
  size_t weights() const { return operand("_experts_weights"); }
  /// How many numbers an expert's weights hold.
  Dim weightCount() const { return floorDiv(op_.dim(weights(), 1) * op_.dim(weights(), 2) * 8, bits_); }

  void expect(Dim experts, Dim rows, Dim columns) const {
    auto bytes = [&](Dim count) { return ceilDiv(count * bits_, 8); };
    // Early releases declared the weights with their last two axes swapped.
    op_.expectAnyShape(weights(), {{experts, rows, bytes(columns)}, {experts, columns, bytes(rows)}});
    op_.expectShape(operand("_experts_bias"), {experts, rows});
    Dim blocks = op_.intAttribute("block_size") > 0 ? ceilDiv(columns, op_.intAttribute("block_size")) : Dim();
    op_.expectAnyShape(operand("_scales"), {{experts, rows}, {experts, rows, blocks}}, Fault::Kind::Quantization);
    op_.expectAnyShape(operand("_zero_points"), {{experts, bytes(rows)}, {experts, rows, bytes(blocks)}},
                       Fault::Kind::Quantization);
    for (StringRef suffix : {"_experts_bias", "_scales", "_zero_points"})
      if (op_.has(operand(suffix)))
        op_.expectBothOrNeither(weights(), operand(suffix));
  }

private:
  OpContext &op_;
  StringRef name_;
  int64_t bits_;
};

void inferExperts(OpContext &op) {
  enum Operand : uint8_t { Input, Router };
  op.copyShape();
  for (StringRef name :
       {"expert_weight_bits", "fc1_expert_weight_bits", "fc2_expert_weight_bits", "fc3_expert_weight_bits"})
    op.expectAttributeIn(name, {2, 3, 4, 8});
  op.expectAttributeIn("weights_prepacked", {-1, 0, 1});
  if (int64_t block = op.intAttribute("block_size"); block != 0 && block < 16)
    op.failAttribute("block_size", str("block_size = {0} must be at least 16", block));
  op.expectRank(Input, 2, 3);
  op.expectRank(Router, 2);
  if (!op.ranked(Input))
    return;
  Dim hidden = op.shape(Input).back(), experts = op.dim(Router, 1);
  Shape routing{product(op.shape(Input).drop_back()), experts};
  op.expectShape(Router, routing);
  op.expectShape(op.schema.inputNamed("router_weights").value_or(SIZE_MAX), routing);
  // Float formats and weights packed for one device have layouts of their own.
  if ((op.attribute("quant_type") && op.stringAttribute("quant_type") != "int") ||
      op.intAttribute("weights_prepacked") == 1)
    return;

  ExpertLayer first(op, "fc1"), second(op, "fc2"), gate(op, "fc3");
  op.expectRank(first.weights(), 3);
  op.expectRank(second.weights(), 3);
  Dim inner = op.divide(second.weightCount(), hidden, second.weights(), "the number of an expert's weights");
  // A gated activation without fc3 has the gate's rows in fc1.
  bool holdsGate = op.stringAttribute("activation_type").ends_with("glu") && !op.has(gate.weights());
  first.expect(experts, holdsGate ? inner * 2 : inner, hidden);
  second.expect(experts, hidden, inner);
  gate.expect(experts, inner, hidden);
}

} // namespace

ArrayRef<Entry> experts() {
  static constexpr Entry kEntries[] = {{"ms.MoE ms.QMoE", inferExperts}};
  return kEntries;
}

} // namespace onnxlint::families
