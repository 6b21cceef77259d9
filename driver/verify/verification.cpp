#include "driver/verify/verification.h"

#include "core/analysis/order.h"
#include "driver/verify/runner.h"

#include <llvm/ADT/MapVector.h>

#include <llvm/Support/Format.h>

namespace onnxlint::driver {
namespace {

namespace json = llvm::json;

const json::Object &objectIn(const json::Object &parent, StringRef key) {
  static const json::Object kEmpty;
  return parent.getObject(key) ? *parent.getObject(key) : kEmpty;
}

const json::Object &objectAt(const json::Object &parent, StringRef key, size_t index) {
  static const json::Object kSkipped{{"is_skipped", true}};
  const json::Array *list = parent.getArray(key);
  return list && index < list->size() && (*list)[index].getAsObject() ? *(*list)[index].getAsObject() : kSkipped;
}

bool computesInHalves(AnalysisManager &analyses) {
  return llvm::any_of(analyses.get<ShapeAnalysis>().main().facts,
                      [](const Fact &fact) { return isFloat(fact.elem()) && traits(fact.elem()).bits <= 16; });
}

Location locationOf(const Value &value) {
  const Node *node = value.producer;
  return {.graph = value.graph->name.str(),
          .node = node ? node->name.str() : "",
          .op = node ? str("{0}", *node->op) : "",
          .value = value.name.str()};
}

std::string describeDistance(const json::Object &measured) {
  auto text = [&](StringRef key, const char *format) {
    return str("{0}", llvm::format(format, measured.getNumber(key).value_or(0)));
  };
  if (StringRef problem = measured.getString("problem").value_or("");
      !measured.get("largest") || (!problem.empty() && !problem.contains("up to")))
    return problem.str();
  return "it differs by up to " + text("largest", "%.3g") +
         (measured.get("cosine") ? ", with a cosine similarity of " + text("cosine", "%.6g") : "");
}

/// Turns what the run measured into findings and a verdict.
class Judgement {
public:
  Judgement(AnalysisManager &analyses, const Request &request, FileReport &report, ArrayRef<PlannedFeed> feeds,
            const json::Object &measured)
      : analyses_(analyses), graph_(analyses.model().graph()), request_(request), report_(report), feeds_(feeds),
        measured_(measured), runtime_("ONNX Runtime " + measured.getString("version").value_or("").str()) {}

  Error make(ArrayRef<Reference> references) {
    settleWitnesses();
    FindingSink sink(*request_.catalogue, request_.lint, report_.findings);
    if (Error error = judgeRuns(sink))
      return error;
    bool isChanged = llvm::any_of(references, std::mem_fn(&Reference::isOriginal));
    if (isChanged && !firstFailure_.empty())
      return failure(str("the result does not run in {0}: {1}", StringRef(runtime_).rtrim(), firstFailure_));
    if (runs_ == 0)
      return Error::success();
    bool isCompared = !llvm::all_of(references, std::mem_fn(&Reference::isOriginal));
    std::string verdict =
        str("{0} {1} on {2}",
            !isCompared && firstFailure_.empty() && blamed_.empty() && !hasConfirmed_ ? "verified in" : "ran in",
            runtime_, counted(runs_, "input"));
    if (refused_ > 0)
      verdict += str("; {0} more that were made up did not run", refused_);
    SmallVector<std::string> details;
    for (auto [index, reference] : llvm::enumerate(references)) {
      const json::Object &compared = objectAt(measured_, "references", index);
      if (!reference.isOriginal)
        judgeComparison(reference, compared, sink, details);
      else if (Error error = judgeAgainstOriginal(compared, verdict))
        return error;
    }
    for (const auto &target : request_.settings.targets.stated)
      if (!StringRef(target->title()).starts_with("ONNX"))
        verdict += str("; not run in {0}", target->title());
    report_.actions.push_back(verdict);
    llvm::append_range(report_.actions, details);
    return Error::success();
  }

private:
  const json::Object &outcomeOf(const PlannedFeed &feed) const {
    return objectAt(measured_, "feeds", &feed - feeds_.data());
  }
  static std::string describeFeed(const PlannedFeed &feed) {
    return feed.recipe.get("file") ? "the feed " + feed.label
           : feed.label.empty()    ? "a made-up feed"
                                   : "a made-up feed with " + feed.label;
  }

  /// A run that fails for another reason, or may have, settles nothing.
  void settleWitnesses() {
    bool runsOtherwise = llvm::any_of(
        feeds_, [&](const PlannedFeed &feed) { return !feed.finding && outcomeOf(feed).get("non_finite"); });
    for (const PlannedFeed &feed : llvm::reverse(feeds_)) {
      if (!feed.finding)
        continue;
      Finding &finding = report_.findings[*feed.finding];
      const json::Object &outcome = outcomeOf(feed);
      bool ran = outcome.get("non_finite") != nullptr;
      bool isConfirmed =
          finding.witness->fails ? outcome.get("error") && runsOtherwise : !objectIn(outcome, "non_finite").empty();
      hasConfirmed_ |= isConfirmed;
      if (isConfirmed) {
        finding.notes.push_back("a run in " + runtime_ + " confirms it");
      } else if (ran) {
        report_.actions.push_back(
            str("withdrew {0}, which a run on its witness did not confirm: {1}", finding.rule->name, finding.message));
        report_.findings.erase(report_.findings.begin() + static_cast<ptrdiff_t>(*feed.finding));
      }
    }
  }

  Error judgeRuns(FindingSink &sink) {
    if (std::optional<StringRef> crash = measured_.getString("crash")) {
      firstFailure_ = *crash;
      sink.add("run-failure", {}, "the model crashes ONNX Runtime", {firstFailure_});
      return Error::success();
    }
    if (std::optional<StringRef> error = measured_.getString("load_error")) {
      if (!request_.settings.customOperators.empty() && error->contains("not a registered")) {
        report_.isUnverifiable = true;
        return failure(str("{0} lacks the custom operators: {1}", runtime_, *error));
      }
      firstFailure_ = *error;
      sink.add("run-failure", {}, str("the model does not load in {0}", StringRef(runtime_).rtrim()), {firstFailure_});
      return Error::success();
    }
    llvm::MapVector<size_t, SmallVector<const PlannedFeed *>> groups;
    for (const PlannedFeed &feed : feeds_)
      if (!feed.finding && !outcomeOf(feed).get("is_skipped"))
        groups[feed.group].push_back(&feed);
    for (const auto &[group, members] : groups) {
      auto working = llvm::to_vector(
          llvm::make_filter_range(members, [&](const PlannedFeed *feed) { return !outcomeOf(*feed).get("error"); }));
      runs_ += working.size();
      if (!working.empty()) {
        refused_ += members.size() - working.size();
        judgeNumbers(working, sink);
        continue;
      }
      const PlannedFeed &first = *members.front();
      StringRef error = outcomeOf(first).getString("error").value_or("");
      if (!first.guessedInput.empty()) {
        report_.isUnverifiable = true;
        return failure(
            str("no feed that was made up runs, and \"{0}\" may need other values; pass a real one with --feed ({1})",
                first.guessedInput, error));
      }
      firstFailure_ = firstFailure_.empty() ? error.str() : firstFailure_;
      sink.add("run-failure", nodeNamedIn(error), str("the model fails in {0} on {1}", runtime_, describeFeed(first)),
               {error.str()});
    }
    return Error::success();
  }

  /// ONNX Runtime's messages have `Name:'/layer/Add'`, last for the innermost node.
  Location nodeNamedIn(StringRef error) const {
    StringRef name = error.rsplit("Name:'").second.split("' Status").first;
    Location location;
    forEachNode(graph_, [&](const Node &node) {
      if (!name.empty() && node.name == name && node.result())
        location = locationOf(*node.result());
    });
    return location;
  }

  /// Walks back from the output, through values that are as bad, to the first.
  void judgeNumbers(ArrayRef<const PlannedFeed *> working, FindingSink &sink) {
    if (llvm::any_of(working,
                     [&](const PlannedFeed *feed) { return objectIn(outcomeOf(*feed), "non_finite").empty(); }))
      return;
    const json::Object &outputs = objectIn(outcomeOf(*working.front()), "non_finite"),
                       &inner = objectIn(outcomeOf(*working.front()), "inner");
    for (const Declaration *output : graph_.outputs) {
      std::optional<StringRef> kind = outputs.getString(output->value->name);
      if (!kind)
        continue;
      const Value *first = output->value;
      DenseSet<const Value *> passed;
      auto isAsBad = [&](const Use &use) {
        return use.value && inner.getString(use.value->name) == kind && !passed.contains(use.value);
      };
      while (first->producer && llvm::any_of(first->producer->operands, isAsBad))
        passed.insert(first = llvm::find_if(first->producer->operands, isAsBad)->value);
      if ((*kind == "NaN" || !isGivenInfinity(*first)) && blamed_.insert(first).second)
        sink.add("non-finite-output", locationOf(*first),
                 str("the output \"{0}\" holds {1} on {2}", output->value->name, *kind, describeFeed(*working.front())),
                 {first->producer ? str("{0} is the first to give it", describe(*first->producer))
                                  : "it is fed or stored so"});
    }
  }

  bool isGivenInfinity(const Value &value) const {
    const Instance &facts = analyses_.get<ShapeAnalysis>().main();
    const Node *node = value.producer;
    return !node || node->operands.empty() || node->is("ConstantOfShape") ||
           llvm::any_of(node->operands, [&](const Use &use) {
             return facts[use.value].findNumber([](double number) { return std::isinf(number); }).has_value();
           });
  }

  static std::string whyNothingIsCompared(const json::Object &compared, StringRef other) {
    return compared.get("error")
               ? str("{0} runs on none of these feeds, so there is nothing to compare", other)
               : str("{0} gives no repeatable output of the same name, so there is nothing to compare", other);
  }

  Error judgeAgainstOriginal(const json::Object &compared, std::string &verdict) const {
    if (std::optional<StringRef> error = compared.getString("new_error"))
      return failure(str("the result does not run in {0} on a feed that the original takes: {1}", runtime_, *error));
    if (compared.getInteger("runs").value_or(0) == 0) {
      verdict += "; " + whyNothingIsCompared(compared, "the original");
      return Error::success();
    }
    double largest = 0;
    for (const Declaration *output : graph_.outputs) {
      const json::Object &measured = objectIn(objectIn(compared, "outputs"), output->value->name);
      largest = std::max(largest, measured.getNumber("largest").value_or(0));
      if (std::optional<StringRef> problem = measured.getString("problem")) {
        std::string change = str("output \"{0}\" changed: {1}", output->value->name, *problem);
        if (llvm::none_of(report_.applied,
                          [](const Finding &finding) { return finding.fix->safety == Safety::Unsafe; }))
          return failure(change);
        verdict += "; as unsafe fixes may do, " + change;
        return Error::success();
      }
    }
    verdict += str("; the largest difference from the original is {0}", llvm::format("%.3g", largest));
    return Error::success();
  }

  void judgeComparison(const Reference &reference, const json::Object &compared, FindingSink &sink,
                       llvm::SmallVectorImpl<std::string> &details) const {
    constexpr size_t kMostListed = 8;
    if (std::optional<StringRef> error = compared.getString("new_error"); error && firstFailure_.empty())
      sink.add("run-failure", nodeNamedIn(*error), str("the model fails on a feed that {0} takes", reference.path),
               {error->str()});
    if (compared.getInteger("runs").value_or(0) == 0) {
      sink.add("output-differs", {}, whyNothingIsCompared(compared, reference.path),
               {compared.getString("error").value_or("the outputs are random, or have other names").str()},
               compared.get("error") ? Severity::Warning : Severity::Info);
      return;
    }
    SmallVector<std::pair<const Value *, const json::Object *>> outputs;
    for (const Declaration *output : graph_.outputs)
      if (const json::Object *measured = objectIn(compared, "outputs").getObject(output->value->name))
        outputs.emplace_back(output->value, measured);
    // Those that differ come first.
    auto *firstEqual = std::stable_partition(outputs.begin(), outputs.end(),
                                             [](const auto &entry) { return entry.second->get("problem") != nullptr; });
    for (const auto &[value, measured] : ArrayRef(outputs).take_front(kMostListed))
      details.push_back(str("compared \"{0}\": {1}", value->name, describeDistance(*measured)));
    if (outputs.size() > kMostListed)
      details.push_back(str("compared {0}, of which {1} differ", counted(outputs.size() - kMostListed, "more output"),
                            std::max<ptrdiff_t>(firstEqual - outputs.begin() - kMostListed, 0)));
    if (firstEqual == outputs.begin())
      return;
    const json::Object &inner = objectIn(compared, "inner");
    const Value *first = nullptr;
    analyses_.get<OrderAnalysis>().forEachNodeInOrder(graph_, [&](const Node &node) {
      for (const Value *result : node.results)
        if (!first && result && inner.get(result->name))
          first = result;
    });
    const auto &[output, measured] = outputs.front();
    std::vector<std::string> notes;
    if (first)
      notes.push_back(
          str("the values part at \"{0}\": {1}", first->name, describeDistance(objectIn(inner, first->name))));
    sink.add(
        "output-differs", locationOf(first ? *first : *output),
        str("the output \"{0}\" is not that of {1}: {2}", output->name, reference.path, describeDistance(*measured)),
        notes);
  }

  AnalysisManager &analyses_;
  const Graph &graph_;
  const Request &request_;
  FileReport &report_;
  ArrayRef<PlannedFeed> feeds_;
  const json::Object &measured_;
  std::string runtime_, firstFailure_;
  size_t runs_ = 0, refused_ = 0;
  bool hasConfirmed_ = false;
  DenseSet<const Value *> blamed_;
};

/// The floats that nodes compute, which a run can show beside the outputs.
std::vector<StringRef> innerValues(AnalysisManager &analyses) {
  const Instance &facts = analyses.get<ShapeAnalysis>().main();
  std::vector<StringRef> names;
  for (const Node &node : analyses.model().graph().nodes)
    for (const Value *result : node.results) {
      const Fact &fact = facts[result];
      bool isShown = fact.type.isTensor() && isPlainNumber(fact.elem()) && fact.elem() != ElemType::BFloat16;
      if (isShown && !result->isOutput() && !fact.hasValues && !fact.constant &&
          result->name == validUtf8(result->name))
        names.push_back(result->name);
    }
  return names;
}

Expected<json::Object> writePlan(AnalysisManager &analyses, StringRef path, ArrayRef<Reference> references,
                                 const Request &request, ArrayRef<PlannedFeed> feeds,
                                 std::deque<ScratchFile> &scratch) {
  std::vector<StringRef> inner = innerValues(analyses);
  bool holdsHalves = computesInHalves(analyses);
  json::Array others;
  for (const Reference &reference : references) {
    Expected<std::string> binary = binaryPathOf(reference.path, scratch);
    if (!binary)
      return binary.takeError();
    json::Array shared, tapped;
    for (StringRef name : inner)
      if (reference.values.contains(name) && !reference.interface.contains(name))
        shared.emplace_back(name);
    forEachDefinition(analyses.model().graph(), [&](const Value &value) {
      bool isNewEnd = value.isOutput() || (value.isInterface() && !value.initializer);
      if (reference.isOriginal && isNewEnd && reference.values.contains(value.name) &&
          !reference.interface.contains(value.name))
        tapped.emplace_back(validUtf8(value.name));
    });
    others.push_back(json::Object{{"path", validUtf8(*binary)},
                                  {"feeds", reference.feeds},
                                  {"tapped", std::move(tapped)},
                                  {"shared", std::move(shared)}});
    holdsHalves |= reference.holdsHalves;
  }
  Expected<std::string> binary = binaryPathOf(path, scratch);
  if (!binary)
    return binary.takeError();
  return json::Object{{"model", validUtf8(*binary)},
                      {"feeds", json::Array(feeds)},
                      {"values", inner},
                      {"references", std::move(others)},
                      {"tolerance", request.tolerance.value_or(holdsHalves ? 1e-2 : 1e-4)}};
}

} // namespace

Reference::Reference(AnalysisManager &analyses, std::optional<ArrayRef<FeedFile>> files, bool isOriginal)
    : path(analyses.model().path), isOriginal(isOriginal), holdsHalves(computesInHalves(analyses)) {
  if (files)
    feeds = llvm::expectedToOptional(planFeeds(analyses, *files, {})).value_or(std::vector<PlannedFeed>());
  std::erase_if(feeds, std::mem_fn(&PlannedFeed::isSpare));
  forEachDefinition(analyses.model().graph(), [&](const Value &value) {
    values.insert(value.name);
    if (value.isOutput() || (value.isInterface() && !value.initializer))
      interface.insert(value.name);
  });
}

Error verify(AnalysisManager &analyses, StringRef path, ArrayRef<Reference> references, const Request &request,
             FileReport &report) {
  std::deque<ScratchFile> scratch;
  report.isUnverifiable = true;
  Expected<std::vector<PlannedFeed>> feeds =
      planFeeds(analyses, request.feedsFitResult() ? ArrayRef(request.feeds) : ArrayRef<FeedFile>(), report.findings);
  if (!feeds)
    return feeds.takeError();
  Expected<json::Object> plan = writePlan(analyses, path, references, request, *feeds, scratch);
  Expected<json::Object> measured = plan ? runInPython(std::move(*plan), request.verifySeconds) : plan.takeError();
  if (!measured)
    return measured.takeError();
  report.isUnverifiable = false;
  return Judgement(analyses, request, report, *feeds, *measured).make(references);
}

} // namespace onnxlint::driver
