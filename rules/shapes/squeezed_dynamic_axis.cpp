#include "core/analysis/symbolic/dim_text.h"
#include "core/ir/builder.h"
#include "passes/static_squeeze.h"

#include <llvm/ADT/MapVector.h>

namespace onnxlint::rules::squeezed_dynamic_axis {

namespace {

/// Sizes for every axis that meet the constraints, with this one at 1 or not.
std::optional<ShapeAnalysis::Assumptions> sizesWith(const ShapeAnalysis &shapes, Dim axis, bool isOne) {
  std::vector<Requirement> needs = shapes.requirements();
  needs.push_back(isOne ? Requirement{Requirement::Relation::Equal, axis, 1}
                        : Requirement{Requirement::Relation::AtMost, 2, axis});
  std::optional<AxisSizes> sizes = findSizes(shapes.inputAxes(), needs, 0);
  return sizes ? std::optional(assumingSizes(*sizes)) : std::nullopt;
}

/// A node that fails when the axis is 1, and not when it is more.
const Node *findFailureAtOne(RuleContext &context, Dim axis) {
  auto atOne = sizesWith(context.shapes, axis, true), atMore = sizesWith(context.shapes, axis, false);
  if (!atOne || !atMore)
    return nullptr;
  ShapeAnalysis small(context.analyses, *atOne), usual(context.analyses, *atMore);
  std::vector<const Fault *> faults = newFailures(small, usual);
  return faults.empty() ? nullptr : faults.front()->node;
}

void check(RuleContext &context) {
  // Each axis takes two analyses of the model.
  constexpr size_t kMostAxes = 8;
  if (!context.model.operatorsByName.contains("Squeeze"))
    return;
  llvm::MapVector<const Atom *, const Node *> failures;
  for (const Node &node : llvm::make_filter_range(context.model.graph().nodes, isSqueezeWithoutAxes)) {
    const Atom *squeezed = nullptr;
    for (Dim size : context.operandFact(node, 0).shape) {
      const Atom *axis = size.asSymbol();
      if (!axis || axis->kind != Atom::Kind::InputAxis)
        continue;
      if (!failures.contains(axis) && failures.size() < kMostAxes)
        failures[axis] = findFailureAtOne(context, size);
      squeezed = !squeezed || (!failures.lookup(squeezed) && failures.lookup(axis)) ? axis : squeezed;
    }
    if (!squeezed || !node.result())
      continue;
    Diagnostic &diagnostic =
        context.report(node, "Squeeze has no axes, so it also drops {0} when that is 1", sizeOf(*squeezed));
    if (const Node *failing = failures.lookup(squeezed))
      diagnostic.severity(Severity::Warning)
          .note(str("at {0} = 1 the model fails in {1}", sizeOf(*squeezed), describe(*failing)));
    offerStaticSqueeze(context, diagnostic, node);
  }
}

} // namespace

Rule rule() {
  return {
      .name = "squeezed-dynamic-axis",
      .severity = Severity::Info,
      .fixes = Fixes::Always,
      .phase = FixPhase::Shapes,
      .summary = "A Squeeze without axes drops a dynamic axis whenever that is 1.",
      .doc = R"md(
The result's rank then depends on the input, as it does for a batch of one. It is a warning if a later node fails at
that size. The fix names the axes that are always 1. It is unsafe, since a caller may rely on the lower rank.
)md",
      .help = "name the axis, as in x.squeeze(1)",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::squeezed_dynamic_axis
