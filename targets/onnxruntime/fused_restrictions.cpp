// Valid nodes of com.microsoft that a CPU kernel refuses. Most are forms that only a GPU's kernel has.

#include "targets/onnxruntime/restrictions.h"

namespace onnxlint::targets::onnxruntime {

namespace {

size_t operandNamed(OpContext &op, StringRef name) { return op.schema.inputNamed(name).value_or(SIZE_MAX); }

void refuseIfGiven(OpContext &op, StringRef name) {
  if (op.has(operandNamed(op, name)))
    refuseOperand(op, operandNamed(op, name), str("the operand \"{0}\"", name));
}

void restrictHeadSize(OpContext &op) {
  int64_t heads = op.intAttribute("num_heads") + (op.has(1) ? 0 : 2 * op.intAttribute("kv_num_heads"));
  if (std::optional<int64_t> width = exactDiv(op.dim(0, 2), heads).constant(); width && *width % 8 != 0)
    refuseAttribute(op, "num_heads", str("a head size of {0}, which is no multiple of 8", *width));
}

void restrictShortRotaryCache(OpContext &op) {
  size_t cache = operandNamed(op, "cos_cache");
  Dim total = op.scalar(operandNamed(op, "total_sequence_length"));
  if (op.intAttribute("do_rotary") && op.rank(cache) == 2 && !op.canBeAtMost(total, op.dim(cache, 0)))
    refuseOperand(op, cache, str("{0} tokens and a rotary cache of {1}", total, op.dim(cache, 0)));
}

/// The attributes and the type of the cache must tell the same story.
void restrictCacheQuantization(OpContext &op) {
  bool isQuantized = op.attribute("k_quant_type") && op.stringAttribute("k_quant_type") != "NONE";
  if (isQuantized && op.stringAttribute("k_quant_type") != op.stringAttribute("v_quant_type"))
    refuseAttribute(op, "k_quant_type", "keys and values that are quantised differently");
  else if (!isQuantized && op.intAttribute("kv_cache_bit_width") != 0)
    refuseAttribute(op, "kv_cache_bit_width", "a kv_cache_bit_width and no k_quant_type");
  else if (!isQuantized && isInteger(op.in(3).elem()))
    refuseOperand(op, 3, "an integer cache and no k_quant_type");
}

void restrictOmittedZeroPoint(OpContext &op) {
  // That of the result, which comes last, may be left out.
  for (auto [index, parameter] : llvm::enumerate(ArrayRef(op.schema.inputs).drop_back()))
    if (StringRef(parameter.name).ends_with("_zero_point") && !op.has(index))
      refuseOperand(op, index, str("no {0}", op.role(index)));
}

void restrictVectorScale(OpContext &op) {
  for (auto [index, parameter] : llvm::enumerate(op.schema.inputs))
    if (StringRef name = parameter.name; (name.ends_with("_scale") || name.ends_with("_zero_point")) &&
                                         op.rank(index) == 1 && op.in(index).elementCount() == 1 && op.isStated(index))
      refuseOperand(op, index, str("a vector as {0}, which must be a scalar", op.role(index)),
                    {Remedy::Kind::ReshapeOperand, true});
}

/// `parameterCounts` has the activations that the kernel knows.
void restrictActivation(OpContext &op, ArrayRef<std::pair<StringRef, int64_t>> parameterCounts,
                        function_ref<bool(int64_t)> hasParameters) {
  const auto *known = llvm::find_if(parameterCounts,
                                    [&](const auto &entry) { return entry.first == op.stringAttribute("activation"); });
  if (known == parameterCounts.end())
    refuseValue(op, "activation");
  else if (known->second > 0 && !hasParameters(known->second))
    refuseAttribute(op, "activation",
                    str("{0}, unless it is given {1}", known->first, counted(known->second, "parameter")));
}

void restrictConvActivation(OpContext &op) {
  if (op.attribute("activation"))
    restrictActivation(
        op,
        {{"Relu", 0}, {"Tanh", 0}, {"Sigmoid", 0}, {"HardSwish", 0}, {"LeakyRelu", 1}, {"Clip", 2}, {"HardSigmoid", 2}},
        [&](int64_t count) { return op.attributeLength("activation_params") == count; });
}

void restrictGemmActivation(OpContext &op) {
  restrictActivation(op,
                     {{"Relu", 0},
                      {"Tanh", 0},
                      {"Sigmoid", 0},
                      {"Softplus", 0},
                      {"Softsign", 0},
                      {"Celu", 1},
                      {"Elu", 1},
                      {"LeakyRelu", 1},
                      {"ThresholdedRelu", 1},
                      {"HardSigmoid", 2},
                      {"ParametricSoftplus", 2},
                      {"ScaledTanh", 2},
                      {"Selu", 2}},
                     [&](int64_t count) {
                       return op.attribute("activation_alpha") &&
                              (count == 1 || op.attribute("activation_beta") || op.attribute("activation_gamma"));
                     });
}

void restrictExpertCount(OpContext &op) {
  if (op.intAttribute("k") < 1 || !op.canBeAtMost(op.intAttribute("k"), op.dim(1, 1)))
    refuseAttribute(op, "k", str("k = {0} of {1} experts", op.intAttribute("k"), op.dim(1, 1)));
}

void restrictGateBits(OpContext &op) {
  int64_t usual = op.intAttribute("expert_weight_bits");
  auto bitsOf = [&](StringRef name) { return op.attribute(name) ? op.intAttribute(name) : usual; };
  if (op.intAttribute("swiglu_fusion") != 0 && bitsOf("fc1_expert_weight_bits") != bitsOf("fc3_expert_weight_bits"))
    refuseAttribute(op, "swiglu_fusion", "a fused gate whose bits differ from those of fc1");
}

} // namespace

ArrayRef<NamedRestriction> fusedRestrictions() {
  static constexpr NamedRestriction kRestrictions[] = {
      {"odd-head-size", restrictHeadSize},
      {"short-rotary-cache", restrictShortRotaryCache},
      {"half-quantized-cache", restrictCacheQuantization},
      {"omitted-zero-point", restrictOmittedZeroPoint},
      {"vector-scale", restrictVectorScale},
      {"convolution-activation", restrictConvActivation},
      {"gemm-activation", restrictGemmActivation},
      {"chosen-experts", restrictExpertCount},
      {"gate-bits", restrictGateBits},
      {"normalized-heads", [](OpContext &op) { refuseIfGiven(op, "q_norm_weight"); }},
      {"separate-gate", [](OpContext &op) { refuseIfGiven(op, "fc3_experts_weights"); }},
      {"built-in-rotation",
       [](OpContext &op) {
         if (op.intAttribute("do_rotary") == 1)
           refuseValue(op, "do_rotary");
       }},
      {"packed-heads",
       [](OpContext &op) {
         if (op.rank(0) == 5 || op.rank(1) == 5)
           refuseOperand(op, op.rank(0) == 5 ? 0 : 1, "keys and values packed into one operand");
       }},
      {"half-a-present",
       [](OpContext &op) {
         if ((op.node.result(1) == nullptr) != (op.node.result(2) == nullptr))
           refuseOperand(op, 0, "only one of present_key and present_value");
       }},
      {"negative-epsilon",
       [](OpContext &op) {
         if (op.floatAttribute("epsilon", 0) < 0)
           refuseValue(op, "epsilon");
       }},
      {"no-mask-index",
       [](OpContext &op) {
         if (op.resultCount() < 2)
           refuseOperand(op, 0, "no result mask_index");
       }},
      {"eight-bits",
       [](OpContext &op) {
         if (op.intAttribute("bits") == 8)
           refuseValue(op, "bits");
       }},
      {"two-bits",
       [](OpContext &op) {
         if (op.intAttribute("bits") == 2)
           refuseValue(op, "bits");
       }},
      {"eight-bits-with-float-zero-points",
       [](OpContext &op) {
         if (op.intAttribute("bits") == 8 && isFloat(op.in(3).elem()))
           refuseOperand(op, 3, "8 bits and zero points that are floats");
       }},
      {"uninterleaved-swiglu",
       [](OpContext &op) {
         if (op.stringAttribute("activation_type") == "swiglu" && op.intAttribute("swiglu_fusion") != 1)
           refuseValue(op, "swiglu_fusion");
       }},
      {"limit-after-activation",
       [](OpContext &op) {
         if (op.intAttribute("swiglu_limit_after_activation") != 0)
           refuseValue(op, "swiglu_limit_after_activation");
       }},
  };
  return kRestrictions;
}

} // namespace onnxlint::targets::onnxruntime
