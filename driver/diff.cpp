#include "driver/diff.h"

#include "core/support/text.h"

namespace onnxlint::driver {
namespace {

using Lines = SmallVector<StringRef, 0>;
using Match = std::pair<size_t, size_t>;

/// The longest in-order run of lines that occur once on each side.
std::vector<Match> uniqueMatches(const Lines &before, const Lines &after) {
  struct Seen {
    size_t inBefore = 0, inAfter = 0, position = 0;
  };
  DenseMap<StringRef, Seen> seen(before.size());
  for (StringRef line : before)
    ++seen[line].inBefore;
  for (auto [position, line] : llvm::enumerate(after)) {
    ++seen[line].inAfter;
    seen[line].position = position;
  }
  std::vector<Match> candidates, run;
  std::vector<size_t> tails, previous;
  for (auto [position, line] : llvm::enumerate(before)) {
    Seen entry = seen.lookup(line);
    if (entry.inBefore != 1 || entry.inAfter != 1)
      continue;
    auto slot = llvm::partition_point(tails, [&](size_t tail) { return candidates[tail].second < entry.position; });
    previous.push_back(slot == tails.begin() ? SIZE_MAX : *std::prev(slot));
    (slot == tails.end() ? tails.emplace_back() : *slot) = candidates.size();
    candidates.emplace_back(position, entry.position);
  }
  for (size_t at = tails.empty() ? SIZE_MAX : tails.back(); at != SIZE_MAX; at = previous[at])
    run.push_back(candidates[at]);
  std::reverse(run.begin(), run.end());
  return run;
}

/// Lines from `start` up to `end` differ, on both sides.
struct Change {
  Match start, end;
};

std::vector<Change> findChanges(const Lines &before, const Lines &after) {
  std::vector<Match> anchors = uniqueMatches(before, after);
  anchors.emplace_back(before.size(), after.size());
  std::vector<Change> changes;
  Match start{0, 0};
  for (Match anchor : anchors) {
    Match end = anchor;
    auto bothLeft = [&] { return start.first < end.first && start.second < end.second; };
    while (bothLeft() && before[start.first] == after[start.second])
      start = {start.first + 1, start.second + 1};
    while (bothLeft() && before[end.first - 1] == after[end.second - 1])
      end = {end.first - 1, end.second - 1};
    if (start != end)
      changes.push_back({start, end});
    start = {anchor.first + 1, anchor.second + 1};
  }
  return changes;
}

} // namespace

std::string unifiedDiff(StringRef path, StringRef beforeText, StringRef afterText) {
  constexpr size_t kContext = 2;
  Lines before, after;
  beforeText.split(before, '\n', -1, false);
  afterText.split(after, '\n', -1, false);
  std::vector<Change> changes = findChanges(before, after);
  std::string result = changes.empty() ? "" : str("--- {0}\n+++ {0}\n", printable(path));
  auto add = [&](char sign, const Lines &lines, size_t from, size_t to) {
    for (; from < to; ++from)
      result.append(1, sign).append(lines[from]).append(1, '\n');
  };
  for (size_t first = 0, last = 0; first < changes.size(); first = ++last) {
    while (last + 1 < changes.size() && changes[last + 1].start.first <= changes[last].end.first + 2 * kContext)
      ++last;
    Match start = changes[first].start, end = changes[last].end;
    size_t lead = std::min(kContext, start.first), trail = std::min(kContext, before.size() - end.first),
           at = start.first - lead;
    result += str("@@ -{0},{1} +{2},{3} @@\n", at + 1, end.first - at + trail, start.second - lead + 1,
                  end.second - start.second + lead + trail);
    for (const Change &change : ArrayRef(changes).slice(first, last - first + 1)) {
      add(' ', before, at, change.start.first);
      add('-', before, change.start.first, change.end.first);
      add('+', after, change.start.second, change.end.second);
      at = change.end.first;
    }
    add(' ', before, at, at + trail);
  }
  return result;
}

} // namespace onnxlint::driver
