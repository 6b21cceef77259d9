#include "driver/comparison.h"

#include "core/analysis/ranges/value_limits.h"
#include "core/analysis/stated_sizes.h"
#include "core/analysis/symbolic/requirement_text.h"

#include <llvm/ADT/MapVector.h>

#include <set>

namespace onnxlint::driver {
namespace {

constexpr StringRef kChanged = "interface-changed";

/// One model's inputs or outputs.
struct Side {
  Side(AnalysisManager &analyses, bool ofInputs) : facts(analyses.get<ShapeAnalysis>().main()) {
    const Graph &graph = analyses.model().graph();
    for (const Declaration *entry : ofInputs ? graph.inputs : graph.outputs)
      byName.insert({entry->value->name, entry});
  }
  const Fact &factOf(const Declaration &entry) const { return facts[entry.value]; }
  /// A runtime holds a caller to the declaration, and old files list their weights among the inputs.
  static bool isRequired(const Declaration &entry) {
    return entry.role != Declaration::Role::Input || !entry.value->initializer;
  }

  const Instance &facts;
  llvm::MapVector<StringRef, const Declaration *> byName;
};

/// What is different for a caller, if anything: an input must take all that it did, and an output give what it did.
std::string describeChange(const Fact &old, const Fact &now, bool isInput) {
  if (old.type.known() && now.type.known() && old.type != now.type)
    return "has another type";
  if (!now.ranked || !old.ranked)
    return isInput && now.ranked && now.rank() > 0 ? "must now have one rank" : "";
  if (old.rank() != now.rank())
    return "has another rank";
  for (auto [axis, before, after] : llvm::enumerate(old.shape, now.shape))
    if (after.isConstant() && before != after && (isInput || before.isConstant()))
      return str(before.isConstant() ? "has another size in axis {0}" : "is now static in axis {0}", axis);
  return "";
}

void compareSides(const Side &old, const Side &now, bool areInputs, FindingSink &sink) {
  StringRef kind = areInputs ? "input" : "output";
  auto missingFrom = [](const Side &from, const Side &other) {
    std::deque<const Declaration *> missing;
    for (const auto &[name, entry] : from.byName)
      if (!other.byName.contains(name) && Side::isRequired(*entry))
        missing.push_back(entry);
    return missing;
  };
  std::deque<const Declaration *> removed = missingFrom(old, now), added = missingFrom(now, old);
  for (const Declaration *gone : removed) {
    StringRef name = gone->value->name;
    // Renaming keeps the order.
    bool isRenamed = !added.empty() && describeChange(old.factOf(*gone), now.factOf(*added.front()), areInputs).empty();
    sink.add(kChanged, {.value = name.str()},
             isRenamed ? str("the {0} \"{1}\" is now called \"{2}\"", kind, name, added.front()->value->name)
                       : str("the {0} \"{1}\" is gone", kind, name));
    if (isRenamed)
      added.pop_front();
  }
  for (const Declaration *entry : added)
    sink.add(
        kChanged, {.value = entry->value->name.str()},
        str(areInputs ? "the input \"{0}\" is new, and must be fed" : "the output \"{0}\" is new", entry->value->name),
        {}, areInputs ? Severity::Error : Severity::Warning);
  for (const auto &[name, entry] : now.byName) {
    const Declaration *before = old.byName.lookup(name);
    if (!before || !Side::isRequired(*entry))
      continue;
    std::string change = Side::isRequired(*before) ? describeChange(old.factOf(*before), now.factOf(*entry), areInputs)
                                                   : "has lost its default";
    if (!change.empty())
      sink.add(kChanged, {.value = name.str()}, str("the {0} \"{1}\" {2}", kind, name, change),
               {str("it was {0}, and is {1}", old.factOf(*before), now.factOf(*entry))});
  }
  auto common = [](const Side &side, const Side &other) {
    return llvm::to_vector(llvm::make_filter_range(llvm::make_first_range(side.byName),
                                                   [&](StringRef name) { return other.byName.contains(name); }));
  };
  if (!areInputs && common(old, now) != common(now, old))
    sink.add(kChanged, {}, "the outputs come in another order", {}, Severity::Warning);
}

/// The new model's sizes for a feed of the old one's; nothing if its inputs do not take that.
std::optional<AxisSizes> carryOver(const AxisSizes &sizes, const Side &old, const ShapeAnalysis &shapes) {
  AxisSizes carried;
  for (const Atom *axis : shapes.inputAxes()) {
    const Declaration *input = old.byName.lookup(axis->source->name);
    if (!input || axis->axis >= old.factOf(*input).rank())
      return std::nullopt;
    carried[axis] = evaluate(old.factOf(*input).shape[axis->axis], [&](const Atom &symbol) {
                      return sizes.lookup(&symbol);
                    }).value_or(1);
  }
  return carried;
}

/// For each new requirement, looks for sizes that break it and met all the old ones, and then infers both models there.
void compareAxisLimits(AnalysisManager &before, AnalysisManager &after, FindingSink &sink) {
  constexpr int kMostAnalyses = 16;
  const auto &oldShapes = before.get<ShapeAnalysis>(), &newShapes = after.get<ShapeAnalysis>();
  std::vector<Requirement> oldNeeds = oldShapes.requirements(), newNeeds = newShapes.requirements();
  Side oldInputs(before, true);
  auto firstBroken = [](ArrayRef<Requirement> needs, const AxisSizes &sizes) {
    const Requirement *need = llvm::find_if_not(needs, [&](const Requirement &entry) {
      return entry.holds([&](const Atom &axis) { return sizes.lookup(&axis); }, false);
    });
    return need == needs.end() ? nullptr : need;
  };
  std::optional<AxisSizes> usual = newNeeds.empty() ? std::nullopt : findSizes(oldShapes.inputAxes(), oldNeeds, 0);
  int analysesLeft = kMostAnalyses;
  for (const Atom *axis : usual ? oldShapes.inputAxes() : ArrayRef<const Atom *>()) {
    AxisSizes sizes = *usual;
    for (int64_t size = 1; size < 1 << 20 && analysesLeft > 0; size += size < 4200 ? 1 : size) {
      sizes[axis] = size;
      std::optional<AxisSizes> carried =
          firstBroken(oldNeeds, sizes) ? std::nullopt : carryOver(sizes, oldInputs, newShapes);
      const Requirement *need = carried ? firstBroken(newNeeds, *carried) : nullptr;
      if (!need)
        continue;
      --analysesLeft;
      if (!newFailures(ShapeAnalysis(before, assumingSizes(sizes)), oldShapes).empty() ||
          newFailures(ShapeAnalysis(after, assumingSizes(*carried)), newShapes).empty())
        continue;
      sink.add(kChanged, {.value = need->symbols().front()->source->name.str()},
               "the model now needs " + describeTogether(*need),
               {"the old one ran at " + describeSizes(oldShapes, sizes)});
      std::erase_if(newNeeds, [&](const Requirement &other) {
        return !other.holds([&](const Atom &symbol) { return carried->lookup(&symbol); }, false);
      });
    }
  }
}

void compareValueLimits(AnalysisManager &before, AnalysisManager &after, FindingSink &sink) {
  DenseMap<StringRef, ValueLimit> old;
  for (const ValueLimit &limit : findValueLimits(before))
    old[limit.input->name] = limit;
  for (const auto &[input, lowest, highest] : findValueLimits(after))
    if (auto was = old.find(input->name);
        was != old.end() && (lowest > was->second.lowest || highest < was->second.highest))
      sink.add(kChanged, {.value = input->name.str()},
               str("the input \"{0}\" now takes {1} to {2} only", input->name, lowest, highest),
               {str("it took {0} to {1}", was->second.lowest, was->second.highest)});
}

void compareVersions(const Model &old, const Model &now, FindingSink &sink) {
  constexpr StringRef kRule = "newer-runtime-needed";
  if (old.irVersion && now.irVersion > old.irVersion)
    sink.add(kRule, {}, str("the IR version has risen from {0} to {1}", *old.irVersion, now.irVersion.value_or(0)));
  std::set<StringRef> used;
  forEachNode(now, [&](const Node &node) { used.insert(canonicalDomain(node.op->domain)); });
  for (const Function *function : now.localFunctions())
    if (!canonicalDomain(function->domain).empty())
      used.erase(function->domain);
  for (StringRef domain : used)
    if (std::optional<int64_t> was = old.main().opset(domain), is = now.main().opset(domain); is > was)
      sink.add(kRule, {},
               was ? str("the opset of {0} has risen from {1} to {2}", domainLabel(domain), *was, *is)
                   : str("the model now needs operators of {0}", domainLabel(domain)));
}

} // namespace

void compareInterfaces(AnalysisManager &before, AnalysisManager &after, FindingSink &sink) {
  for (bool ofInputs : {true, false})
    compareSides(Side(before, ofInputs), Side(after, ofInputs), ofInputs, sink);
  compareAxisLimits(before, after, sink);
  compareValueLimits(before, after, sink);
  compareVersions(before.model(), after.model(), sink);
}

} // namespace onnxlint::driver
