#include "core/analysis/shape_analysis.h"

#include "core/analysis/shapes/inference.h"
#include "core/support/limits.h"
#include "core/support/text.h"

namespace onnxlint {
namespace {

class EmptyAxisShapeAnalysis : public ShapeAnalysis {
public:
  static constexpr StringRef kName = "empty-axis-shapes";
  explicit EmptyAxisShapeAnalysis(AnalysisManager &analyses)
      : ShapeAnalysis(analyses, {.inputs = Empty::Allowed, .heedsSmallSizes = true}) {}
};

class ExactShapeAnalysis : public ShapeAnalysis {
public:
  static constexpr StringRef kName = "exact-shapes";
  explicit ExactShapeAnalysis(AnalysisManager &analyses) : ShapeAnalysis(analyses, {.heedsSmallSizes = true}) {}
};

} // namespace

const ShapeAnalysis &shapesWithEmptyAxes(AnalysisManager &analyses) {
  const auto &usual = analyses.get<ShapeAnalysis>();
  return usual.inputAxes().empty() ? usual : analyses.get<EmptyAxisShapeAnalysis>();
}

const ShapeAnalysis &exactShapes(AnalysisManager &analyses) {
  const auto &usual = analyses.get<ShapeAnalysis>();
  return usual.ignoredSmallSizes_ ? analyses.get<ExactShapeAnalysis>() : usual;
}

ShapeAnalysis::Assumptions assumingSizes(const AxisSizes &sizes) {
  ShapeAnalysis::Assumptions assumptions;
  for (auto [symbol, size] : sizes)
    assumptions.sizes[symbol->name.empty() ? positionalAxisName(*symbol->source, symbol->axis) : symbol->name.str()] =
        size;
  return assumptions;
}

std::vector<const Fault *> newFailures(const ShapeAnalysis &tried, const ShapeAnalysis &usual) {
  DenseSet<const Node *> failing;
  for (const Fault &fault : usual.main().faults)
    failing.insert(fault.node);
  std::vector<const Fault *> faults;
  // An If fails if both of its branches do.
  DenseMap<const Node *, const Graph *> failingBranches;
  for (const Fault &fault : tried.main().faults) {
    if (fault.oddity || fault.isInDeadBranch || fault.restsOnAxisNames || !failing.insert(fault.node).second)
      continue;
    const Graph *graph = fault.node->graph;
    bool isOtherBranch = graph->owner && graph->owner->is("If") && graph->parent()->isMain() && !fault.restriction &&
                         failingBranches.try_emplace(graph->owner, graph).first->second != graph;
    if (!fault.mayNotHappen || isOtherBranch)
      faults.push_back(&fault);
  }
  return faults;
}

std::string positionalAxisName(const Value &input, size_t axis) { return str("{0}[{1}]", input.name, axis); }

ShapeAnalysis::ShapeAnalysis(AnalysisManager &analyses) : ShapeAnalysis(analyses, {}) {}

ShapeAnalysis::ShapeAnalysis(AnalysisManager &analyses, Assumptions assumptions)
    : assumptions_(std::move(assumptions)), dims_(std::make_shared<DimContext>(assumptions_.inputs)) {
  Inference(*this, analyses).run(bindInputs(analyses.model().graph(), analyses.settings()));
}

ShapeAnalysis::ShapeAnalysis(AnalysisManager &analyses, const ShapeAnalysis &plain, ShapeGuide &guide)
    : assumptions_(plain.assumptions_), dims_(plain.dims_), origins_(plain.origins_), axesByName_(plain.axesByName_),
      inputAxes_(plain.inputAxes_) {
  std::vector<Fact> inputs;
  for (const Declaration *input : analyses.model().graph().inputs)
    inputs.push_back(plain.main()[input->value]);
  Inference(*this, analyses, &guide).run(inputs);
}

std::vector<Fact> ShapeAnalysis::bindInputs(const Graph &graph, const Settings &settings) {
  auto stated = assumptions_.sizes;
  stated.insert(settings.dims.begin(), settings.dims.end());
  auto sizeOf = [&](const Value &input, const Axis &declared, size_t index) {
    Axis axis = index == 0 && llvm::is_contained(assumptions_.batched, &input) ? Axis{.name = assumptions_.batchName}
                                                                               : declared;
    if (axis.isStatic())
      return Dim(*axis.size).withOrigin(origins_.allocate(Origin::Kind::InputAxis, &input, index + 1) + index);
    if (!stated.empty())
      for (const std::string &name : {positionalAxisName(input, index), axis.name.str()})
        if (auto bound = stated.find(name); bound != stated.end())
          return axesByName_[axis.name] = bound->second;
    // Some converters write "?" for an axis with no name.
    StringRef name = axis.name == "?" ? "" : axis.name;
    if (Dim known = assumptions_.tiesAxesByName ? meaningOf(name) : Dim(); known.known())
      return known;
    Dim symbol = dims_->newSymbol(Atom::Kind::InputAxis, name, &input, index);
    inputAxes_.push_back(symbol.asSymbol());
    axesByName_.try_emplace(name, symbol);
    return symbol;
  };

  std::vector<Fact> facts;
  std::vector<MutableArrayRef<Dim>> shapes;
  for (const Declaration *input : graph.inputs) {
    std::optional<ArrayRef<Axis>> axes = input->shape();
    bool ranked = axes && axes->size() <= limits::kRank;
    if (axes && !ranked)
      exceededLimit_ = str("input \"{0}\" has more than {1} axes", input->value->name, limits::kRank);
    shapes.push_back(arena_.array<Dim>(ranked ? axes->size() : 0));
    facts.push_back({.type = input->dataType(), .ranked = ranked, .shape = shapes.back()});
  }
  // An expression may use a name that only a later input binds.
  for (bool expressions : {false, true})
    for (auto [input, shape] : llvm::zip_equal(graph.inputs, shapes))
      for (auto [index, size] : llvm::enumerate(shape)) {
        const Axis &axis = (*input->shape())[index];
        if (expressions != (!axis.name.empty() && !isIdentifier(axis.name)))
          continue;
        // The items of a sequence need not agree with each other.
        if (axis.isStatic() || input->type->inner == nullptr)
          size = sizeOf(*input->value, axis, index);
      }
  for (auto [input, fact] : llvm::zip_equal(graph.inputs, facts))
    if (auto value = assumptions_.values.find(input->value->name);
        value != assumptions_.values.end() && fact.elementCount() == 1 &&
        llvm::all_of(*input->shape(), std::mem_fn(&Axis::isStatic)) &&
        (isInteger(fact.elem()) || fact.elem() == ElemType::Bool)) {
      fact.hasValues = true;
      fact.values = arena_.copy(Shape{value->second});
    }
  return facts;
}

Dim ShapeAnalysis::meaningOf(StringRef axisName) const {
  if (axisName.empty())
    return {};
  if (Dim named = axesByName_.lookup(axisName); named.known())
    return named;
  bool usesNames = false;
  Dim parsed = parseDim(axisName, [&](StringRef name) {
    usesNames = true;
    return axesByName_.lookup(name);
  });
  return usesNames ? parsed : Dim();
}

ArrayRef<const Instance *> ShapeAnalysis::instancesOf(const Function &function) const {
  auto found = instancesByFunction_.find(&function);
  return found == instancesByFunction_.end() ? ArrayRef<const Instance *>() : found->second;
}

Fact ShapeAnalysis::commonFact(const Value &value) const {
  ArrayRef<const Instance *> all = instancesOf(*value.graph->function);
  if (all.empty())
    return {};
  Fact common = (*all.front())[&value];
  for (const Instance *instance : all.drop_front()) {
    const Fact &other = (*instance)[&value];
    if (other.type != common.type)
      common.type = {};
    if (!other.ranked || other.shape != common.shape)
      common = {.type = common.type};
    if (other.constant != common.constant || other.values != common.values)
      common = common.typeAndShape();
  }
  return common;
}

std::vector<Requirement> ShapeAnalysis::requirements() const {
  std::vector<Requirement> all;
  DenseSet<Inference::RequirementKey> seen;
  for (const Instance &instance : instances_)
    for (const Constraint &constraint : instance.constraints)
      if (seen.insert(Inference::keyOf(constraint.requirement)).second)
        all.push_back(constraint.requirement);
  return all;
}

} // namespace onnxlint
