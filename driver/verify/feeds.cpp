#include "driver/verify/feeds.h"

#include "core/analysis/input_roles.h"
#include "core/analysis/ranges/input_trace.h"
#include "core/analysis/ranges/value_limits.h"
#include "core/analysis/ranges/witness.h"
#include "core/support/text.h"
#include "driver/verify/sizes.h"

namespace onnxlint::driver {
namespace {

struct Recipe {
  StringRef kind;
  double low = 0, high = 0;
  bool isGuess = false;
  /// For "row": what each entry of the last axis holds.
  llvm::json::Array row;
};

class FeedMaker {
public:
  explicit FeedMaker(AnalysisManager &analyses) : analyses_(analyses) {
    for (const ValueLimit &limit : findValueLimits(analyses))
      limits_[limit.input] = limit;
    for (const Node &node : analyses.model().graph().nodes)
      noteCategory(node);
  }

  /// With `isPositive`, floats stay above 0, where Log and Sqrt are defined.
  PlannedFeed make(const SizedUse &use, bool isPositive, const NamedFeed *witness = nullptr) const {
    PlannedFeed feed{.label = use.label};
    llvm::json::Array inputs;
    for (const auto &[input, shape] : use.shapes) {
      Recipe recipe = recipeFor(*input, use, isPositive);
      for (const NamedFeed::Fill &fill : witness ? ArrayRef(witness->fills) : ArrayRef<NamedFeed::Fill>())
        if (fill.input == input->name)
          recipe = {"alternating", fill.first, fill.second};
      if (recipe.isGuess && feed.guessedInput.empty())
        feed.guessedInput = input->name;
      inputs.push_back(llvm::json::Object{{"name", validUtf8(input->name)},
                                          {"elem", str("{0}", factOf(*input).elem())},
                                          {"shape", shape},
                                          {"kind", recipe.kind},
                                          {"low", recipe.low},
                                          {"high", recipe.high},
                                          {"row", std::move(recipe.row)}});
    }
    feed.recipe["inputs"] = std::move(inputs);
    return feed;
  }

private:
  const Fact &factOf(const Value &input) const { return analyses_.get<ShapeAnalysis>().main()[&input]; }

  /// An encoder may refuse what is not among its categories. It reads a whole input, or one of its columns.
  void noteCategory(const Node &node) {
    const Attribute *list = node.op->domain == kMlDomain
                                ? llvm::find_singleton<const Attribute>(
                                      node.attributes,
                                      [](const Attribute &entry, bool) {
                                        return entry.name.starts_with("cats_") && entry.count > 0 ? &entry : nullptr;
                                      })
                                : nullptr;
    const Value *source = list ? beforeLayoutChanges(node.operand(0)) : nullptr;
    std::optional<double> column;
    if (const Node *pick = source ? source->producer : nullptr;
        pick && pick->operand(1) && (pick->is("Gather") || pick->op->name == "ArrayFeatureExtractor")) {
      column = factOf(*pick->operand(1)).scalar();
      source = beforeLayoutChanges(pick->operand(0));
    }
    constexpr int64_t kWidestRow = 1 << 16;
    std::optional<int64_t> width = source && source->kind == Value::Kind::Input && factOf(*source).rank() > 0
                                       ? factOf(*source).shape.back().constant().value_or(1)
                                       : std::optional<int64_t>();
    if (!width || *width > kWidestRow)
      return;
    llvm::json::Array &row = rows_[source];
    while (std::cmp_less(row.size(), *width))
      row.push_back(1);
    for (auto [index, entry] : llvm::enumerate(row))
      if (column.value_or(index) == static_cast<double>(index))
        entry = list->strings().empty() ? llvm::json::Value(list->asInt()) : validUtf8(list->asString());
  }

  Recipe recipeFor(const Value &input, const SizedUse &use, bool isPositive) const {
    const Fact &fact = factOf(input);
    if (auto chosen = use.switches.find(input.name); chosen != use.switches.end())
      return {"uniform", static_cast<double>(chosen->second), static_cast<double>(chosen->second)};
    if (auto row = rows_.find(&input); row != rows_.end())
      return {.kind = "row", .row = row->second};
    Range fed = fedRange(input, fact, analyses_.settings());
    auto limit = limits_.find(&input);
    if (limit != limits_.end() && limit->second.lowest <= limit->second.highest) {
      fed.low = std::clamp(static_cast<double>(limit->second.lowest), fed.low, fed.high);
      fed.high = std::clamp(static_cast<double>(limit->second.highest), fed.low, fed.high);
    }
    double one = std::clamp(1.0, fed.low, fed.high);
    if (isNamedAsMask(input.name))
      return {"uniform", one, one};
    InputRole role = readInputName(input.name).role;
    if ((role == InputRole::Positions || input.name.ends_with("cache_position")) && fact.rank() > 0)
      return {"counting", std::clamp(static_cast<double>(use.pastLength), fed.low, fed.high),
              std::min(fed.high, 0x1p31)};
    // Larger numbers do not pass through JSON whole.
    if (fed.isBounded())
      return {"uniform", std::max(fed.low, -0x1p53), std::min(fed.high, 0x1p53)};
    if (isFloat(fact.elem()))
      return isPositive || fact.elementCount() == 1 ? Recipe{"uniform", 0.25, 1} : Recipe{"normal"};
    // 0 and 1 are in the range of most tables. A few integers are more often sizes, lengths or rates.
    bool isSetting = fact.elem() == ElemType::String || (fact.rank() < 2 && role == InputRole::None);
    return {"uniform", isSetting || isPositive ? 1.0 : 0.0, 1, isSetting};
  }

  AnalysisManager &analyses_;
  DenseMap<const Value *, ValueLimit> limits_;
  DenseMap<const Value *, llvm::json::Array> rows_;
};

Error checkInputs(AnalysisManager &analyses) {
  for (const Declaration *input : analyses.model().graph().inputs) {
    const Fact &fact = analyses.get<ShapeAnalysis>().main()[input->value];
    if (input->value->initializer)
      continue;
    if (!fact.type.isTensor() || !fact.ranked)
      return failure(str("no value can be made up for the input \"{0}\", which is {1}{2}", input->value->name, fact,
                         fact.type.isTensor() ? " of any rank; pass a real feed with --feed" : ""));
    if ((!isPlainNumber(fact.elem()) && fact.elem() != ElemType::String) || fact.elem() == ElemType::BFloat16)
      return failure(str("no value can be made up for the input \"{0}\", since NumPy has no {1}", input->value->name,
                         fact.elem()));
  }
  return Error::success();
}

Error addMadeUp(AnalysisManager &analyses, const FeedMaker &maker, std::vector<PlannedFeed> &feeds) {
  if (Error error = checkInputs(analyses))
    return error;
  for (const SwitchValues &switches : switchSettings(analyses)) {
    size_t group = feeds.size();
    for (const SizedUse &use : usualSizes(analyses, switches)) {
      // The second has positive numbers, so that no NaN is blamed on the model for a negative one.
      for (bool isPositive : {false, true}) {
        if (isPositive && feeds.size() > group + 1 && !use.isSpare && !use.isStated)
          continue;
        PlannedFeed &feed = feeds.emplace_back(maker.make(use, isPositive));
        feed.group = group;
        feed.isSpare = use.isSpare;
        feed.isStated = use.isStated;
      }
    }
  }
  return feeds.empty()
             ? failure("no input sizes were found that meet the model's constraints; pass a real feed with --feed")
             : Error::success();
}

} // namespace

llvm::json::Value toJSON(const PlannedFeed &feed) { // NOLINT(readability-identifier-naming)
  llvm::json::Object object = feed.recipe;
  object["group"] = feed.group;
  object["is_spare"] = feed.isSpare;
  object["is_witness"] = feed.finding.has_value();
  return object;
}

Expected<std::vector<PlannedFeed>> planFeeds(AnalysisManager &analyses, ArrayRef<FeedFile> files,
                                             ArrayRef<Finding> findings) {
  constexpr size_t kMostWitnesses = 16;
  std::vector<PlannedFeed> feeds;
  FeedMaker maker(analyses);
  for (const FeedFile &file : files)
    feeds.push_back({.recipe = llvm::json::Object{{"file", validUtf8(file.path)}},
                     .label = file.path,
                     .group = feeds.size(),
                     .isStated = true});
  if (Error error = files.empty() ? addMadeUp(analyses, maker, feeds) : Error::success())
    return error;
  if (llvm::errorToBool(checkInputs(analyses)))
    return feeds;
  size_t end = feeds.size() + kMostWitnesses;
  for (auto [index, finding] : llvm::enumerate(findings))
    if (std::optional<SizedUse> use =
            finding.witness && feeds.size() < end ? witnessSizes(analyses, *finding.witness) : std::nullopt) {
      PlannedFeed &feed = feeds.emplace_back(maker.make(*use, true, &*finding.witness));
      feed.group = feeds.size() - 1;
      feed.finding = index;
    }
  return feeds;
}

} // namespace onnxlint::driver
