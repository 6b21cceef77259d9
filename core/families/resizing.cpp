#include "core/families/families.h"

#include <llvm/ADT/Sequence.h>

#include <cmath>

namespace onnxlint::families {
namespace {

using Kind = Fault::Kind;

Dim scaled(Dim size, double scale) {
  constexpr double kFinestStep = 1024, kLargest = 1 << 30;
  if (scale == 1)
    return size;
  // Runtimes multiply in float, which matters when the product is nearly whole.
  if (size.isConstant() && static_cast<double>(size.offset()) * scale < kLargest)
    return Dim(static_cast<int64_t>(static_cast<float>(size.offset()) * static_cast<float>(scale)))
        .withOrigin(size.origin());
  if (scale < kLargest && std::floor(scale * kFinestStep) == scale * kFinestStep)
    return floorDiv(size * static_cast<int64_t>(scale * kFinestStep), static_cast<int64_t>(kFinestStep));
  return {};
}

/// The one of scales and sizes that is in use.
size_t chooseOperand(OpContext &op) {
  constexpr size_t kRoi = 1, kScales = 2, kSizes = 3;
  if (op.schema.since < 11)
    return 1;
  auto isGiven = [&](size_t index) { return op.has(index) && op.in(index).elementCount() != 0; };
  if (isGiven(kScales) && isGiven(kSizes) && op.in(kScales).elementCount()) {
    std::optional<SmallVector<double>> scales = op.in(kScales).numbers(limits::kRank);
    bool isPlaceholder = scales && llvm::all_of(*scales, [](double scale) { return scale == 0; });
    op.failOperand(Kind::ResizeOperands, kScales, "Resize is given both scales and sizes, but takes only one",
                   {Remedy::Kind::OmitOperand, isPlaceholder});
  }
  if (!isGiven(kScales) && !isGiven(kSizes))
    op.failOperand(Kind::ResizeOperands, kRoi, "Resize is given neither scales nor sizes");
  return isGiven(kSizes) ? kSizes : kScales;
}

void inferResize(OpContext &op) {
  size_t operand = chooseOperand(op);
  // ONNX's inference reads the shape of sizes that are not constant.
  operand == 3 && !op.in(operand).constant ? op.expectRank(operand, 1) : op.expectList(operand);
  if (operand != 3 && op.attribute("keep_aspect_ratio_policy") &&
      op.stringAttribute("keep_aspect_ratio_policy") != "stretch")
    op.failAttribute("keep_aspect_ratio_policy", "keep_aspect_ratio_policy goes with sizes, and not with scales",
                     {Remedy::Kind::RemoveAttribute});
  if (!op.ranked(0))
    return;
  SmallVector<int64_t> axes = op.attribute("axes") ? SmallVector<int64_t>(op.intsAttribute("axes"))
                                                   : llvm::to_vector(llvm::seq<int64_t>(0, std::ssize(op.shape(0))));
  op.axisSet(axes, op.rank(0), false);
  // Integers in the place of scales are likely sizes, and are reported for their type.
  std::optional<SmallVector<double>> scales;
  if (operand == 3 || isFloat(op.in(operand).type.elem))
    scales = op.in(operand).numbers(limits::kRank);
  if (const Attribute *stated = op.attribute("scales"))
    scales = SmallVector<double>(stated->floats());
  if (std::optional<int64_t> count = scales ? std::ssize(*scales) : op.in(operand).elementCount();
      count && count != std::ssize(axes))
    op.failOperand(
        Kind::ResizeOperands, operand,
        str("{0} needs {1} scales or sizes for {2}, but has {3}", *op.node.op, axes.size(), op.in(0), *count));

  Shape result(op.shape(0)), sizes = op.list(3).value_or(Shape(axes.size()));
  bool isStretched =
      !op.attribute("keep_aspect_ratio_policy") || op.stringAttribute("keep_aspect_ratio_policy") == "stretch";
  bool isCropped = op.stringAttribute("coordinate_transformation_mode") == "tf_crop_and_resize";
  for (auto [entry, named] : llvm::enumerate(axes)) {
    Dim &size = result[op.axis(named, result.size(), "axes")];
    if (operand == 3) {
      if (!op.canBeAtMost(min(size, 1), sizes[entry]))
        op.failOperand(Kind::ResizeOperands, operand, str("Resize is asked for the size {0}", sizes[entry]));
      if (isStretched && !op.canBeAtMost(min(sizes[entry], 1), size))
        op.failOperand(Kind::ResizeOperands, operand, str("Resize cannot stretch an empty axis of {0}", op.in(0)));
      size = isStretched ? sizes[entry] : Dim();
    } else if (scales) {
      double scale = (*scales)[entry];
      if (!(scale > 0) || (op.node.is("Upsample") && scale < 1))
        op.failOperand(Kind::ResizeOperands, operand, str("{0} cannot scale by {1}", *op.node.op, number(scale)));
      size = isCropped ? Dim() : scaled(size, scale);
    } else {
      size = {};
    }
  }
  op.setShape(result);
}

void inferRoiAlign(OpContext &op) {
  for (StringRef name : {"output_height", "output_width", "sampling_ratio"})
    op.expectAttributeAtLeast(name, 0);
  op.expectRank(0, 4);
  op.expectShape(1, {Dim(), 4});
  op.expectShape(2, op.dim(1, 0));
  op.setShape({op.ranked(1) ? op.dim(1, 0) : op.dim(2, 0), op.dim(0, 1), op.intAttribute("output_height"),
               op.intAttribute("output_width")});
}

void inferGridSample(OpContext &op) {
  StringRef mode = op.stringAttribute("mode"), prefix = op.schema.since < 20 ? "bi" : "";
  if (mode != "nearest" && mode != (prefix + "linear").str() && mode != (prefix + "cubic").str()) {
    StringRef meant = mode.ends_with("linear") ? "bilinear" : mode.ends_with("cubic") ? "bicubic" : "";
    op.failAttribute(
        "mode", str("mode = \"{0}\" is not one of nearest, {1}linear, {1}cubic at this opset", mode, prefix),
        meant.empty()
            ? Remedy{}
            : Remedy{.kind = Remedy::Kind::SetString, .isCertain = true, .text = meant.drop_front(2 - prefix.size())});
  }
  if (op.schema.since < 20 && op.rank(0) == 5)
    op.report({.kind = Kind::OperandRank,
               .message = str("GridSample takes rank 5 only from opset 20, but its input is {0}", op.in(0)),
               .operand = 0,
               .oddity = &oddity::kRankOfLaterOpset});
  else
    op.expectRank(0, op.schema.since < 20 ? 4 : 3, op.schema.since < 20 ? 4 : limits::kRank);
  if (!op.ranked(0))
    return;
  Shape grid(op.rank(0));
  grid.front() = op.dim(0, 0);
  grid.back() = std::ssize(grid) - 2;
  op.expectShape(1, grid);
  Shape result(op.shape(0));
  for (size_t axis = 2; axis < result.size(); ++axis)
    result[axis] = op.dim(1, axis - 1);
  op.setShape(result);
}

void inferAffineGrid(OpContext &op) {
  inferWithOnnx(op);
  std::optional<int64_t> rank = op.in(1).elementCount();
  op.expectShape(0, {Dim(), rank ? *rank - 2 : Dim(), rank ? *rank - 1 : Dim()});
}

void inferCenterCropPad(OpContext &op) {
  op.expectRank(1, 0, 1);
  if (op.ranked(0))
    op.axisSet(op.intsAttribute("axes"), op.rank(0), false);
  inferWithOnnx(op);
}

} // namespace

ArrayRef<Entry> resizing() {
  static constexpr Entry kEntries[] = {
      {"Resize Upsample", inferResize},
      {"AffineGrid", inferAffineGrid},
      {"CenterCropPad", inferCenterCropPad},
      {"RoiAlign", inferRoiAlign},
      {"GridSample ms.GridSample", inferGridSample},
      does(Operation::Move, "Resize"),
      has(Trait::SizedBySecond | Trait::SizedByLater, "Resize Upsample"),
  };
  return kEntries;
}

} // namespace onnxlint::families
