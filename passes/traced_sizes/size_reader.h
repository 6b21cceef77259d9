#pragma once

#include "core/analysis/shapes/op_context.h"
#include "passes/traced_sizes/seen_sizes.h"

namespace onnxlint::traced {

/// A number in an operand that stands for a dynamic size.
struct Reading {
  const Use *use = nullptr;
  /// If set, the number is the length of axis `index` of this constant. Otherwise it is the operand's entry `index`.
  const Tensor *tensor = nullptr;
  size_t index = 0;
  Dim frozen, meant;
};

/// A reason not to free an axis.
struct Doubt {
  const Atom *axis = nullptr;
  const Node *node = nullptr;
  /// Follows the name of the node in a sentence.
  StringRef reason;

  std::string text() const;
};

/// What one walk hands on to the next: the sizes that constants turned out to meet, by operand and index.
using Meetings = DenseMap<std::pair<const Use *, size_t>, Dim>;

/// One walk through the main graph, which infers the shapes as they were before tracing. It reads each constant that
/// holds a size as an expression of the dynamic axes, as an ordinary number, or as doubtful.
///
/// Some constants explain themselves by the tensor that they apply to: a Reshape's target, an index, a divisor. Others
/// make a size that is left open until it meets a dynamic one:
///
///     tokens = Expand(token, [3, 1, 8])    the 3 is open, and the result's first axis carries its origin
///     y = Concat(tokens, x)                needs 3 = batch, so the 3 stands for the batch
///
/// The walk goes on with what it has learnt. What it had passed by then is read rightly by the next walk.
class SizeReader final : public ShapeGuide {
public:
  SizeReader(Example &example, Meetings &meetings) : example_(example), meetings_(meetings), seen_(example) {}

  void infer(OpContext &op, ShapeFunction shapeFunction) override;
  void require(const Requirement &requirement, const Verdict &verdict) override;
  /// Completes the readings and doubts once the walk is over.
  void finish(const ShapeAnalysis &shapes);
  /// Whether the walk had nothing to add to the meetings.
  bool isSettled() const { return isSettled_; }

  std::vector<Reading> readings;
  std::vector<Doubt> doubts;

private:
  /// A size made by a constant, whose meaning only the sizes that it meets can tell.
  struct OpenSize {
    const Use *use = nullptr;
    const Tensor *tensor = nullptr;
    size_t index = 0;
    /// The size as traced.
    int64_t number = 0;
    /// The entry that made it, and what that gains when the size gains 1.
    int64_t entry = number, direction = 1;
    /// Whether, should it meet nothing, being like a traced size is a reason for doubt.
    bool isSuspicious = true;
    /// The number, or what it is now taken for.
    Dim size = number;
    bool isGuess = false, hasMet = false;

    Dim entryFor(Dim made) const { return (made - number) * direction + entry; }
  };
  /// A number that went unread, to be compared with all sizes once they have been seen.
  struct Unread {
    const Node *node;
    int64_t number;
  };

  // Constants that explain themselves.
  void readReshape(OpContext &op);
  void readSlice(OpContext &op);
  void readGather(OpContext &op);
  void readPosition(OpContext &op, size_t operand, size_t index, int64_t position, size_t axis);
  void readDivisor(OpContext &op);
  Dim choose(const Node &node, ArrayRef<Dim> candidates, int64_t number);
  void read(OpContext &op, size_t operand, size_t index, Dim frozen, Dim meant);

  // Open sizes.
  void openTarget(OpContext &op, size_t operand);
  Dim guessTarget(OpContext &op, size_t axis, ArrayRef<Dim> target);
  void openRange(OpContext &op);
  void openSliceOfStaticAxis(OpContext &op, size_t index, size_t axis, int64_t start, int64_t end);
  void openConstantAxes(OpContext &op);
  Dim guessJoinedSize(OpContext &op, const Tensor &tensor, size_t axis);
  Dim open(OpContext &op, OpenSize size, Dim guess = {});
  void openEntry(OpContext &op, size_t axis, const OpenSize &size, Dim guess = {});
  OpenSize *openSizeBehind(Dim size);
  bool meet(Dim size, Dim other, bool isPinned);
  Fact updated(OpContext &op, const Fact &fact);
  void confirmStaticSizes(OpContext &op);
  void passOnOpenSizes(OpContext &op);
  bool isRegular(const Tensor &tensor, size_t axis);

  // Doubts.
  void noteUnread(OpContext &op);
  void doubtScales(OpContext &op);
  void doubt(const Node &node, Dim size, StringRef reason);
  void doubtNumber(const Node &node, int64_t number);

  void setEntry(OpContext &op, size_t operand, size_t index, Dim entry);
  void trackCounts(OpContext &op);

  Example &example_;
  Meetings &meetings_;
  SeenSizes seen_;
  bool isSettled_ = true;
  std::vector<OpenSize> open_;
  DenseMap<uint32_t, size_t> openByOrigin_;
  std::vector<Unread> unread_;
  DenseMap<std::pair<const Tensor *, size_t>, bool> isRegular_;
  /// For a sum or a range of positions: the length that its elements grow with.
  DenseMap<const Value *, Dim> counts_;

  // Of the node being inferred.
  SmallVector<Fact, 4> operands_;
  SmallVector<std::pair<size_t, Dim>, 4> resultSizes_;
};

} // namespace onnxlint::traced
