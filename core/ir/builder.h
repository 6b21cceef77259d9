#pragma once

#include "core/ir/rewriter.h"

namespace onnxlint {

/// Adds nodes at one place, each in the form that the opset there requires.
class Builder {
public:
  static Builder before(Rewriter &rewriter, const Node &node);
  static Builder after(Rewriter &rewriter, const Node &node);
  /// New names start with `base`.
  static Builder atStart(Rewriter &rewriter, const Graph &graph, StringRef base);
  static Builder atEnd(Rewriter &rewriter, const Graph &graph, StringRef base);

  Rewriter &rewriter() const { return rewriter_; }
  int64_t opset() const { return graph_.function->opset().value_or(0); }

  const Value *op(StringRef name, ArrayRef<const Value *> operands, ArrayRef<Attribute> attributes = {});
  /// Gives a result to a value that is undefined. A value that this builder did not make passes through Identity.
  void define(const Value &undefined, const Value *source);

  const Value *constant(const Tensor *tensor);
  /// A 1-D int64 tensor.
  const Value *ints(ArrayRef<int64_t> values);
  const Value *intScalar(int64_t value);
  const Value *numbers(ElemType elem, ArrayRef<int64_t> dims, ArrayRef<double> values);
  const Value *scalar(ElemType elem, double value) { return numbers(elem, {}, value); }

  const Value *cast(const Value *value, ElemType to);
  const Value *unsqueeze(const Value *value, ArrayRef<int64_t> axes);
  const Value *squeeze(const Value *value, ArrayRef<int64_t> axes);
  const Value *concat(ArrayRef<const Value *> values, int64_t axis = 0);
  /// For an operator such as ReduceMax.
  const Value *reduce(StringRef name, const Value *value, ArrayRef<int64_t> axes, bool keepsAxes);
  const Value *transpose(const Value *value, ArrayRef<int64_t> order);
  /// The size of one axis, as a 1-D tensor of one element.
  const Value *axisSize(const Value *value, int64_t axis);
  /// A tensor of this shape that is `value` throughout. Needs opset 9.
  const Value *filled(const Value *shape, ElemType elem, double value);
  /// 0, 1, ... up to `count`, which is 1-D with one element. Needs opset 9.
  const Value *countUpTo(const Value *count);

private:
  Builder(Rewriter &rewriter, const Graph &graph, const Node *before, StringRef base)
      : rewriter_(rewriter), graph_(graph), before_(before), base_(base) {}
  StringRef nameFor(StringRef op);
  const Value *withAxes(StringRef name, const Value *value, ArrayRef<int64_t> axes);

  Rewriter &rewriter_;
  const Graph &graph_;
  const Node *before_;
  StringRef base_;
  const Value *latest_ = nullptr;
};

/// Replaces a node by whatever `build` adds, which returns the stand-in for its first result.
void replaceNode(Rewriter &rewriter, const Node &node, function_ref<const Value *(Builder &)> build);
/// Passes one operand through whatever `build` adds.
void wrapOperand(Rewriter &rewriter, const Node &node, size_t index,
                 function_ref<const Value *(Builder &, const Value *)> build);
/// Passes one result through whatever `build` adds. Its name and users move to the end of that.
void wrapResult(Rewriter &rewriter, const Node &node, size_t index,
                function_ref<const Value *(Builder &, const Value *)> build);
void castOperand(Rewriter &rewriter, const Node &node, size_t index, ElemType to);
void castResult(Rewriter &rewriter, const Node &node, size_t index, ElemType to);
void eraseIfUnusedConstant(Rewriter &rewriter, const Value *value);
/// Erases the node if nothing needs its results, and then in turn the nodes that it read.
void eraseIfUnused(Rewriter &rewriter, const Node *node);
/// Points an operand at another value, and erases the constant that it held if nothing else needs that.
void replaceOperand(Rewriter &rewriter, const Node &node, size_t index, const Value *value);
void replaceOperands(Rewriter &rewriter, const Node &node, ArrayRef<const Value *> values);

} // namespace onnxlint
