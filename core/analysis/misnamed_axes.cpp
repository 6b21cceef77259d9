#include "core/analysis/misnamed_axes.h"

namespace onnxlint {

// If a requirement fails only because two axes share a name, the model is analysed again with every axis free. With a
// mask [batch, past] that meets Concat(cache [batch, past], x [batch, new]), the free analysis ties the mask's axis to
// past + new. By the names that reads past = past + new, which cannot hold, so that axis is misnamed.
MisnamedAxes::MisnamedAxes(AnalysisManager &analyses) {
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
        axes.push_back({bare.asSymbol()->source, bare.asSymbol()->axis, needed, node});
    }
  }
}

} // namespace onnxlint
