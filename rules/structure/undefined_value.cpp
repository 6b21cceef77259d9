#include "core/analysis/declared_type.h"
#include "core/analysis/liveness.h"
#include "core/analysis/names.h"
#include "core/lint/rule.h"
#include "core/support/spelling.h"

#include <llvm/ADT/MapVector.h>

namespace onnxlint::rules::undefined_value {
namespace {

/// What a node could read in place of an undefined value.
struct Candidates {
  StringRef nearest;
  const Value *respelt = nullptr, *nearestUnread = nullptr;
  SmallVector<const Value *> unread, nameless;
};

/// The values that a graph defines, in order.
struct Definitions {
  std::vector<const Value *> values;
  DenseMap<const Node *, size_t> definedBefore;
  std::optional<NameIndex> names;
};

class Search {
public:
  Search(const RuleContext &context, size_t searches) : context_(context), searches_(searches) {}

  Candidates candidatesFor(const Use &use) {
    const Value &wanted = *use.value;
    const Declaration *annotation = wanted.declaration(Declaration::Role::Annotation);
    NearestName nearest(wanted.name), nearestUnread(wanted.name);
    Candidates found;
    forEachVisible(use, [&](const Value &value) {
      if (annotation && !fitsDeclaration(context_.shapes.commonFact(value), *annotation))
        return;
      if (value.name.empty())
        return found.nameless.push_back(&value);
      nearest.consider(value.name);
      if (isRespelling(value.name, wanted.name))
        found.respelt = &value;
      // A loop's counter, or a second result such as Dropout's mask, goes unread in sound models too.
      if (value.isUsed() || (value.kind == Value::Kind::Input && value.graph->owner))
        return;
      if (nearestUnread.consider(value.name))
        found.nearestUnread = &value;
      // Weights come after the data, so an input is likely only as the first operand.
      if (value.producer ? value.producer->result() == &value : !value.initializer && use.index() == 0)
        found.unread.push_back(&value);
    });
    found.nearest = nearest.best();
    return found;
  }

private:
  void forEachVisible(const Use &use, function_ref<void(const Value &)> visit) {
    for (const Node *reader = use.user; reader; reader = reader->graph->owner) {
      const Definitions &defined = definitionsOf(*reader->graph);
      auto own = defined.definedBefore.find(reader);
      for (size_t position : defined.names->candidatesFor(use.value->name))
        if (own == defined.definedBefore.end() || position < own->second)
          visit(*defined.values[position]);
    }
  }

  const Definitions &definitionsOf(const Graph &graph) {
    Definitions &defined = definitions_[&graph];
    if (defined.names)
      return defined;
    SmallVector<StringRef> names;
    forEachDefinition(graph, [&](const Value &value) {
      defined.definedBefore.try_emplace(value.producer, names.size());
      defined.values.push_back(&value);
      names.push_back(value.name);
    });
    defined.names.emplace(names, searches_);
    return defined;
  }

  const RuleContext &context_;
  size_t searches_;
  std::map<const Graph *, Definitions> definitions_;
};

bool isInScopeOfEveryReader(const Value &meant, const Value &undefined) {
  return llvm::all_of(undefined.uses(), [&](const Use &use) { return meant.graph->ancestorOf(*use.user); });
}

/// A renaming is alone in its round, since another undefined name may want the same value.
void offerToConnect(Diagnostic &diagnostic, const Value &value, const Value &meant) {
  if (!isInScopeOfEveryReader(meant, value))
    return;
  const Declaration *output = value.declaration(Declaration::Role::Output);
  if (meant.name.empty() && !output)
    diagnostic.note(str("an {0} has no name", meant.initializer ? "initializer" : "input"))
        .fix(Safety::Unsafe, "give it this name", [&value, &meant](Rewriter &rewriter) {
          rewriter.rename(meant, value.name);
          rewriter.replaceUses(value, meant);
        });
  else if (!output)
    diagnostic.fix(Safety::Unsafe, str("read \"{0}\" instead", meant.name),
                   [&value, &meant](Rewriter &rewriter) { rewriter.replaceUses(value, meant); });
  else if (meant.producer && !meant.isOutput() && meant.graph == output->graph)
    diagnostic.fixModel({&value}, Safety::Unsafe, str("rename \"{0}\" to \"{1}\"", meant.name, value.name),
                        [&value, &meant](Rewriter &rewriter) { rewriter.defineBy(value, meant); });
}

/// A function sees nothing of its caller, so a weight of the main graph must be passed in.
void offerParameter(RuleContext &context, Diagnostic &diagnostic, const Function &function, const Value &value) {
  const std::vector<const Value *> &weights = context.model.graph().initializers;
  auto weight = llvm::find_if(weights, [&](const Value *other) { return other->name == value.name; });
  if (weight == weights.end())
    return;
  diagnostic.note("the main graph has an initializer of that name, but a function sees only its parameters");
  std::vector<const Node *> calls;
  forEachNode(context.model, [&](const Node &node) {
    if (context.operators.resolve(node).callee == &function)
      calls.push_back(&node);
  });
  auto canPass = [&](const Node *call) {
    return call->function().isMain && call->operands.size() <= function.body->inputs.size();
  };
  if (llvm::all_of(calls, canPass) && !context.get<NameAnalysis>().hasClashes(context.model.main()))
    diagnostic.fix(Safety::Safe, "pass the initializer as a parameter",
                   [&body = *function.body, &value, calls, weight = *weight](Rewriter &rewriter) {
                     for (const Node *call : calls)
                       rewriter.setOperand(*call, body.inputs.size(), weight);
                     rewriter.declare(body, Declaration::Role::Input, value, nullptr);
                   });
}

void report(RuleContext &context, const Use &use, const Candidates &found, bool searchesCalls, bool isOnlyOne) {
  const Value &value = *use.value;
  const Function &function = use.user->function();
  const Value *meant = found.respelt ? found.respelt : found.nearestUnread;
  Diagnostic &diagnostic =
      context.report(use, "nothing defines \"{0}\"{1}", value.name, didYouMean(meant ? meant->name : found.nearest));
  if (context.get<NameAnalysis>().hasClashes(function))
    return;
  const auto &liveness = context.get<Liveness>();
  if (liveness.isReliable(function)) {
    diagnostic.noFix("only dead nodes read it, and dead-node removes them");
    return;
  }
  if (!function.isMain && searchesCalls)
    offerParameter(context, diagnostic, function, value);
  if (diagnostic.hasFix())
    return;
  if (ArrayRef<const Value *> loose = found.nameless.empty() ? found.unread : found.nameless;
      !meant && isOnlyOne && loose.size() == 1)
    meant = loose.front();
  const Declaration *annotation = value.declaration(Declaration::Role::Annotation);
  if (meant)
    offerToConnect(diagnostic, value, *meant);
  else if (annotation && annotation->graph->isMain() && annotation->dataType().known())
    diagnostic.note(str("value_info describes it as {0}, so the graph may have been cut here", *annotation->type))
        .fix(Safety::Unsafe, "declare it as an input", [&value, annotation](Rewriter &rewriter) {
          rewriter.declare(*annotation->graph, Declaration::Role::Input, value, annotation->type);
          rewriter.remove(*annotation);
        });
}

void check(RuleContext &context) {
  // Each search for the calls of a function reads the whole model.
  constexpr size_t kMostCallSearches = 20;
  llvm::MapVector<const Value *, const Use *> firstUses;
  forEachNode(context.model, [&](const Node &node) {
    for (const Use &use : node.operands)
      if (use.value && use.value->kind == Value::Kind::Undefined)
        firstUses.insert({use.value, &use});
  });
  Search search(context, firstUses.size());
  for (auto [index, entry] : llvm::enumerate(firstUses))
    report(context, *entry.second, search.candidatesFor(*entry.second), index < kMostCallSearches,
           firstUses.size() == 1);
}

} // namespace

Rule rule() {
  return {
      .name = "undefined-value",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Structure,
      .summary = "A node reads a name that no input, initializer or node defines.",
      .doc = R"md(
The producer was removed or renamed, or the name is misspelt. The unsafe fix reads a value that nothing else reads, if
it has a near name or is the only one; failing that, it declares an input if `value_info` still describes the value. A
function that reads a weight of the main graph gets it as a parameter, which is safe.
)md",
      .help = "when removing or renaming a node, update its readers, including those in subgraphs",
      .whyNoFix = "no one value stands out as the one that was meant",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::undefined_value
