#include "passes/declarations.h"
#include "core/analysis/declared_type.h"
#include "core/support/text.h"

namespace onnxlint {

SmallVector<Axis, 4> correctedShape(const Declaration &declaration, const Fact &fact, Arena &arena,
                                    function_ref<bool(size_t)> isWrong) {
  SmallVector<Axis, 4> axes(declaration.shape().value_or(ArrayRef<Axis>()));
  bool keepsRank = axes.size() == fact.rank();
  axes.resize(fact.rank());
  for (auto [index, axis] : llvm::enumerate(axes))
    if (!keepsRank || isWrong(index)) {
      StringRef denotation = keepsRank ? axis.rest : "";
      axis = axisFor(fact.shape[index], arena);
      axis.rest = denotation;
    }
  return axes;
}

void setAxis(Rewriter &rewriter, const Declaration &declaration, size_t index, Axis axis) {
  SmallVector<Axis, 4> axes(declaration.shape().value_or(ArrayRef<Axis>()));
  axes[index] = {axis.size, axis.name.empty() ? StringRef() : rewriter.arena().save(axis.name), axes[index].rest};
  rewriter.setShape(declaration, ArrayRef(axes));
}

std::string freshAxisName(const ShapeAnalysis &shapes, const Value &input, size_t axis) {
  std::string name = str("{0}_dim{1}", input.name, axis);
  if (!isIdentifier(name))
    name = str("input{0}_dim{1}", input.id, axis);
  while (shapes.meaningOf(name).known())
    name += '_';
  return name;
}

void returnThroughIdentity(Rewriter &rewriter, const Declaration &output) {
  rewriter.redeclare(output, *Builder::atEnd(rewriter, *output.graph, output.value->name).op("Identity", output.value));
}

void claimName(Rewriter &rewriter, const Value &value, StringRef name) {
  for (const Value *other : rewriter.valuesNamed(*value.graph->function, name)) {
    if (other == &value)
      continue;
    if (other->kind != Value::Kind::Undefined) {
      rewriter.rename(*other, rewriter.freshName(other->isInterface() ? (name + "_out").str() : name));
      continue;
    }
    // What reads the name while nothing defines it will now mean this value.
    rewriter.replaceUses(*other, value);
    while (const Declaration *entry = other->firstDeclaration)
      entry->role == Declaration::Role::Output ? rewriter.redeclare(*entry, value) : rewriter.remove(*entry);
  }
  rewriter.rename(value, name);
}

} // namespace onnxlint
