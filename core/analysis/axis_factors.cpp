#include "core/analysis/axis_factors.h"

#include "core/analysis/batch_flow.h"
#include "core/families/operator_info.h"

namespace onnxlint {
namespace {

constexpr int kLongestSearch = 48;

/// Follows an axis back to the Reshape that made it. `stepsLeft` bounds the whole search.
void addFactors(const Value *value, size_t axis, const Instance &facts, int &stepsLeft, Shape &factors) {
  ArrayRef<Dim> shape = facts[value].shape;
  Dim size = shape[axis];
  const Node *node = value->producer;
  if (size == 1)
    return;
  // An axis is split by a constant on purpose too often, as into heads or halves; but a batch never is.
  SmallVector<const Atom *, 4> symbols = size.asAtom() ? SmallVector<const Atom *, 4>() : symbolsOf(size);
  bool isProduct = symbols.size() > 1 || (symbols.size() == 1 && isBatchAxis(*symbols.front(), facts));
  if (!node || !isProduct || --stepsLeft < 0)
    return factors.push_back(size);
  ArrayRef<Dim> source = facts[node->operand(0)].shape;
  if (hasTrait(*node, Trait::Reshapes)) {
    Dim before = product(shape.take_front(axis));
    for (size_t first = 0; first < source.size(); ++first)
      for (size_t count = 1; product(source.take_front(first)) == before && first + count <= source.size(); ++count)
        if (product(source.slice(first, count)) == size) {
          for (size_t part = first; part < first + count; ++part)
            addFactors(node->operand(0), part, facts, stepsLeft, factors);
          return;
        }
  } else if (node->is("Tile") || node->is("Expand")) {
    Dim repeats = source.size() == shape.size() ? exactDiv(size, source[axis]) : Dim();
    if (repeats.known() && source[axis] != 1) {
      factors.append(repeats == 1 ? 0 : 1, repeats);
      return addFactors(node->operand(0), axis, facts, stepsLeft, factors);
    }
  } else if (node->is("Transpose")) {
    SmallVector<int64_t> order = permutationOf(node->attributes, shape.size());
    if (auto from = axis < order.size() ? static_cast<size_t>(order[axis]) : SIZE_MAX; from < source.size())
      return addFactors(node->operand(0), from, facts, stepsLeft, factors);
  } else if (hasTrait(*node,
                      Trait::IsPointwise | Trait::Contracts | Trait::HasParameters | Trait::Squashes | Trait::Pools)) {
    for (const Use &use : node->operands.take_front(hasTrait(*node, Trait::IsPointwise) ? 3 : 1))
      if (ArrayRef<Dim> own = facts[use.value].shape; own.size() == shape.size() && own[axis] == size)
        return addFactors(use.value, axis, facts, stepsLeft, factors);
  }
  factors.push_back(size);
}

bool divides(Dim a, Dim b) { return exactDiv(b, a).known(); }

/// Fills the groups from left to right, trying the earliest part first. `missing` is what the current one still lacks.
bool fillGroups(ArrayRef<Dim> parts, ArrayRef<Dim> groups, Dim missing, llvm::SmallVectorImpl<int64_t> &order) {
  if (missing == 1 && !groups.empty())
    return fillGroups(parts, groups.drop_front(), groups.front(), order);
  if (order.size() == parts.size())
    return missing == 1;
  for (auto [index, part] : llvm::enumerate(parts)) {
    Dim rest = llvm::is_contained(order, static_cast<int64_t>(index)) ? Dim() : exactDiv(missing, part);
    if (!rest.known())
      continue;
    order.push_back(static_cast<int64_t>(index));
    if (fillGroups(parts, groups, rest, order))
      return true;
    order.pop_back();
    // Where an axis of 1 goes makes no difference.
    if (part == 1)
      break;
  }
  return false;
}

} // namespace

Shape factorsOf(const Value &value, size_t axis, const Instance &facts) {
  int stepsLeft = kLongestSearch;
  Shape factors;
  addFactors(&value, axis, facts, stepsLeft, factors);
  return factors;
}

Shape factorsOf(const Value &value, const Instance &facts) {
  int stepsLeft = kLongestSearch;
  Shape factors;
  for (size_t axis = 0; axis < facts[&value].rank(); ++axis)
    addFactors(&value, axis, facts, stepsLeft, factors);
  return factors;
}

/// Each shape cuts the elements into blocks at the products of its first sizes. One regroups the other if those cuts
/// nest:
/// `[2, 12]` and `[2, 3, 4]` cut at 2 and 6, while `[2, 12]` and `[3, 8]` cut at 2 and 3.
bool onlyRegroups(ArrayRef<Dim> before, ArrayRef<Dim> after) {
  while (!before.empty() && !after.empty() && before.front() == after.front()) {
    before = before.drop_front();
    after = after.drop_front();
  }
  for (size_t left = 1; left < before.size(); ++left)
    for (size_t right = 1; right < after.size(); ++right)
      if (Dim a = product(before.take_front(left)), b = product(after.take_front(right));
          !divides(a, b) && !divides(b, a))
        return false;
  return true;
}

std::optional<SmallVector<int64_t>> orderThatGroups(ArrayRef<Dim> parts, ArrayRef<Dim> groups) {
  constexpr size_t kMostParts = 6;
  SmallVector<int64_t> order;
  return parts.size() <= kMostParts && fillGroups(parts, groups, 1, order) ? std::optional(order) : std::nullopt;
}

} // namespace onnxlint
