#include "core/analysis/declared_type.h"
#include "core/analysis/names.h"
#include "core/lint/rule.h"
#include "core/support/spelling.h"

#include <llvm/ADT/MapVector.h>

namespace onnxlint::rules::output_not_produced {
namespace {

/// The result whose name is only spelt differently, else the one unread result that fits or the nearest by name.
const Value *findMeant(const RuleContext &context, const Declaration &output, ArrayRef<const Value *> results,
                       const NameIndex &index) {
  StringRef name = output.value->name;
  ArrayRef<size_t> candidates = index.candidatesFor(name);
  SmallVector<const Value *> unread;
  const Value *respelt = nullptr, *nearestUnread = nullptr;
  NearestName nearest(name);
  for (size_t position : candidates) {
    const Value *other = results[position];
    if (!fitsDeclaration(context.fact(other), output))
      continue;
    respelt = isRespelling(other->name, name) ? other : respelt;
    if (other->isUsed())
      continue;
    unread.push_back(other);
    nearestUnread = nearest.consider(other->name) ? other : nearestUnread;
  }
  bool isOnlyOne = unread.size() == 1 && candidates.size() == results.size();
  return respelt ? respelt : isOnlyOne ? unread.front() : nearestUnread;
}

void check(const Graph &graph, RuleContext &context) {
  llvm::MapVector<const Value *, std::pair<const Declaration *, const Value *>> missing;
  for (const Declaration *output : graph.outputs)
    if (const Value &value = *output->value;
        value.kind == Value::Kind::Undefined && !value.name.empty() && !value.firstUse)
      missing.insert({&value, {output, nullptr}});
  if (missing.empty())
    return;
  SmallVector<const Value *> results;
  forEachDefinition(graph,
                    [&](const Value &value) { results.append(value.producer && !value.isOutput() ? 1 : 0, &value); });
  NameIndex index(llvm::to_vector(llvm::map_range(results, std::mem_fn(&Value::name))), missing.size());
  DenseMap<const Value *, unsigned> claims;
  for (auto &[output, meant] : llvm::make_second_range(missing))
    ++claims[meant = findMeant(context, *output, results, index)];
  for (const auto &[value, entry] : missing) {
    auto [output, meant] = entry;
    Diagnostic &diagnostic = context.report(*output, "no node produces the output \"{0}\"", value->name);
    if (!meant || claims[meant] > 1 || context.get<NameAnalysis>().hasClashes(*graph.function))
      continue;
    diagnostic
        .note(str("\"{0}\" fits its type and shape{1}", meant->name, meant->isUsed() ? "" : ", and nothing reads it"))
        .fix(Safety::Unsafe, str("give \"{0}\" as this output", meant->name),
             [output = output, meant = meant](Rewriter &rewriter) {
               // Only the model's outputs are known by name.
               if (output->graph->isMain())
                 rewriter.defineBy(*output->value, *meant);
               else
                 rewriter.redeclare(*output, *meant);
             });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "output-not-produced",
      .fixes = Fixes::Sometimes,
      // After undefined-value, which may want the same unread result.
      .phase = FixPhase::Imports,
      .summary = "A declared output is produced by nothing.",
      .doc = R"md(
Usually the output was renamed but its producer was not. The unsafe fix connects the one unread result that has the
declared type and shape or, of several, the nearest by name.
)md",
      .help = "rename the producing node's result together with the output",
      .whyNoFix = "no one result stands out as the one that was meant",
      .onGraph = check,
  };
}

} // namespace onnxlint::rules::output_not_produced
