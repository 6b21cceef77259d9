#include "core/analysis/symbolic/dim_text.h"
#include "core/lint/rule.h"
#include "passes/traced_sizes/signs.h"

#include <llvm/ADT/MapVector.h>

namespace onnxlint::rules::constant_position {

namespace {

void check(RuleContext &context) {
  // The first two positions hold a class token, or one of a pair.
  constexpr int64_t kLowestTracedIndex = 2;
  llvm::MapVector<const Atom *, std::pair<int64_t, const Node *>> furthest;
  for (const auto &[need, verdict, node] : context.shapes.main().constraints) {
    const Atom *axis = need.right.asSymbol();
    if (need.relation != Requirement::Relation::AtMost || !axis || !node->is("Gather") ||
        context.operandFact(*node, 1).elementCount() != 1)
      continue;
    std::optional<int64_t> index = context.operandFact(*node, 1).values.empty()
                                       ? std::nullopt
                                       : context.operandFact(*node, 1).values.front().constant();
    if (index >= kLowestTracedIndex && index > furthest[axis].first)
      furthest[axis] = {*index, node};
  }
  if (furthest.empty())
    return;
  // frozen-axis has these.
  for (const traced::Sign &sign : traced::findSigns(context.shapes))
    for (const Atom *axis : symbolsOf(sign.size))
      furthest.erase(axis);
  for (const auto &[axis, read] : furthest)
    context
        .report(read.second->operands[1], "the constant position {0} is read from the dynamic axis {1}", read.first,
                sizeOf(*axis))
        .note(str("the model fails at {0} = {1} and below; above {2}, this is no longer the last position",
                  sizeOf(*axis), read.first, read.first + 1));
}

} // namespace

Rule rule() {
  return {
      .name = "constant-position",
      .severity = Severity::Warning,
      .summary = "A constant position is read from a dynamic axis.",
      .doc = R"md(
`h[:, len(ids) - 1]` is traced as `h[:, 7]`. A shorter input then fails, and a longer one silently gives another token.
Positions 0 and 1, and those counted from the end, are not reported.
)md",
      .help = "count from the end, as in h[:, -1]; if the axis has one size, make it static with --dim",
      .whyNoFix = "the file does not say whether the position was meant to follow the size",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::constant_position
