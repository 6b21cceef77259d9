#include "core/support/limits.h"
#include "passes/opset/steps.h"

namespace onnxlint::opset {
namespace {

const Tensor *emptyFloats(Draft &draft) { return makeNumberTensor(draft.arena, ElemType::Float, int64_t{0}, {}); }

/// Resize 10 takes the nearest source by rounding down when it enlarges and up when it shrinks.
StringRef oldRounding(const Draft &draft, size_t scalesOperand) {
  if (draft.node.is("Upsample"))
    return "floor";
  std::optional<SmallVector<double>> scales = draft.fact(scalesOperand).numbers(limits::kRank);
  Draft::require(scales.has_value(), "its rounding depends on scales that are computed");
  bool shrinks = llvm::any_of(*scales, [](double scale) { return scale < 1; });
  Draft::require(!shrinks || llvm::none_of(*scales, [](double scale) { return scale > 1; }),
                 "it shrinks one axis and enlarges another, and no one nearest_mode matches both");
  return shrinks ? "ceil" : "floor";
}

} // namespace

void upsampleScalesToOperand(Draft &draft) {
  std::optional<Attribute> scales = draft.take("scales");
  Draft::require(scales.has_value(), "it has no scales");
  SmallVector<double> values(scales->floats());
  draft.setOperand(1, makeNumberTensor(draft.arena, ElemType::Float, std::ssize(values), values));
}

void upsampleScalesToAttribute(Draft &draft) {
  SmallVector<double> scales = draft.takeNumbers(1);
  draft.set<float>("scales", AttrKind::Floats, SmallVector<float>(scales.begin(), scales.end()));
}

void upsampleToResize(Draft &draft) {
  draft.op = "Resize";
  if (draft.stringAttribute("mode", "") == "bilinear")
    draft.setString("mode", "linear");
}

void resizeToUpsample(Draft &draft) {
  Draft::require(oldRounding(draft, 1) == "floor", "Upsample cannot shrink");
  draft.op = "Upsample";
}

void resizeGainsModes(Draft &draft) {
  Draft::require(draft.has(1) && draft.fact(1).elementCount() != 0, "it has no scales");
  if (draft.stringAttribute("mode", "nearest") == "nearest")
    draft.setString("nearest_mode", oldRounding(draft, 1));
  draft.setString("coordinate_transformation_mode", "asymmetric");
  draft.operands.insert(draft.operands.begin() + 1, Draft::Operand{});
  draft.setOperand(1, emptyFloats(draft));
}

void resizeLosesModes(Draft &draft) {
  StringRef mode = draft.stringAttribute("mode", "nearest");
  Draft::require(!draft.has(3), "it is given sizes, and opset 10 has only scales");
  Draft::require(mode != "cubic" && draft.stringAttribute("coordinate_transformation_mode", "") == "asymmetric" &&
                     (mode != "nearest" || draft.stringAttribute("nearest_mode", "") == oldRounding(draft, 2)),
                 "opset 10 samples at other coordinates");
  for (StringRef name :
       {"coordinate_transformation_mode", "nearest_mode", "cubic_coeff_a", "exclude_outside", "extrapolation_value"})
    draft.take(name);
  draft.operands.erase(draft.operands.begin() + 1);
}

/// Before opset 13 the unused one of scales and sizes is an empty tensor. From then on it must be left out.
void resizeOmitsEmptyOperands(Draft &draft) {
  constexpr size_t kScales = 2, kSizes = 3;
  if (!draft.has(kScales) || !draft.has(kSizes))
    return;
  std::optional<int64_t> scales = draft.fact(kScales).elementCount(), sizes = draft.fact(kSizes).elementCount();
  Draft::require(scales || sizes, "either its scales or its sizes may be the empty one");
  // With both it does not run, and which was meant is for another rule to say.
  if (scales > 0 && sizes > 0)
    return;
  draft.operands[scales == 0 || sizes > 0 ? kScales : kSizes] = {};
}

void resizeNeedsAllOperands(Draft &draft) {
  for (size_t index : {1, 2})
    if (!draft.has(index))
      draft.setOperand(index, emptyFloats(draft));
}

} // namespace onnxlint::opset
