#pragma once

#include "core/analysis/facts.h"
#include "core/pass/analysis_manager.h"

#include <functional>

namespace onnxlint {

/// Steers an analysis through the main graph, to learn what the shapes would be if some constants were different.
class ShapeGuide {
public:
  virtual ~ShapeGuide() = default;
  /// Must call `shapeFunction` once. It may assume other operands before that, and adjust the results after.
  virtual void infer(OpContext &op, void (*shapeFunction)(OpContext &)) = 0;
  /// Sees each requirement that does not hold trivially.
  virtual void require(const Requirement &requirement, const Verdict &verdict) = 0;
};

/// Types, symbolic shapes and small values for the whole model, derived from its inputs and constants. It carries on
/// past faults and unknown operators, and trusts no declared shape but an input's.
class ShapeAnalysis {
public:
  static constexpr StringRef kName = "shapes";
  explicit ShapeAnalysis(AnalysisManager &analyses);
  /// Analyses the model again under a guide. The sizes are comparable with those of `plain`.
  ShapeAnalysis(AnalysisManager &analyses, const ShapeAnalysis &plain, ShapeGuide &guide);

  const Instance &main() const { return instances_.front(); }
  const std::deque<Instance> &instances() const { return instances_; }
  ArrayRef<const Instance *> instancesOf(const Function &function) const;
  /// A fact about a value that holds in every instance of its function.
  Fact commonFact(const Value &value) const;

  /// The size that an axis name or an expression over them stands for; unknown if no input binds it.
  Dim meaningOf(StringRef axisName) const;
  /// The symbols of the inputs' dynamic axes, in order.
  ArrayRef<const Atom *> inputAxes() const { return inputAxes_; }
  /// What the sizes of the inputs must satisfy, each once.
  std::vector<Requirement> requirements() const;
  const Origins &origins() const { return origins_; }
  Origin originOf(Dim dim) const { return origins_.of(dim); }

  /// Functions that call themselves, each with a call that closes the circle.
  ArrayRef<std::pair<const Function *, const Node *>> recursions() const { return recursions_; }
  /// Says which limit stopped the analysis, if one did.
  StringRef exceededLimit() const { return exceededLimit_; }
  /// Nodes with an operand whose rank is unknown, so that their shapes went unchecked.
  size_t uncheckedNodes() const { return uncheckedNodes_; }

  struct Assumptions {
    bool tiesAxesByName = true;
    Empty inputs = Empty::Excluded;
    /// A node that fails is inferred again with the attribute that its fault's remedy would give it.
    bool triesRemedies = false;
    /// Where two attributes contradict each other, the remedy that is tried is to remove the rival.
    bool triesRivals = false;
    /// Sizes are right also where one inside the model comes to 0, or to a 1 that broadcasts.
    bool heedsSmallSizes = false;
    /// Sizes for the inputs' axes beyond those that the user stated, by the names that `--dim` takes.
    std::map<std::string, int64_t, std::less<>> sizes;
    /// The values of inputs that are one integer or bool, by name.
    std::map<std::string, int64_t, std::less<>> values;
    /// How many elements NonZero and its like find.
    std::optional<int64_t> foundCount;
    /// Inputs whose first axis is one dynamic size, whatever they declare.
    SmallVector<const Value *, 2> batched;
    StringRef batchName;
    /// Sees each node that has no fault, and may add to what is known of its results. An analysis that
    /// has this serves a rewrite, so its sizes also hold where a runtime is lenient with an empty tensor.
    std::function<void(OpContext &)> refine;
  };
  ShapeAnalysis(AnalysisManager &analyses, Assumptions assumptions);

private:
  friend class Inference;
  friend const ShapeAnalysis &exactShapes(AnalysisManager &analyses);
  std::vector<Fact> bindInputs(const Graph &graph, const Settings &settings);

  Assumptions assumptions_;
  Arena arena_;
  std::shared_ptr<DimContext> dims_;
  Origins origins_;
  std::deque<Instance> instances_;
  DenseMap<const Function *, SmallVector<const Instance *, 1>> instancesByFunction_;
  llvm::StringMap<Dim> axesByName_;
  std::vector<const Atom *> inputAxes_;
  std::vector<std::pair<const Function *, const Node *>> recursions_;
  std::string exceededLimit_;
  bool ignoredSmallSizes_ = false;
  size_t uncheckedNodes_ = 0;
};

/// The same, but every dynamic axis is a size of its own whatever it is called, as it is to a runtime. It tells a
/// graph that cannot run from one whose axes are misnamed.
class UntiedShapeAnalysis : public ShapeAnalysis {
public:
  static constexpr StringRef kName = "untied-shapes";
  explicit UntiedShapeAnalysis(AnalysisManager &analyses) : ShapeAnalysis(analyses, {.tiesAxesByName = false}) {}
};

/// The same as ShapeAnalysis, but true of empty inputs too, so that a rewrite may rely on it: the length of `x[:1]` is
/// min(n, 1), and not 1.
const ShapeAnalysis &shapesWithEmptyAxes(AnalysisManager &analyses);

/// The same as ShapeAnalysis, but true of the smallest inputs too, so that a report may state it. ShapeAnalysis takes
/// `x.reshape(-1, n // 4)` at its word, although at n = 3 the 0 copies an axis.
const ShapeAnalysis &exactShapes(AnalysisManager &analyses);

ShapeAnalysis::Assumptions assumingSizes(const AxisSizes &sizes);
/// The nodes of the main function that are sure to fail in `tried`, and have no fault in `usual`.
std::vector<const Fault *> newFailures(const ShapeAnalysis &tried, const ShapeAnalysis &usual);

/// What `--dim` calls an axis that has no name: `input[0]`.
std::string positionalAxisName(const Value &input, size_t axis);

} // namespace onnxlint
