#pragma once

#include "passes/traced_sizes/example.h"

#include <llvm/ADT/SetVector.h>

namespace onnxlint::traced {

/// Numbers below this are in every model, so that one equals a traced size says nothing.
constexpr int64_t kSmallestTellingNumber = 4;

/// The dynamic sizes that a walk through the graph has passed. They are what a constant can have been copied from.
class SeenSizes {
public:
  explicit SeenSizes(const Example &example) : example_(example) {}

  void addShape(ArrayRef<Dim> shape);
  /// The last few sizes that were on this axis, counted from either end, the latest first.
  Shape recentAt(size_t axis, size_t rank) const;
  /// The axes of every size that was this number in the example.
  ArrayRef<const Atom *> axesTracedAt(int64_t number) const;

  /// Remembers the axes that a Reshape merged. Their product alone would not tell height * width from width * height.
  void addMerges(ArrayRef<Dim> source, ArrayRef<Dim> result);
  /// The shape, with each merged size taken apart again.
  Shape unmerged(ArrayRef<Dim> shape) const;

private:
  const Example &example_;
  DenseMap<int64_t, Shape> recentByAxis_;
  DenseMap<int64_t, llvm::SmallSetVector<const Atom *, 2>> axesByNumber_;
  DenseMap<std::pair<const Sum *, int64_t>, Shape> merges_;
};

/// Whether code that scales by a length n would hold this number: n, its root, or the reciprocal of either.
bool isScaleFor(double number, int64_t length);

} // namespace onnxlint::traced
