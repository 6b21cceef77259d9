#include "core/analysis/facts.h"

#include "core/support/limits.h"
#include "core/support/text.h"
#include <llvm/ADT/StringExtras.h>

namespace onnxlint {

std::optional<SmallVector<int64_t>> Fact::ints() const {
  if (!hasValues)
    return constant ? readInts(*constant, limits::kInspectedElements) : std::nullopt;
  if (denominator != 1 || !llvm::all_of(values, [](Dim value) { return value.isConstant(); }))
    return std::nullopt;
  return llvm::to_vector(llvm::map_range(values, [](Dim value) { return value.offset(); }));
}

std::optional<SmallVector<double>> Fact::numbers(size_t limit) const {
  if (constant)
    return readNumbers(*constant, limit);
  if (!hasValues || values.size() > limit || !llvm::all_of(values, [](Dim value) { return value.isConstant(); }))
    return std::nullopt;
  return llvm::to_vector(
      llvm::map_range(values, [&](Dim value) { return static_cast<double>(value.offset()) / denominator; }));
}

std::optional<double> Fact::scalar() const {
  std::optional<SmallVector<double>> all = numbers(1);
  return all && !all->empty() ? std::optional(all->front()) : std::nullopt;
}

bool Fact::streamNumbers(function_ref<void(ArrayRef<double>)> consume) const {
  if (constant)
    return isPlainNumber(constant->elem) && !llvm::errorToBool(onnxlint::streamNumbers(*constant, consume));
  std::optional<SmallVector<double>> all = numbers(limits::kFoldedElements);
  if (all)
    consume(*all);
  return all.has_value();
}

std::optional<Fact::Element> Fact::findNumber(function_ref<bool(double)> test) const {
  std::optional<Element> found;
  size_t passed = 0;
  streamNumbers([&](ArrayRef<double> piece) {
    if (const double *first = found ? piece.end() : llvm::find_if(piece, test); first != piece.end())
      found = {passed + (first - piece.begin()), *first};
    passed += piece.size();
  });
  return found;
}

raw_ostream &operator<<(raw_ostream &out, const Fact &fact) {
  return out << fact.type << (fact.ranked ? listed(fact.shape) : "");
}

bool isShapeStated(const Value &value, const Fact &fact) {
  auto states = [](const Axis &axis, Dim size) { return !size.isConstant() || axis.size == size.offset(); };
  return isLiteral(value) || llvm::any_of(value.declarations(), [&](const Declaration &declaration) {
           return declaration.shape() && std::ranges::equal(*declaration.shape(), fact.shape, states);
         });
}

uint32_t Origins::allocate(Origin::Kind kind, const Value *value, size_t count) {
  if (count > 0)
    blocks_.push_back({nextId_, kind, value});
  return std::exchange(nextId_, nextId_ + count);
}

Origin Origins::of(Dim dim) const {
  if (dim.origin() == 0)
    return {};
  const Block &block =
      *std::prev(llvm::partition_point(blocks_, [&](const Block &entry) { return entry.firstId <= dim.origin(); }));
  return {block.kind, block.value, dim.origin() - block.firstId};
}

SmallVector<Attribute, 4> Remedy::appliedTo(ArrayRef<Attribute> attributes, StringRef name, Arena &arena) const {
  assert(changesAttribute());
  SmallVector<Attribute, 4> result(attributes);
  auto *place = llvm::find_if(result, [&](const Attribute &attribute) { return attribute.name == name; });
  place = place == result.end() ? &result.emplace_back() : place;
  if (kind == Kind::RemoveAttribute)
    result.erase(place);
  else if (kind == Kind::SetString)
    *place = Attribute::of<StringRef>(name, AttrKind::String, *arena.make(arena.save(text)));
  else if (kind == Kind::SetStrings)
    *place = Attribute::of<StringRef>(name, AttrKind::Strings,
                                      arena.copy(llvm::to_vector(llvm::split(arena.save(text), ' '))));
  else
    *place = Attribute::of<int64_t>(name, kind == Kind::SetInt ? AttrKind::Int : AttrKind::Ints, arena.copy(values));
  return result;
}

} // namespace onnxlint
