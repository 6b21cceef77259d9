// Valid nodes of ONNX's domains that a kernel refuses. A check also sees nodes whose shape function failed.

#include "targets/onnxruntime/restrictions.h"
#include "core/families/window.h"

namespace onnxlint::targets::onnxruntime {

namespace {

constexpr Fault::Kind kRestricted = Fault::Kind::RuntimeRestriction;

// Windows.

/// Visits each spatial axis of a pool with the size of its input and of its kernel.
void forEachPooledAxis(OpContext &op, function_ref<void(const Window &, size_t axis, Dim size, Dim kernel)> visit) {
  ArrayRef<int64_t> kernel = op.intsAttribute("kernel_shape");
  Window window(op.attributes, kernel.size());
  size_t first = hasChannelsLast(*op.node.op, op.attributes) ? 1 : 2;
  for (size_t axis = 0; op.out().ranked && axis < kernel.size(); ++axis)
    visit(window, axis, op.dim(0, first + axis), kernel[axis]);
}

void restrictWidePads(OpContext &op) {
  ArrayRef<int64_t> kernel = op.intsAttribute("kernel_shape"), pads = op.intsAttribute("pads");
  if (Window(op.attributes, kernel.size()).padsAutomatically())
    return;
  for (auto [index, pad] : llvm::enumerate(pads.size() == 2 * kernel.size() ? pads : ArrayRef<int64_t>()))
    if (int64_t size = kernel[index % kernel.size()]; size > 0 && pad >= size)
      return refuseAttribute(
          op, "pads", str("pads = {0}, which must be smaller than its kernel {1}", listed(pads), listed(kernel)));
}

/// It rounds the number of windows towards zero, so a window may overhang by less than two strides.
void restrictOverhang(OpContext &op) {
  bool fits = true;
  forEachPooledAxis(op, [&](const Window &window, size_t axis, Dim size, Dim kernel) {
    fits &= window.padsToSame() || op.canBeAtMost(1 - window.stride(axis) * 2, window.room(axis, size, kernel));
  });
  if (!fits)
    refuseAttribute(op, "kernel_shape",
                    str("a window {0} on the smaller {1}", *op.attribute("kernel_shape"), op.in(0)));
}

void restrictNegativeSamePadding(OpContext &op) {
  bool fits = true;
  forEachPooledAxis(op, [&](const Window &window, size_t axis, Dim size, Dim kernel) {
    fits &= !window.padsToSame() || provablyAtMost(window.stride(axis), kernel) ||
            op.canBeAtMost(0, window.samePadding(axis, size, kernel) - window.reach(axis, kernel) + kernel);
  });
  if (!fits)
    refuseAttribute(op, "auto_pad", "SAME padding where the last window ends before the input does");
}

bool isDilatedWithSamePadding(OpContext &op) {
  return op.stringAttribute("auto_pad").starts_with("SAME") &&
         llvm::any_of(op.intsAttribute("dilations"), [](int64_t dilation) { return dilation > 1; });
}

void restrictDilatedSamePadding(OpContext &op) {
  if (isDilatedWithSamePadding(op))
    refuseAttribute(op, "auto_pad", "both dilations and SAME padding");
}

void restrictDilatedSamePooling(OpContext &op) {
  if (isDilatedWithSamePadding(op))
    op.report({.kind = kRestricted,
               .message = str("ONNX Runtime pads {0} to SAME as if it had no dilations, so the result is too small",
                              *op.node.op),
               .attribute = "auto_pad",
               .mayNotHappen = true});
}

/// Visits each padded axis with what is left of it after cropping, and the larger of its two pads.
void forEachPaddedAxis(OpContext &op, function_ref<void(Dim size, Dim pad)> visit) {
  std::optional<Shape> pads = op.list(1, "pads");
  std::optional<SmallVector<int64_t>> axes =
      op.has(3) ? op.constantList(3) : llvm::to_vector(llvm::seq<int64_t>(0, std::ssize(op.shape(0))));
  if (!op.out().ranked || !pads || !axes || pads->size() != 2 * axes->size())
    return;
  auto cropped = [](Dim pad) { return pad.isNonNegative() ? 0 : min(pad, 0); };
  for (auto [named, before, after] : llvm::zip(*axes, *pads, ArrayRef(*pads).drop_front(axes->size()))) {
    size_t axis = named < 0 ? named + op.rank(0) : named;
    // The kernel checks less if another axis is empty.
    Dim others = product(op.shape(0).take_front(axis)) * product(op.shape(0).drop_front(axis + 1));
    if (Dim pad = max(before, after);
        pad.range().high > 0 && others != 0 &&
        !op.inference.canVanish(others, others, [](ArrayRef<int64_t> count) { return count[0] == 0; }))
      visit(op.dim(0, axis) + cropped(before) + cropped(after), pad);
  }
}

void restrictWideReflection(OpContext &op) {
  if (op.stringAttribute("mode") == "reflect")
    forEachPaddedAxis(op, [&](Dim size, Dim pad) {
      if (!op.canBeAtMost(pad, pad.range().low > 0 ? size - 1 : max(size - 1, 0)))
        refuseAttribute(op, "mode", str("a reflection of {0} elements from an axis of {1}", pad, size));
    });
}

void restrictCopyOfNothing(OpContext &op) {
  if (op.stringAttribute("mode") == "edge" || op.stringAttribute("mode") == "wrap")
    forEachPaddedAxis(op, [&](Dim size, Dim pad) {
      if (!op.canBeAtMost(min(pad, 1), max(size, 0)))
        refuseAttribute(op, "mode", str("mode = {0} on an empty axis", *op.attribute("mode")));
    });
}

void restrictWrapOfNothing(OpContext &op) {
  if (op.stringAttribute("mode") == "wrap" && op.ranked(0) && !op.canBeAtMost(1, product(op.shape(0))))
    refuseAttribute(op, "mode", str("mode = \"wrap\" on the empty {0}", op.in(0)));
}

void restrictEmptyWindowInput(OpContext &op) {
  auto hasData = [&](size_t axis) {
    // ConvTranspose minds only an axis whose result it lengthens.
    bool isExempt =
        op.node.is("ConvTranspose") && (axis < 2 || Window(op.attributes, 0).entry("output_padding", axis - 2, 0) == 0);
    return isExempt || op.canBeAtMost(1, op.dim(0, axis));
  };
  if (op.rank(0) > 1 && op.dim(0, 0).range().low > 0 && !llvm::all_of(llvm::seq<size_t>(1, op.rank(0)), hasData))
    refuseOperand(op, 0, str("the empty {0}", op.in(0)));
}

void restrictEmptyComparedAxis(OpContext &op) {
  int64_t axis = op.intAttribute("axis");
  if (op.out().ranked && product(op.out().shape).range().low > 0 &&
      !op.canBeAtMost(1, op.dim(0, axis < 0 ? axis + op.rank(0) : axis)))
    refuseOperand(op, 0, str("an empty axis {0} of {1}", axis, op.in(0)));
}

// Resizing.

constexpr size_t kSizes = 3;

size_t resizingOperand(OpContext &op) {
  return op.schema.since < 11 ? 1 : op.has(kSizes) && op.in(kSizes).elementCount() != 0 ? kSizes : kSizes - 1;
}

bool scalesAxis(OpContext &op, size_t axis) {
  std::optional<SmallVector<double>> scales =
      resizingOperand(op) == kSizes ? std::nullopt : op.in(resizingOperand(op)).numbers(limits::kRank);
  if (scales && scales->size() == op.rank(0) && !op.attribute("axes"))
    return (*scales)[axis] != 1;
  return (op.out().shape[axis] - op.dim(0, axis)).constant().value_or(0) != 0;
}

bool interpolates(OpContext &op, StringRef mode) {
  return op.stringAttribute("mode").ends_with(mode) && op.ranked(0) && op.out().ranked && op.out().rank() == op.rank(0);
}

void restrictInterpolatedRank(OpContext &op) {
  size_t rank = op.rank(0);
  if ((interpolates(op, "linear") && (rank < 2 || rank > 5)) || (interpolates(op, "cubic") && rank != 2 && rank != 4))
    refuseAttribute(op, "mode", str("mode = {0} on a tensor of rank {1}", *op.attribute("mode"), rank));
}

/// It interpolates the last two or three axes, or the middle two of four.
void restrictInterpolatedAxes(OpContext &op) {
  if ((!interpolates(op, "linear") && !interpolates(op, "cubic")) || op.rank(0) < 4 || op.rank(0) > 5)
    return;
  ArrayRef<Dim> result = op.out().shape;
  if (!scalesAxis(op, 0) && !(scalesAxis(op, 1) && (result.size() == 5 || result[3] != op.dim(0, 3))))
    return;
  Remedy remedy;
  if (std::optional<SmallVector<int64_t>> stated = op.in(kSizes).ints();
      stated && stated->size() == result.size() && op.dim(0, 1).isConstant() && !scalesAxis(op, 0)) {
    remedy = {Remedy::Kind::SetOperand, false, llvm::to_vector<4>(*stated)};
    remedy.values[1] = op.dim(0, 1).offset();
  }
  op.report({.kind = kRestricted,
             .message = str("{0} interpolates {1} to {2}, which changes the batch or channel axis", *op.node.op,
                            op.in(0), listed(result)),
             .operand = resizingOperand(op),
             .remedy = remedy});
}

void restrictCubicChannelsLast(OpContext &op) {
  if (interpolates(op, "cubic") && op.rank(0) == 4 && scalesAxis(op, 1) && op.out().shape[3] == op.dim(0, 3))
    refuseAttribute(op, "mode", "mode = \"cubic\" and the channels last");
}

void restrictExcludedOutside(OpContext &op) {
  StringRef mode = op.stringAttribute("mode");
  if (op.intAttribute("exclude_outside") && mode != "cubic" && !(mode == "linear" && op.intAttribute("antialias")))
    refuseAttribute(op, "exclude_outside", str("exclude_outside and mode = \"{0}\"", mode),
                    {Remedy::Kind::RemoveAttribute, mode == "nearest"});
}

// Recurrent nodes.

void restrictOpenHiddenSize(OpContext &op) {
  constexpr size_t kRecurrence = 2;
  if (Dim stored = op.dim(kRecurrence, op.node.op->inDefaultDomain ? 2 : 1); !op.attribute("hidden_size"))
    op.report({.kind = kRestricted,
               .message = str("{0} has no hidden_size", *op.node.op),
               .attribute = "hidden_size",
               .remedy = stored.isConstant() ? Remedy{Remedy::Kind::SetInt, true, {stored.offset()}} : Remedy{}});
}

// Attention.

void restrictContradictedHeads(OpContext &op) {
  for (auto [name, operand] : {std::pair("q_num_heads", 0), {"kv_num_heads", 1}})
    if (op.rank(operand) == 4 && op.intAttribute(name) > 0 && op.dim(operand, 1).isConstant() &&
        op.dim(operand, 1) != op.intAttribute(name))
      refuseAttribute(op, name, str("{0} = {1} on {2}", name, op.intAttribute(name), op.in(operand)),
                      {Remedy::Kind::RemoveAttribute, true});
}

void restrictPastWithoutPresent(OpContext &op) {
  size_t past = op.schema.inputNamed("past_key").value_or(op.schema.inputNamed("past").value_or(SIZE_MAX));
  if (op.has(past) && (!op.node.result(1) || (op.schema.maxOutputs > 2 && !op.node.result(2))))
    refuseOperand(op, past, "a past state, unless it gives the present one");
}

// Others.

template <bool OfExtremes> bool reducesUpdates(OpContext &op) {
  StringRef reduction = op.stringAttribute("reduction");
  return OfExtremes ? reduction == "max" || reduction == "min" : reduction == "add" || reduction == "mul";
}

template <ElemType Elem, bool OfExtremes> void restrictScatter(OpContext &op) {
  if (op.in(0).elem() == Elem && reducesUpdates<OfExtremes>(op))
    refuseAttribute(op, "reduction", str("reduction = {0} on {1}", *op.attribute("reduction"), Elem));
}

void restrictPerRowQuantization(OpContext &op) {
  for (StringRef name : {"a_scale", "a_zero_point", "y_scale", "y_zero_point"})
    if (size_t operand = op.schema.inputNamed(name).value_or(SIZE_MAX);
        op.ranked(operand) &&
        (op.rank(operand) > 1 || !op.admits(Requirement::Relation::Equal, product(op.shape(operand)), 1)))
      refuseOperand(op, operand, str("{0} as \"{1}\", which must be one value", op.in(operand), name),
                    op.in(operand).elementCount() == 1 ? Remedy{Remedy::Kind::ReshapeOperand, true} : Remedy{});
}

void restrictBroadcastScale(OpContext &op) {
  int64_t axis = op.intAttribute("axis", -1), rank = std::ssize(op.shape(0));
  if (!op.out().ranked || axis < -rank || axis >= rank)
    return;
  Dim count = product(op.shape(0).drop_front(axis < 0 ? axis + rank : axis));
  for (size_t operand : {1, 2})
    if (op.ranked(operand) && !op.admits(Requirement::Relation::Equal, product(op.shape(operand)), count))
      refuseOperand(op, operand, str("{0} as {1}, which must not broadcast", op.in(operand), op.role(operand)));
}

void restrictSummedEllipsis(OpContext &op) {
  auto [operands, result] = op.stringAttribute("equation").split("->");
  if (!op.stringAttribute("equation").contains("->") || result.contains("..."))
    return;
  for (auto [index, term] : llvm::enumerate(llvm::to_vector(llvm::split(operands, ','))))
    if (term.contains("...") && static_cast<ptrdiff_t>(op.rank(index)) > llvm::count_if(term, llvm::isAlpha))
      return refuseAttribute(op, "equation", "an ellipsis that its result lacks");
}

void restrictResponseNormalization(OpContext &op) {
  if (op.intAttribute("size") % 2 == 0)
    refuseAttribute(op, "size", "an even size");
  for (StringRef name : {"alpha", "beta"})
    if (op.floatAttribute(name, 1) <= 0)
      refuseValue(op, name);
}

/// These attributes are for some 8-bit floats, and have no effect on other types.
void restrictIdleSaturation(OpContext &op) {
  ElemType to = op.out().elem();
  if (isKnown(to) && !(isFloat(to) && traits(to).bits <= 8) && op.intAttribute("saturate", 1) == 0)
    refuseAttribute(op, "saturate", str("saturate = 0 for {0}", to), {Remedy::Kind::RemoveAttribute, true});
}

void restrictIdleRounding(OpContext &op) {
  ElemType to = op.out().elem();
  if (isKnown(to) && to != ElemType::Float8E8M0 && op.attribute("round_mode") &&
      op.stringAttribute("round_mode") != "up")
    refuseAttribute(op, "round_mode", str("a round_mode for {0}", to), {Remedy::Kind::RemoveAttribute, true});
}

/// It lays each false child out right after its parent, so only true children can be shared.
void restrictTrees(OpContext &op) {
  const Attribute *modes = op.attribute("nodes_modes");
  DenseSet<std::pair<int64_t, int64_t>> reached;
  for (auto [mode, tree, child] : llvm::zip(modes ? modes->strings() : ArrayRef<StringRef>(),
                                            op.intsAttribute("nodes_treeids"), op.intsAttribute("nodes_falsenodeids")))
    if (mode != "LEAF" && !reached.insert({tree & INT32_MAX, child & INT32_MAX}).second)
      return op.report({.kind = kRestricted,
                        .message = str("node {0} of tree {1} is reached by two branches", child, tree),
                        .attribute = "nodes_falsenodeids"});
}

} // namespace

void refuseAttribute(OpContext &op, StringRef attribute, const std::string &what, Remedy remedy) {
  op.report({.kind = kRestricted,
             .message = str("ONNX Runtime does not run {0} with {1}", *op.node.op, what),
             .attribute = attribute,
             .remedy = std::move(remedy)});
}

void refuseOperand(OpContext &op, size_t operand, const std::string &what, Remedy remedy) {
  op.report({.kind = kRestricted,
             .message = str("ONNX Runtime does not run {0} with {1}", *op.node.op, what),
             .operand = operand,
             .remedy = std::move(remedy)});
}

void refuseValue(OpContext &op, StringRef attribute, Remedy remedy) {
  refuseAttribute(op, attribute,
                  op.attribute(attribute) ? str("{0} = {1}", attribute, *op.attribute(attribute))
                                          : str("no {0}", attribute),
                  std::move(remedy));
}

ArrayRef<NamedRestriction> standardRestrictions() {
  using enum Remedy::Kind;
  static constexpr NamedRestriction kRestrictions[] = {
      {"pads-as-wide-as-kernel", restrictWidePads},
      {"window-far-past-input", restrictOverhang},
      {"negative-same-padding", restrictNegativeSamePadding},
      {"dilated-same-padding", restrictDilatedSamePadding},
      {"dilated-same-pooling", restrictDilatedSamePooling},
      {"wide-reflection", restrictWideReflection},
      {"copy-of-empty-axis", restrictCopyOfNothing},
      {"interpolated-rank", restrictInterpolatedRank},
      {"interpolated-batch-or-channels", restrictInterpolatedAxes},
      {"cubic-channels-last", restrictCubicChannelsLast},
      {"excluded-outside", restrictExcludedOutside},
      {"no-hidden-size", restrictOpenHiddenSize},
      {"contradicted-heads", restrictContradictedHeads},
      {"past-without-present", restrictPastWithoutPresent},
      {"float16-accumulation", restrictScatter<ElemType::Float16, false>},
      {"float16-extreme", restrictScatter<ElemType::Float16, true>},
      {"bool-extreme", restrictScatter<ElemType::Bool, true>},
      {"per-row-quantization", restrictPerRowQuantization},
      {"broadcast-scale", restrictBroadcastScale},
      {"summed-ellipsis", restrictSummedEllipsis},
      {"response-parameters", restrictResponseNormalization},
      {"idle-saturation", restrictIdleSaturation},
      {"empty-window-input", restrictEmptyWindowInput},
      {"empty-compared-axis", restrictEmptyComparedAxis},
      {"wrap-of-empty-tensor", restrictWrapOfNothing},
      {"idle-rounding", restrictIdleRounding},
      {"shared-false-child", restrictTrees},
      {"four-pooled-axes",
       [](OpContext &op) {
         if (op.attributeLength("kernel_shape") > 3)
           refuseAttribute(op, "kernel_shape", "more than 3 spatial axes");
       }},
      {"constant-int32-axes",
       [](OpContext &op) {
         if (op.in(3).elem() == ElemType::Int32 && op.in(3).constant)
           refuseOperand(op, 3, "constant int32 axes",
                         {SetOperand, true, llvm::to_vector<4>(op.in(3).ints().value_or(SmallVector<int64_t>()))});
       }},
      {"cubic-on-integers",
       [](OpContext &op) {
         if (op.stringAttribute("mode") == "cubic" && isInteger(op.in(0).elem()) && !op.intAttribute("antialias"))
           refuseAttribute(op, "mode", str("mode = \"cubic\" on {0}", op.in(0).elem()));
       }},
      {"antialiased-nearest",
       [](OpContext &op) {
         if (op.intAttribute("antialias") && op.stringAttribute("mode") == "nearest")
           refuseAttribute(op, "antialias", "antialias and mode = \"nearest\"", {RemoveAttribute, true});
       }},
      {"batch-first",
       [](OpContext &op) {
         if (op.intAttribute("layout") == 1)
           refuseAttribute(op, "layout", "the batch axis first");
       }},
      // To most frameworks it means no clipping, and to the specification a result of zeros.
      {"clip-of-zero",
       [](OpContext &op) {
         if (op.floatAttribute("clip", 1) <= 0)
           refuseValue(op, "clip", {RemoveAttribute});
       }},
      {"scale-of-zero",
       [](OpContext &op) {
         if (op.floatAttribute("scale", 1) <= 0)
           refuseValue(op, "scale");
       }},
      {"mask-of-rank-one",
       [](OpContext &op) {
         if (op.ranked(3) && op.rank(3) < 2)
           refuseOperand(op, 3, str("the mask {0}, which must have at least 2 axes", op.in(3)));
       }},
      {"rank-other-than-four",
       [](OpContext &op) {
         if (op.ranked(0) && op.rank(0) != 4)
           refuseOperand(op, 0, str("{0}, which must have 4 axes", op.in(0)));
       }},
      {"block-size-per-tensor",
       [](OpContext &op) {
         if (op.intAttribute("block_size") > 0 && op.in(1).elementCount() == 1 && op.rank(1) <= 1)
           refuseAttribute(op, "block_size", "a block_size and one scale", {RemoveAttribute, true});
       }},
      {"other-precision",
       [](OpContext &op) {
         if (!llvm::is_contained({ElemType::Undefined, ElemType::Float, ElemType::Float16},
                                 static_cast<ElemType>(op.intAttribute("precision"))))
           refuseValue(op, "precision");
       }},
      {"scale-of-another-type",
       [](OpContext &op) {
         if (op.in(0).type.known() && op.in(1).type.known() && op.in(0).type != op.in(1).type)
           refuseOperand(op, 1, str("a {0} scale on {1}", op.in(1).elem(), op.in(0).elem()));
       }},
      {"inverse-of-one-side",
       [](OpContext &op) {
         if (op.intAttribute("inverse") && op.intAttribute("onesided"))
           refuseAttribute(op, "onesided", "both inverse and onesided");
       }},
      {"no-frame-length",
       [](OpContext &op) {
         if (!op.has(2) && !op.has(3))
           refuseOperand(op, 0, "neither a window nor a frame_length");
       }},
      {"no-intercepts",
       [](OpContext &op) {
         if (op.attributeLength("intercepts") == 0)
           op.report({.kind = kRestricted, .message = "LinearClassifier has no intercepts", .attribute = "intercepts"});
       }},
  };
  return kRestrictions;
}

} // namespace onnxlint::targets::onnxruntime
