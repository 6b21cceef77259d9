#pragma once

#include "passes/opset/draft.h"

namespace onnxlint::opset {

/// What changes for some operators between one opset and the next.
///
/// A change that needs no step is handled for all operators alike: an added attribute is dropped on the way down if
/// it holds its default, and anything else that the older schema lacks refuses the conversion.
struct Step {
  /// The first opset with the new form.
  int version;
  /// Separated by spaces.
  StringRef operators;
  /// Null if nothing need be done in that direction.
  void (*up)(Draft &);
  void (*down)(Draft &);
};

/// In order of version.
ArrayRef<Step> steps();

/// Before opset 9 a Constant holds only floats. Turns any other into an initializer, where there can be one.
void hoistIfTooNew(Rewriter &rewriter, const Node &constant);

// The steps that move data between shapes.
void dropAllowZero(Draft &draft);
void softmaxOverOneAxis(Draft &draft);
void softmaxOverTrailingAxes(Draft &draft);

// The steps of Upsample and Resize.
void upsampleScalesToOperand(Draft &draft);
void upsampleScalesToAttribute(Draft &draft);
void upsampleToResize(Draft &draft);
void resizeToUpsample(Draft &draft);
void resizeGainsModes(Draft &draft);
void resizeLosesModes(Draft &draft);
void resizeOmitsEmptyOperands(Draft &draft);
void resizeNeedsAllOperands(Draft &draft);

} // namespace onnxlint::opset
