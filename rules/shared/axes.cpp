#include "rules/shared/axes.h"

#include "core/analysis/declared_type.h"
#include "passes/traced_sizes/signs.h"

namespace onnxlint::rules {

AxisNameLies::AxisNameLies(AnalysisManager &analyses) {
  const auto &named = analyses.get<ShapeAnalysis>();
  auto comparesSymbols = [](const Constraint &constraint) {
    return constraint.verdict.kind == Verdict::Kind::Pinned && constraint.requirement.left.isSymbolic() &&
           constraint.requirement.right.isSymbolic();
  };
  if (llvm::none_of(named.instances(), [&](const Instance &instance) {
        return llvm::any_of(instance.constraints, comparesSymbols) ||
               llvm::any_of(instance.faults, [](const Fault &fault) { return fault.restsOnAxisNames; });
      }))
    return;
  const auto &untied = analyses.get<UntiedShapeAnalysis>();
  sharesNames_ = untied.inputAxes().size() > named.inputAxes().size();
  auto byNames = [&](Dim dim) {
    return rewrite(dim, [&](const Atom &atom) {
      return atom.isSymbol() ? std::optional(named.meaningOf(atom.name)) : std::nullopt;
    });
  };
  DenseSet<const Atom *> reported;
  for (const Instance &instance : untied.instances()) {
    for (const Fault &fault : instance.faults)
      failing_.insert(fault.node);
    for (const auto &[need, verdict, node] : instance.constraints) {
      auto [bare, other] = need.left.asSymbol() ? std::pair(need.left, need.right) : std::pair(need.right, need.left);
      if (!sharesNames_ || verdict.kind != Verdict::Kind::Tied || !bare.asSymbol() ||
          llvm::is_contained(symbolsOf(other), bare.asSymbol()))
        continue;
      Dim needed = byNames(unclamped(other)), claimed = byNames(bare);
      Verdict::Kind asNamed = solve({Requirement::Relation::Equal, needed, claimed}).kind;
      if ((asNamed == Verdict::Kind::Never || asNamed == Verdict::Kind::Pinned) && needed.isSymbolic() &&
          reported.insert(bare.asSymbol()).second)
        lies.push_back({bare.asSymbol()->source, bare.asSymbol()->axis, needed, node});
    }
  }
}

SampledSizes::SampledSizes(AnalysisManager &analyses) {
  const auto &shapes = analyses.get<ShapeAnalysis>();
  std::vector<Requirement> requirements = shapes.requirements();
  for (unsigned variant : {1, 30})
    if (std::optional<AxisSizes> sizes = findSizes(shapes.inputAxes(), requirements, variant))
      samples_.push_back(std::move(*sizes));
}

bool SampledSizes::differ(Dim a, Dim b) const {
  if (a == b || !dependsOnInputsAlone(a) || !dependsOnInputsAlone(b))
    return false;
  return llvm::any_of(samples_, [&](const AxisSizes &sizes) {
    return evaluate(a - b, [&](const Atom &axis) { return sizes.lookup(&axis); }).value_or(0) != 0;
  });
}

std::vector<std::pair<const Instance *, const Constraint *>> pinsOf(const ShapeAnalysis &shapes) {
  std::vector<std::pair<const Instance *, const Constraint *>> pins;
  for (const Instance &instance : shapes.instances())
    for (const Constraint &constraint : instance.constraints)
      if (constraint.verdict.kind == Verdict::Kind::Pinned)
        pins.emplace_back(&instance, &constraint);
  return pins;
}

std::pair<Dim, Dim> constantAndOther(const Requirement &requirement) {
  if (requirement.left.isConstant())
    return {requirement.left, requirement.right};
  return {requirement.right.isConstant() ? requirement.right : Dim(), requirement.left};
}

std::optional<Origin> staticInputBehind(const ShapeAnalysis &shapes, const Constraint &pin) {
  auto [size, other] = constantAndOther(pin.requirement);
  Origin origin = shapes.originOf(size);
  // A -1 that swallowed the axis puts the blame on its Reshape.
  bool isCause = origin.kind == Origin::Kind::InputAxis && shapes.originOf(other).kind != Origin::Kind::Remainder;
  return isCause ? std::optional(origin) : std::nullopt;
}

bool isFrozenOutputAxis(const RuleContext &context, const Declaration &output, size_t axis) {
  return traced::signInOutput(context.shapes, output, axis).has_value();
}

SmallVector<Axis, 4> correctedShape(const Declaration &declaration, const Fact &fact, Arena &arena,
                                    function_ref<bool(size_t)> isWrong) {
  SmallVector<Axis, 4> axes(declaration.shape().value_or(ArrayRef<Axis>()));
  bool keepsRank = axes.size() == fact.rank();
  axes.resize(fact.rank());
  for (auto [index, axis] : llvm::enumerate(axes))
    if (!keepsRank || isWrong(index)) {
      StringRef denotation = keepsRank ? axis.rest : "";
      axis = axisFor(fact.shape[index], arena);
      axis.rest = denotation;
    }
  return axes;
}

void setAxis(Rewriter &rewriter, const Declaration &declaration, size_t index, Axis axis) {
  SmallVector<Axis, 4> axes(declaration.shape().value_or(ArrayRef<Axis>()));
  axes[index] = {axis.size, axis.name.empty() ? StringRef() : rewriter.arena().save(axis.name), axes[index].rest};
  rewriter.setShape(declaration, ArrayRef(axes));
}

std::string freshAxisName(const RuleContext &context, const Value &input, size_t axis) {
  std::string name = str("{0}_dim{1}", input.name, axis);
  if (!isIdentifier(name))
    name = str("input{0}_dim{1}", input.id, axis);
  while (context.shapes.meaningOf(name).known())
    name += '_';
  return name;
}

} // namespace onnxlint::rules
