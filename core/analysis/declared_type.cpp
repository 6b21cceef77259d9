#include "core/analysis/declared_type.h"

namespace onnxlint {

bool fitsDeclaration(const Fact &fact, const Declaration &declaration) {
  if (declaration.dataType().known() && fact.type.known() && fact.type != declaration.dataType())
    return false;
  auto agrees = [](const Axis &axis, Dim size) { return !axis.isStatic() || !size.isConstant() || size == *axis.size; };
  return !declaration.shape() || !fact.ranked || std::ranges::equal(*declaration.shape(), fact.shape, agrees);
}

DeclarableShapes::DeclarableShapes(AnalysisManager &analyses)
    : usual_(exactShapes(analyses)), withEmptyAxes_(shapesWithEmptyAxes(analyses)) {}

Fact DeclarableShapes::of(const Value &value) const {
  Fact usual = usual_.commonFact(value), general = withEmptyAxes_.commonFact(value);
  if (!usual.ranked || !general.ranked || usual.rank() != general.rank())
    return {usual.type};
  MutableArrayRef<Dim> shape = arena_.copy(general.shape);
  // A name is not folded, so one that is true of all but empty inputs is better than none.
  for (auto [size, named] : llvm::zip_equal(shape, usual.shape))
    if (!dependsOnInputsAlone(size) && !named.isConstant())
      size = named;
  return {.type = usual.type, .ranked = true, .shape = shape};
}

Axis axisFor(Dim size, Arena &arena) {
  if (std::optional<std::string> text = asDimParam(size))
    return {.name = arena.save(*text)};
  return {.size = size.constant()};
}

Type typeFor(const Fact &fact, Arena &arena, function_ref<Axis(Dim, Arena &)> toAxis) {
  using enum Container;
  Container container = fact.type.container;
  Type type{.kind = container == Sparse ? Type::Kind::Sparse : Type::Kind::Tensor, .elem = fact.elem()};
  if (fact.ranked)
    type.shape =
        arena.copy(llvm::to_vector<4>(llvm::map_range(fact.shape, [&](Dim size) { return toAxis(size, arena); })));
  auto wrap = [&](Type::Kind kind, ElemType key = ElemType::Undefined) {
    type = {.kind = kind, .elem = key, .inner = arena.make(type)};
  };
  if (container >= IntMap)
    wrap(Type::Kind::Map, container == IntMap || container == IntMapSequence ? ElemType::Int64 : ElemType::String);
  if (container == Sequence || container == OptionalSequence || container >= IntMapSequence)
    wrap(Type::Kind::Sequence);
  if (container == Optional || container == OptionalSequence)
    wrap(Type::Kind::Optional);
  return type;
}

} // namespace onnxlint
