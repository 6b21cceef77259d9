#include "core/families/families.h"
#include "core/families/window.h"

namespace onnxlint::families {
namespace {

using Kind = Fault::Kind;

/// Checks the attributes that place a window against the number of spatial axes.
Window checkWindow(OpContext &op, size_t axes) {
  for (StringRef name : {"kernel_shape", "strides", "dilations", "output_padding", "pads"}) {
    size_t wanted = name == "pads" ? 2 * axes : axes;
    ArrayRef<int64_t> given = op.intsAttribute(name);
    if (!op.attribute(name) || given.size() == wanted)
      continue;
    // One number, or one pad for each axis, is how frameworks abbreviate.
    Remedy remedy;
    if (!given.empty() && wanted % given.size() == 0 && (llvm::all_equal(given) || given.size() == axes)) {
      remedy = {Remedy::Kind::SetInts, llvm::all_equal(given)};
      while (remedy.values.size() < wanted)
        llvm::append_range(remedy.values, given);
    }
    op.failAttribute(name, str("{0} = {1} needs {2} entries for {3} spatial axes", name, listed(given), wanted, axes),
                     remedy);
  }
  if (llvm::any_of(op.intsAttribute("pads"), [](int64_t pad) { return pad < 0; }))
    op.failAttribute("pads", str("pads = {0} must not be negative", listed(op.intsAttribute("pads"))));
  op.expectAttributeAtLeast("output_padding", 0);
  return {op.attributes, axes};
}

/// Checks what Conv and ConvTranspose share, and returns the number of spatial axes if the weight's rank is known.
std::optional<size_t> checkKernel(OpContext &op, size_t weight) {
  op.expectRank(0, 3, limits::kRank);
  op.expectRank(weight, op.ranked(0) ? op.rank(0) : 3, op.ranked(0) ? op.rank(0) : limits::kRank);
  if (!op.ranked(weight))
    return std::nullopt;
  ArrayRef<Dim> kernel = op.shape(weight).drop_front(2);
  auto agrees = [](int64_t stated, Dim real) { return stated > 0 && (!real.isConstant() || real == stated); };
  if (op.attribute("kernel_shape") && !std::ranges::equal(op.intsAttribute("kernel_shape"), kernel, agrees))
    op.failAttribute(
        "kernel_shape",
        str("kernel_shape = {0} contradicts the weight {1}", listed(op.intsAttribute("kernel_shape")), op.in(weight)),
        {Remedy::Kind::RemoveAttribute, true});
  return kernel.size();
}

void checkAutoPad(OpContext &op, const Window &window) {
  if (window.padsAutomatically() && op.attribute("pads"))
    op.fail({.kind = Kind::AttributeValue,
             .message = str("{0}: pads cannot be given together with auto_pad", *op.node.op),
             .attribute = "pads",
             .remedy = {Remedy::Kind::RemoveAttribute,
                        llvm::all_of(op.intsAttribute("pads"), [](int64_t pad) { return pad == 0; })},
             .rival = "auto_pad"});
}

void convolve(OpContext &op, size_t weight, size_t bias) {
  std::optional<size_t> axes = checkKernel(op, weight);
  if (!axes)
    return op.ranked(0) ? op.setRank(op.rank(0)) : void();
  Window window = checkWindow(op, *axes);
  checkAutoPad(op, window);
  bool channelsLast = hasChannelsLast(*op.node.op, op.attributes);
  size_t firstSpatial = channelsLast ? 1 : 2;
  Dim channels = op.dim(0, channelsLast ? *axes + 1 : 1), filters = op.dim(weight, 0);
  int64_t group = op.intAttribute("group", 1);
  std::optional<int64_t> implied = exactDiv(channels, op.dim(weight, 1)).constant();
  if (implied && (*implied <= 0 || mod(filters, *implied) != 0))
    implied.reset();
  // Any stated group may be what was meant, with the wrong tensor wired in.
  if (group <= 0 || (implied && implied != group))
    op.failAttribute("group",
                     str("group = {0} does not fit the input {1} and the weight {2}", group, op.in(0), op.in(weight)),
                     implied ? Remedy{Remedy::Kind::SetInt, group <= 0, {*implied}} : Remedy{});
  op.equal(channels, op.dim(weight, 1) * group, weight, "the input's channels and the weight's, times group,");
  op.divide(filters, group, weight, "the number of filters");
  op.expectParameter(bias, filters);
  Shape result{op.dim(0, 0)};
  for (size_t axis = 0; axis < *axes; ++axis) {
    result.push_back(window.outputSize(axis, op.dim(0, firstSpatial + axis), op.dim(weight, axis + 2), false));
    if (!op.canBeAtMost(1, result.back()))
      op.failOperand(
          Kind::ShapeMismatch, weight,
          str("{0} has a kernel {1} that is larger than its padded input {2}", *op.node.op, op.in(weight), op.in(0)));
  }
  result.insert(channelsLast ? result.end() : result.begin() + 1, filters);
  op.setShape(result);
}

void inferConvInteger(OpContext &op) {
  convolve(op, 1, 4);
  op.expectOneElement(2);
  expectPerTensorOrAxis(op, 3, op.dim(1, 0));
}

void inferQLinearConv(OpContext &op) {
  convolve(op, 3, 8);
  for (size_t index : {1, 2, 6, 7})
    op.expectOneElement(index);
  for (size_t index : {4, 5})
    expectPerTensorOrAxis(op, index, op.dim(3, 0));
}

void inferFusedConv(OpContext &op) {
  convolve(op, 1, 2);
  if (op.out().ranked)
    op.expectShape(3, op.out().shape);
}

void inferConvTranspose(OpContext &op) {
  std::optional<size_t> axes = checkKernel(op, 1);
  if (!axes)
    return;
  Window window = checkWindow(op, *axes);
  checkAutoPad(op, window);
  int64_t group = op.intAttribute("group");
  if (group <= 0)
    op.failAttribute("group", str("group = {0} must be positive", group));
  op.divide(op.equal(op.dim(0, 1), op.dim(1, 0), 1, "the input's channels and the weight's first axis"), group, 0,
            "the channel count");
  Shape result{op.dim(0, 0), op.dim(1, 1) * group};
  op.expectParameter(2, result[1]);
  ArrayRef<int64_t> stated = op.intsAttribute("output_shape");
  if (std::string problem = str("output_shape = {0} needs {1} entries", listed(stated), *axes);
      stated.size() == *axes + 2)
    op.reportMisread("output_shape", problem,
                     {Remedy::Kind::SetInts, true, SmallVector<int64_t, 4>(stated.take_back(*axes))});
  else if (!stated.empty() && stated.size() != *axes)
    op.failAttribute("output_shape", problem);
  for (size_t axis = 0; axis < *axes; ++axis) {
    Dim size = op.dim(0, axis + 2), stride = window.entry("strides", axis, 1);
    Dim full = stride * (size - 1) + window.entry("output_padding", axis, 0) + window.reach(axis, op.dim(1, axis + 2));
    if (Dim extra = window.entry("output_padding", axis, 0);
        !provablyAtMost(extra + 1, max(stride, window.entry("dilations", axis, 1))))
      op.reportMisread("output_padding", str("output_padding {0} must be less than the stride or the dilation", extra));
    if (stated.size() >= *axes)
      result.push_back(stated.take_back(*axes)[axis]);
    else
      result.push_back(window.padsToSame() ? min(size * stride, full) : full - window.padding(axis));
    if (!op.canBeAtMost(1, result.back()))
      op.failOperand(Kind::ShapeMismatch, 0, str("ConvTranspose pads away all of its result for {0}", op.in(0)));
  }
  op.setShape(result);
}

void inferDeformConv(OpContext &op) {
  enum Operand : uint8_t { X, W, Offset, B, Mask };
  op.expectAttributeAtLeast("offset_group", 1);
  convolve(op, W, B);
  if (!op.ranked(W))
    return;
  Dim groups = op.intAttribute("offset_group");
  op.divide(op.dim(X, 1), groups, X, "the channel count");
  Shape perTap(op.out().shape);
  if (perTap.empty())
    return;
  perTap[1] = groups * product(op.shape(W).drop_front(2));
  op.expectShape(Mask, perTap);
  perTap[1] = perTap[1] * (std::ssize(perTap) - 2);
  op.expectShape(Offset, perTap);
}

void inferCol2Im(OpContext &op) {
  inferWithOnnx(op);
  std::optional<Shape> image = op.list(1), block = op.list(2);
  if (!image || !block || image->size() != block->size())
    return;
  Window window = checkWindow(op, image->size());
  Dim blocks = 1;
  for (auto [axis, size, kernel] : llvm::enumerate(*image, *block)) {
    if (!op.canBeAtMost(0, window.room(axis, size, kernel)))
      op.failOperand(
          Kind::OperandValue, 2,
          str("Col2Im has blocks {0} that are larger than its padded image {1}", listed(*block), listed(*image)));
    blocks = blocks * window.outputSize(axis, size, kernel, false);
  }
  op.equal(op.dim(0, 2), blocks, 0, "its last axis and the number of blocks");
  Shape result{op.dim(0, 0), op.divide(op.dim(0, 1), product(*block), 0, "axis 1")};
  llvm::append_range(result, *image);
  op.setShape(result);
}

void inferMaxUnpool(OpContext &op) {
  op.expectAttributeAtLeast("kernel_shape", 1);
  if (op.ranked(0))
    op.expectShape(1, op.shape(0));
  inferWithOnnx(op);
}

void inferPool(OpContext &op) {
  op.expectAttributeIn("storage_order", {0, 1});
  ArrayRef<int64_t> kernel = op.intsAttribute("kernel_shape");
  if (kernel.empty() || llvm::any_of(kernel, [](int64_t size) { return size <= 0; }))
    op.failAttribute("kernel_shape", str("kernel_shape = {0} must hold positive sizes", listed(kernel)));
  op.expectRank(0, 3, limits::kRank);
  expectQuantizedPerTensor(op);
  Window window = checkWindow(op, op.ranked(0) ? op.rank(0) - 2 : kernel.size());
  bool channelsLast = hasChannelsLast(*op.node.op, op.attributes);
  Shape result = op.ranked(0) ? Shape(op.shape(0)) : Shape(kernel.size() + 2);
  bool overhangs = false;
  for (auto [axis, size] : llvm::enumerate(kernel)) {
    Dim &extent = result[axis + (channelsLast ? 1 : 2)];
    extent = window.outputSize(axis, extent, size, op.intAttribute("ceil_mode") == 1);
    // Runtimes round a window that overhangs the input differently.
    if (extent.range().high <= 0) {
      extent = {};
      overhangs = true;
    }
  }
  if (overhangs)
    op.report({.kind = Kind::ShapeMismatch,
               .message = str("{0} has a window {1} that is larger than its padded input {2}", *op.node.op,
                              listed(kernel), op.in(0)),
               .attribute = "kernel_shape",
               .oddity = &oddity::kOverhangingWindow});
  op.setShape(result);
  op.out(1).ranked = true;
  op.out(1).shape = op.out().shape;
}

void inferGlobalPool(OpContext &op) {
  expectQuantizedPerTensor(op);
  op.expectRank(0, 3, limits::kRank);
  if (!op.ranked(0))
    return;
  Shape result(op.rank(0), 1);
  for (size_t kept : {size_t{0}, op.intAttribute("channels_last") ? result.size() - 1 : 1})
    result[kept] = op.dim(0, kept);
  op.setShape(result);
}

} // namespace

ArrayRef<Entry> convolution() {
  static constexpr Entry kEntries[] = {
      {"Conv", [](OpContext &op) { convolve(op, 1, 2); }},
      {"ms.FusedConv", inferFusedConv},
      {"ConvInteger", inferConvInteger},
      {"QLinearConv ms.QLinearConv", inferQLinearConv},
      {"ConvTranspose", inferConvTranspose},
      {"DeformConv", inferDeformConv},
      {"Col2Im", inferCol2Im},
      {"MaxUnpool", inferMaxUnpool},
      {"AveragePool LpPool MaxPool ms.NhwcMaxPool ms.QLinearAveragePool", inferPool},
      {"GlobalAveragePool GlobalLpPool GlobalMaxPool ms.QLinearGlobalAveragePool", inferGlobalPool},
      does(Operation::Move, "MaxPool"),
      has(Trait::NeverRounds, "MaxPool"),
      has(Trait::Contracts | Trait::HasParameters, "Conv ConvTranspose"),
      has(Trait::Pools, "AveragePool LpPool MaxPool"),
  };
  return kEntries;
}

} // namespace onnxlint::families
