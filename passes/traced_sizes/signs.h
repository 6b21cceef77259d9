#pragma once

#include "core/analysis/shape_analysis.h"

namespace onnxlint::traced {

/// Something in a model that shows a dynamic size to be frozen.
struct Sign {
  enum class Kind : uint8_t {
    /// The node fails at other sizes.
    Failure,
    /// The node gives an output a constant size where the output declares a dynamic one.
    Output,
    /// The node is a Reshape that runs at some other sizes too, but there it cuts across the axes of its input.
    Reshape,
  };
  Kind kind = Kind::Failure;
  Dim size;
  /// What the size was in the traced example, if that can be told.
  std::optional<int64_t> number;
  const Node *node = nullptr;
  /// For a failure.
  const Constraint *pin = nullptr;
  /// For an output: where the constant size is.
  const Value *output = nullptr;
  size_t axis = 0;
};

/// Failures first. This costs next to nothing on a sound model.
std::vector<Sign> findSigns(const ShapeAnalysis &shapes);

/// A sign if the output declares a dynamic axis here, and a size-setting constant has displaced that axis.
std::optional<Sign> signInOutput(const ShapeAnalysis &shapes, const Declaration &output, size_t axis);

/// Whether a divisor is more often a factor of a formula, as in `sum(x * x) / 2`, or a unit than a traced length.
inline bool isUsualDivisor(double divisor) { return llvm::is_contained({2.0, 3.0, 100.0, 255.0, 1000.0}, divisor); }

/// For a ReduceSum or CumSum, the sizes of the axes that it adds up along; otherwise empty.
Shape summedSizes(const Node &node, const Instance &facts);

} // namespace onnxlint::traced
