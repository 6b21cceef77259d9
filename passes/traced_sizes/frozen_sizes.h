#pragma once

#include "passes/traced_sizes/constant_pattern.h"
#include "passes/traced_sizes/signs.h"
#include "passes/traced_sizes/size_reader.h"

#include <llvm/ADT/MapVector.h>

namespace onnxlint::traced {

/// Every constant of the main graph that tracing made of a dynamic size, and the rewrite that computes them again.
///
/// An axis is freed as a whole or not at all. If one of its constants cannot be rebuilt or is in doubt, all of them
/// stay, so that a model which failed at other sizes does not come to give wrong values there instead.
class FrozenSizes {
public:
  static constexpr StringRef kName = "frozen-sizes";
  explicit FrozenSizes(AnalysisManager &analyses);

  /// The first constant that stands for an axis of this size; null if none was found.
  const Reading *firstReading(Dim size) const;
  /// Null unless the operand holds a frozen size.
  const Reading *readingOf(const Use &use) const;
  /// Whether `free` changes a constant that stands for an axis of this size.
  bool frees(Dim size) const;
  /// Why an axis of this size must stay frozen; null if nothing says so.
  const Doubt *doubtAbout(Dim size) const;

  /// `compute 3 frozen constants from batch, length`
  std::string describeRewrite() const;
  void free(Rewriter &rewriter) const;

private:
  struct Operand {
    SmallVector<Reading, 2> readings;
    /// For a constant whose shape is frozen.
    std::optional<ConstantPattern> pattern;
    /// By reading: what to write, given the axes that stay frozen.
    Shape written;
  };

  bool walkUntilSettled(AnalysisManager &analyses, ArrayRef<Sign> signs);
  void learnFrom(ArrayRef<Sign> signs);
  void record(SizeReader &reader);
  void keepWhatStillShows(ArrayRef<Sign> firstSigns);
  void keepAllIfOneWouldHide();
  void findPatterns(int64_t opset);
  void chooseWhatToWrite();
  bool keepFrozen(Dim size, const Node &node, StringRef reason);

  Example example_;
  /// The shapes as they were before tracing.
  std::unique_ptr<ShapeAnalysis> shapes_;
  llvm::MapVector<const Use *, Operand> operands_;
  DenseSet<const Atom *> axesWithSigns_;
  DenseMap<const Atom *, Doubt> kept_;
  DenseMap<const Atom *, const Reading *> firstReadings_;
  llvm::SetVector<const Atom *> freed_;
  size_t rewrittenCount_ = 0;
};

} // namespace onnxlint::traced
