#include "passes/cut.h"

#include "core/analysis/declared_type.h"
#include "core/analysis/weight_scan.h"
#include "core/support/pattern.h"
#include "core/support/text.h"
#include "passes/passes.h"
#include "passes/remove_dead_code.h"

#include <llvm/ADT/MapVector.h>

namespace onnxlint::passes {
namespace {

using Role = Declaration::Role;
using Values = llvm::SetVector<const Value *>;

/// The values of the main graph. Of two with one name, the later counts.
class MainValues {
public:
  explicit MainValues(const Model &model) : model_(model) {
    forEachDefinition(model.graph(), [&](const Value &value) { byName_[value.name] = &value; });
  }

  Expected<Values> named(ArrayRef<std::string> names) const {
    Values values;
    for (const std::string &name : names) {
      if (!byName_.contains(name))
        return unknown(name);
      values.insert(byName_.lookup(name));
    }
    return values;
  }

  /// A pattern stands for what nodes compute, and so for no input or weight.
  Expected<Values> matching(ArrayRef<std::string> patterns) const {
    Values values;
    for (const std::string &text : patterns) {
      if (const Value *exact = byName_.lookup(text)) {
        values.insert(exact);
        continue;
      }
      Expected<Pattern> pattern = Pattern::parse(text);
      if (!pattern)
        return pattern.takeError();
      auto matches = llvm::make_filter_range(llvm::make_second_range(byName_), [&](const Value *value) {
        return value->producer && !isLiteral(*value) && pattern->matches(value->name);
      });
      if (matches.empty())
        return unknown(text);
      values.insert(matches.begin(), matches.end());
    }
    return values;
  }

private:
  Error unknown(StringRef name) const {
    std::string hint = didYouMean(nearestName(name, llvm::make_first_range(byName_)));
    forEachNode(model_.graph(), [&](const Node &node) {
      if (node.name == name && node.graph->isMain() && node.result())
        hint = str("; that is a node, which gives \"{0}\"", node.result()->name);
      for (const Value *result : node.results)
        if (result && result->name == name && !node.graph->isMain())
          hint = str("; it is inside the subgraph \"{0}\", where a model cannot be cut", node.graph->name);
    });
    return failure(str("the main graph has no value \"{0}\"{1}", name, hint));
  }

  const Model &model_;
  llvm::MapVector<StringRef, const Value *> byName_;
};

/// What is inferred, or else what the file declares. Null if neither gives a type.
const Type *typeAtCut(const Value &value, const DeclarableShapes &shapes, Arena &arena) {
  Fact fact = shapes.of(value);
  const Type *inferred = fact.type.known() ? arena.make(typeFor(fact, arena)) : nullptr;
  for (const Declaration &declared : value.declarations())
    if (declared.dataType().known() && (!inferred || (!fact.ranked && declared.dataType() == fact.type)))
      return declared.type;
  return inferred;
}

void makeInput(Rewriter &rewriter, const Value &value, const Type *type) {
  if (value.producer)
    rewriter.detachResult(*value.producer,
                          llvm::find(value.producer->results, &value) - value.producer->results.begin());
  else
    rewriter.undefine(value);
  rewriter.dropAnnotations(value);
  rewriter.declare(rewriter.model().graph(), Role::Input, value, type);
}

Expected<PreservedAnalyses> cutModel(Rewriter &rewriter, AnalysisManager &analyses) {
  const Cut &cut = analyses.settings().cut;
  const Graph &graph = rewriter.model().graph();
  if (cut.empty())
    return failure("cut needs --cut-after, --cut-before or --expose");
  MainValues values(rewriter.model());
  Values inputs, outputs, exposed;
  for (auto [found, into] : {std::pair(&cut.before, &inputs), {&cut.after, &outputs}})
    if (Error error = values.named(*found).moveInto(*into))
      return error;
  if (Error error = values.matching(cut.exposed).moveInto(exposed))
    return error;
  outputs.insert(exposed.begin(), exposed.end());

  const auto &shapes = analyses.get<DeclarableShapes>();
  DenseMap<const Value *, const Type *> types;
  for (const Value *value : llvm::concat<const Value *const>(inputs, outputs))
    if (types[value] = typeAtCut(*value, shapes, rewriter.arena()); !types[value] && inputs.contains(value))
      return failure(
          str("\"{0}\" cannot become an input, since its type is unknown; declare it in value_info", value->name));

  for (const Declaration *output : graph.outputs)
    if (!cut.after.empty() && !outputs.contains(output->value))
      rewriter.remove(*output);
  for (const Value *value : outputs) {
    // Those that were outputs keep their declarations, and after a cut take their place in the order given.
    const Declaration *old = value->declaration(Role::Output);
    if (old && cut.after.empty())
      continue;
    if (old)
      rewriter.remove(*old);
    rewriter.dropAnnotations(*value);
    rewriter.declare(graph, Role::Output, *value, old ? old->type : types[value]);
  }
  for (const Value *value : inputs)
    if (value->kind != Value::Kind::Input || value->initializer)
      makeInput(rewriter, *value, types[value]);
  rewriter.commit();
  if (cut.before.empty() && cut.after.empty())
    return PreservedAnalyses::none().preserve<WeightScan>();

  analyses.invalidate(PreservedAnalyses::none().preserve<WeightScan>());
  if (Error error = checkUsesAreKnown(analyses))
    return failure("the model cannot be cut there: " + toString(std::move(error)));
  removeUnused(rewriter, analyses);
  for (const Value *value : inputs)
    if (!value->isUsed())
      return failure(str("no output of the result depends on \"{0}\"; leave it out of --cut-before", value->name));
  for (const Declaration *input : graph.inputs)
    if (!input->value->isUsed())
      rewriter.undefine(*input->value);
  return PreservedAnalyses::none().preserve<WeightScan>();
}

/// The values that lead to these, themselves included, as far back as `stops`.
Values leadingTo(ArrayRef<const Value *> ends, const Values &stops) {
  Values found(ends.begin(), ends.end());
  DenseSet<const Node *> visited;
  for (size_t next = 0; next < found.size(); ++next)
    if (const Node *producer = found[next]->producer;
        producer && !stops.contains(found[next]) && visited.insert(producer).second)
      forEachRead(*producer, [&](const Value &value) {
        if (value.graph->isMain())
          found.insert(&value);
      });
  return found;
}

} // namespace

std::string describeBypasses(AnalysisManager &analyses) {
  const Cut &cut = analyses.settings().cut;
  MainValues values(analyses.model());
  Values inputs, outputs;
  if (llvm::errorToBool(values.named(cut.before).moveInto(inputs)) || inputs.empty() ||
      llvm::errorToBool(values.named(cut.after).moveInto(outputs)))
    return "";
  for (const Declaration *output : analyses.model().graph().outputs)
    if (cut.after.empty())
      outputs.insert(output->value);
  Values kept = leadingTo(outputs.getArrayRef(), inputs);
  DenseSet<const Node *> head;
  for (const Value *value : leadingTo(inputs.getArrayRef(), {}))
    head.insert(value->producer);
  auto quoted = [](const Value *value) { return str("\"{0}\"", value->name); };
  SmallVector<std::string> needed, bypasses;
  // Forwards from those inputs, to where they enter a node that the cut values did not need.
  Values reached;
  for (const Declaration *input : analyses.model().graph().inputs)
    if (!input->value->initializer && kept.contains(input->value) && !inputs.contains(input->value) &&
        reached.insert(input->value))
      needed.push_back(quoted(input->value));
  for (size_t next = 0; next < reached.size(); ++next) {
    bool crosses = false;
    for (const Use &use : reached[next]->uses()) {
      const Node *user = analyses.model().graph().ancestorOf(*use.user);
      for (const Value *result : user->results) {
        if (!kept.contains(result) || inputs.contains(result))
          continue;
        if (head.contains(user))
          reached.insert(result);
        else
          crosses = true;
      }
    }
    if (crosses && reached[next]->producer)
      bypasses.push_back(quoted(reached[next]));
  }
  constexpr size_t kShown = 8;
  auto some = [&](ArrayRef<std::string> names) {
    return joined(names.take_front(kShown)) +
           (names.size() > kShown ? str(" and {0} more", names.size() - kShown) : "");
  };
  if (needed.empty())
    return "";
  return "the cut model must still be fed " + some(needed) +
         (bypasses.empty() ? "" : "; to do without what lies before the cut, also cut before " + some(bypasses));
}

Pass cut() { return {"cut", "Apply --cut-after, --cut-before and --expose", cutModel}; }

} // namespace onnxlint::passes
