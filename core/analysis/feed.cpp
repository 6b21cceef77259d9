#include "core/analysis/feed.h"
#include "core/analysis/input_roles.h"
#include "core/support/pattern.h"
#include "core/support/spelling.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

namespace onnxlint {

namespace {

/// These differ from each other by a few letters, but none is a misspelling of another.
bool isWellKnown(StringRef name) {
  return !llvm::is_contained({InputRole::None, InputRole::Cache}, readInputName(name).role);
}

/// Members of one series, such as `past.0.key` and `past.1.key`, or a key and its value.
bool areSiblings(StringRef a, StringRef b) {
  auto pattern = [](StringRef name) {
    name.consume_back("key") || name.consume_back("value");
    std::string letters;
    for (char letter : name)
      if (!llvm::isDigit(letter) || !StringRef(letters).ends_with("#"))
        letters += llvm::isDigit(letter) ? '#' : letter;
    return letters;
  };
  return pattern(a) == pattern(b);
}

/// Whether renaming the input to the fed name could be right, by what both say of themselves.
bool couldMean(const FedInput &fed, const Declaration &input) {
  StringRef name = input.value->name;
  NamedInput ours = readInputName(name), theirs = readInputName(fed.name);
  bool playOtherRoles =
      isWellKnown(name) && isWellKnown(fed.name) && (ours.role != theirs.role || ours.part != theirs.part);
  if (playOtherRoles || areSiblings(fed.name, name))
    return false;
  ElemType elem = input.dataType().elem;
  return !fed.elem || !isKnown(elem) || isFloat(elem) == isFloat(*fed.elem);
}

/// A pattern takes the inputs that no name and no earlier pattern does. One that matches nothing stays, as an unknown
/// name.
std::vector<FedInput> expandPatterns(ArrayRef<FedInput> feed, ArrayRef<const Declaration *> inputs) {
  llvm::StringSet<> names, taken;
  for (const Declaration *input : inputs)
    names.insert(input->value->name);
  for (const FedInput &fed : feed)
    taken.insert(fed.name);
  std::vector<FedInput> expanded;
  for (const FedInput &fed : feed) {
    std::optional<Pattern> pattern;
    if (!names.contains(fed.name) && fed.name.find_first_of("*?[{") != std::string::npos)
      pattern = llvm::expectedToOptional(Pattern::parse(fed.name));
    bool matches = false;
    for (const Declaration *input : pattern ? inputs : ArrayRef<const Declaration *>())
      if (StringRef name = input->value->name; !input->value->initializer && pattern->matches(name)) {
        matches = true;
        if (taken.insert(name).second)
          expanded.push_back({name.str(), fed.elem, fed.shape});
      }
    if (!matches)
      expanded.push_back(fed);
  }
  return expanded;
}

} // namespace

FeedMatch::FeedMatch(AnalysisManager &analyses) : isStated_(!analyses.settings().feed.empty()) {
  if (!isStated_)
    return;
  const std::vector<const Declaration *> &inputs = analyses.model().graph().inputs;
  feed_ = expandPatterns(analyses.settings().feed, inputs);
  matchByName(feed_, inputs);
  llvm::copy_if(inputs, std::back_inserter(missing), [&](const Declaration *input) { return isMissing(*input); });
  matchBySpelling(missing);
  llvm::erase_if(missing, [&](const Declaration *input) { return isFed(*input); });
  matchLastPair();
}

void FeedMatch::matchByName(ArrayRef<FedInput> feed, ArrayRef<const Declaration *> inputs) {
  DenseMap<StringRef, SmallVector<const Declaration *, 1>> byName;
  for (const Declaration *input : inputs)
    byName[input->value->name].push_back(input);
  for (const Declaration *input : inputs)
    if (StringRef name = input->value->name; name.trim() != name)
      byName[name.trim()].push_back(input);
  llvm::StringSet<> seen;
  for (const FedInput &fed : feed) {
    const SmallVector<const Declaration *, 1> &named = byName[fed.name];
    const auto *input =
        llvm::find_if(named, [&](const Declaration *candidate) { return fed_.insert(candidate).second; });
    bool isNew = seen.insert(fed.name).second;
    if (input != named.end())
      matched.push_back({&fed, *input});
    else if (isNew)
      unknown.push_back({&fed, nullptr});
  }
}

void FeedMatch::matchBySpelling(ArrayRef<const Declaration *> unfed) {
  NameIndex index(llvm::to_vector(llvm::map_range(unfed, [](const Declaration *input) { return input->value->name; })),
                  unknown.size());
  auto candidates =
      llvm::to_vector(llvm::map_range(unknown, [&](const Pair &pair) { return index.candidatesFor(pair.fed->name); }));
  // The sure matches go first, so that a guess cannot take their input.
  for (auto [pair, positions] : llvm::zip_equal(unknown, candidates))
    for (size_t position : positions)
      if (!pair.input && isRespelling(unfed[position]->value->name, pair.fed->name) &&
          fed_.insert(unfed[position]).second)
        pair.input = unfed[position];
  for (auto [pair, positions] : llvm::zip_equal(unknown, candidates)) {
    NearestName nearest(pair.fed->name);
    for (size_t position : pair.input ? ArrayRef<size_t>() : positions)
      if (const Declaration *input = unfed[position];
          !isFed(*input) && couldMean(*pair.fed, *input) && nearest.consider(input->value->name))
        pair.input = input;
    if (pair.input)
      fed_.insert(pair.input);
  }
}

/// One name is left on each side. A tokenizer's extra output beside a full match is no such pair.
void FeedMatch::matchLastPair() {
  auto isLeft = [](const Pair &pair) { return !pair.input; };
  auto left = llvm::find_if(unknown, isLeft);
  if (llvm::count_if(unknown, isLeft) != 1 || missing.size() != 1 || isWellKnown(missing[0]->value->name) ||
      (!matched.empty() && isWellKnown(left->fed->name)) || !couldMean(*left->fed, *missing[0]))
    return;
  left->input = missing[0];
  fed_.insert(missing[0]);
  missing.clear();
}

} // namespace onnxlint
