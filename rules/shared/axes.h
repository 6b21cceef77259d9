#pragma once

#include "core/lint/rule.h"

namespace onnxlint::rules {

/// Input axes whose name claims a size that the graph does not let them have.
class AxisNameLies {
public:
  static constexpr StringRef kName = "axis-name-lies";
  explicit AxisNameLies(AnalysisManager &analyses);

  struct Lie {
    const Value *input;
    unsigned axis;
    /// The size that it must have, over the other axes' names.
    Dim needed;
    const Node *node;
  };
  std::vector<Lie> lies;

  /// For a node that fails when axes of one name are equal: whether it fails when they are free, too.
  bool failsAnyway(const Node &node) const { return !sharesNames_ || failing_.contains(&node); }

private:
  bool sharesNames_ = false;
  DenseSet<const Node *> failing_;
};

/// Compares sizes at inputs that meet the model's constraints, so that a constraint is not mistaken for a fault.
class SampledSizes {
public:
  static constexpr StringRef kName = "sampled-sizes";
  explicit SampledSizes(AnalysisManager &analyses);

  /// False if it cannot be told.
  bool differ(Dim a, Dim b) const;

private:
  SmallVector<AxisSizes, 2> samples_;
};

/// The constraints of every instance that hold at one size only.
std::vector<std::pair<const Instance *, const Constraint *>> pinsOf(const ShapeAnalysis &shapes);
/// The side of a requirement that is a constant, and the other.
std::pair<Dim, Dim> constantAndOther(const Requirement &requirement);

/// The static axis of an input that causes a pin, if one does.
std::optional<Origin> staticInputBehind(const ShapeAnalysis &shapes, const Constraint &pin);

/// Whether an output declares a dynamic axis where a size-setting constant has displaced that axis altogether.
bool isFrozenOutputAxis(const RuleContext &context, const Declaration &output, size_t axis);

/// The declared shape, with the inferred size in place of each axis for which `isWrong` holds.
SmallVector<Axis, 4> correctedShape(const Declaration &declaration, const Fact &fact, Arena &arena,
                                    function_ref<bool(size_t)> isWrong);
void setAxis(Rewriter &rewriter, const Declaration &declaration, size_t index, Axis axis);
/// A name for an input's axis that no other axis has.
std::string freshAxisName(const RuleContext &context, const Value &input, size_t axis);

} // namespace onnxlint::rules
