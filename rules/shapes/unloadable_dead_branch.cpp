#include "core/lint/rule.h"
#include "passes/inline_functions.h"

#include <llvm/ADT/MapVector.h>

namespace onnxlint::rules::unloadable_dead_branch {

namespace {

/// The outermost If that never takes the branch with this node, even for empty inputs, and the branch that it takes.
std::pair<const Node *, const Graph *> decidedChoice(const Instance &facts, const Node &node) {
  std::pair<const Node *, const Graph *> found;
  for (const Graph *graph = node.graph; graph->owner; graph = graph->parent()) {
    std::optional<double> condition = graph->owner->is("If") ? facts[graph->owner->operand(0)].scalar() : std::nullopt;
    const Attribute *taken =
        condition ? graph->owner->attribute(*condition != 0 ? "then_branch" : "else_branch") : nullptr;
    if (taken && taken->asGraph() != graph)
      found = {graph->owner, taken->asGraph()};
  }
  return found;
}

void check(RuleContext &context) {
  auto choices = std::make_shared<llvm::MapVector<const Node *, const Graph *>>();
  for (const Fault &fault : llvm::make_filter_range(context.instance().faults, std::mem_fn(&Fault::isInDeadBranch))) {
    Diagnostic &diagnostic = context.report(fault, "{0}", fault.message)
                                 .note(str("the node never runs, but ONNX Runtime {0} it while loading",
                                           fault.mayNotHappen ? "may refuse" : "refuses"))
                                 .severity(fault.mayNotHappen ? Severity::Warning : Severity::Error);
    auto choice = decidedChoice(shapesWithEmptyAxes(context.analyses).main(), *fault.node);
    if (!choice.first)
      continue;
    choices->insert(choice);
    diagnostic.fixModel(
        {}, Safety::Safe, "replace each such If by the branch that it takes", [choices](Rewriter &rewriter) {
          // Inner ones first, since the copy of a branch must not hold them.
          auto depthOf = [](const Node *node) {
            size_t depth = 0;
            for (; node; node = node->graph->owner)
              ++depth;
            return depth;
          };
          auto all = choices->takeVector();
          llvm::stable_sort(all, [&](const auto &a, const auto &b) { return depthOf(a.first) > depthOf(b.first); });
          for (auto [node, branch] : all)
            passes::inlineBranch(rewriter, *node, *branch);
        });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "unloadable-dead-branch",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Shapes,
      .summary = "A branch that is never taken has shapes that cannot fit, which can stop the model from loading.",
      .doc = R"md(
ONNX Runtime infers the shapes in both branches of an If while it loads. PyTorch's `squeeze(dim)` on a dynamic axis is
such an If, and breaks when the axis is made static. It is a warning where the runtime may not know the shapes. The safe
fix keeps only the branch that is taken.
)md",
      .help = "export with the static sizes, so that the branch is decided while tracing",
      .whyNoFix = "the node is in a loop that never runs, or its branch is taken for empty inputs",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::unloadable_dead_branch
