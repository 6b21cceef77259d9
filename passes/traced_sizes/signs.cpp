#include "passes/traced_sizes/signs.h"

#include "core/families/operator_info.h"
#include "passes/traced_sizes/constant_pattern.h"
#include "passes/traced_sizes/reshape_reading.h"

namespace onnxlint::traced {
namespace {

/// Whether the reading of this entry is too likely to be chance. Beside a -1 a constant often splits an axis on
/// purpose, as in `[batch, samples]` to `[-1, 160]`.
bool isTellingEntry(ArrayRef<Dim> source, ArrayRef<Dim> target, size_t index, Dim reading) {
  if (!llvm::is_contained(target, Dim(-1)))
    return true;
  if (index == 0)
    return target.front() != 1 || (target[1] != -1 && target[1] != 1);
  constexpr int64_t kLargestUsualFactor = 4;
  return target.front() != -1 && target[index].offset() > kLargestUsualFactor && llvm::is_contained(source, reading);
}

/// For a Reshape that does not fit every size.
void addReshapeSigns(const Instance &facts, const Node &reshape, std::vector<Sign> &signs) {
  ArrayRef<Dim> source = facts[reshape.operand(0)].shape;
  Shape target = withCopiedAxes(source, facts[reshape.operand(1)].values);
  SmallVector<Shape, 1> readings = readTarget(source, target, Example());
  for (auto [index, entry] : llvm::enumerate(readings.empty() ? ArrayRef<Dim>() : ArrayRef<Dim>(target))) {
    const Shape *telling = llvm::find_if(readings, [&, index = index](const Shape &reading) {
      return reading[index] != target[index] && isTellingEntry(source, target, index, reading[index]);
    });
    if (telling == readings.end())
      continue;
    auto [size, number] = frozenPart((*telling)[index], entry);
    signs.push_back({Sign::Kind::Reshape, size, number.constant(), &reshape});
  }
}

/// Whether the number was put there to set a size, as opposed to being the size of a weight.
bool isSetByConstant(const ShapeAnalysis &shapes, Dim size) {
  Origin origin = shapes.originOf(size);
  if (origin.kind != Origin::Kind::ConstantAxis)
    return origin.kind == Origin::Kind::Element || origin.kind == Origin::Kind::SliceEnd;
  const Tensor *tensor = origin.value && origin.value->graph->isMain() ? shapes.main()[origin.value].constant : nullptr;
  return tensor && size != 1 && size == tensor->dims[origin.index] && variesByPosition(*tensor, origin.index);
}

/// Whether a Slice ends at a constant on an axis of this size. A table that is too short bounds a size too, soundly.
bool isCutByConstant(const ShapeAnalysis &shapes, Dim size) {
  return llvm::any_of(shapes.main().function->body->nodes, [&](const Node &node) {
    return node.is("Slice") && llvm::any_of(shapes.main()[node.result()].shape, [&](Dim cut) {
             return symbolsOf(cut) == symbolsOf(size) && isSetByConstant(shapes, cut);
           });
  });
}

} // namespace

std::optional<Sign> signInOutput(const ShapeAnalysis &shapes, const Declaration &output, size_t axis) {
  const Fact &fact = shapes.main()[output.value];
  std::optional<ArrayRef<Axis>> axes = output.shape();
  if (output.role != Declaration::Role::Output || !output.graph->isMain() || !output.value->producer || !axes ||
      axes->size() != fact.rank())
    return std::nullopt;
  // A slice that ends at a constant bounds the size. A high bound is more likely the longest input that is supported.
  constexpr int64_t kHighestTracedBound = 64;
  Dim size = fact.shape[axis], declared = shapes.meaningOf((*axes)[axis].name);
  int64_t number = size.range().high;
  if ((!size.isConstant() && number > kHighestTracedBound) || !declared.asSymbol() ||
      llvm::is_contained(fact.shape, declared) || !(isSetByConstant(shapes, size) || isCutByConstant(shapes, declared)))
    return std::nullopt;
  return Sign{Sign::Kind::Output, declared, number, output.value->producer, nullptr, output.value, axis};
}

std::vector<Sign> findSigns(const ShapeAnalysis &shapes) {
  std::vector<Sign> signs;
  for (const Instance &instance : shapes.instances())
    for (const Constraint &constraint : instance.constraints)
      if (constraint.verdict.kind == Verdict::Kind::Pinned)
        signs.push_back(
            {Sign::Kind::Failure, constraint.verdict.subject, constraint.verdict.size, constraint.node, &constraint});
  for (const Declaration *output : shapes.main().function->body->outputs)
    for (size_t axis = 0; axis < shapes.main()[output->value].rank(); ++axis)
      if (std::optional<Sign> sign = signInOutput(shapes, *output, axis))
        signs.push_back(*sign);
  for (const Constraint &constraint : shapes.main().constraints)
    if (constraint.verdict.kind != Verdict::Kind::Pinned && constraint.node->is("Reshape") &&
        constraint.requirement.relation != Requirement::Relation::AtMost)
      addReshapeSigns(shapes.main(), *constraint.node, signs);
  return signs;
}

Shape summedSizes(const Node &node, const Instance &facts) {
  if (!node.is("ReduceSum") && !node.is("CumSum"))
    return {};
  ArrayRef<Dim> shape = facts[node.operand(0)].shape;
  std::optional<SmallVector<int64_t>> axes = reducedAxes(node, facts);
  if (!axes)
    return {};
  Shape sizes;
  for (int64_t axis : *axes) {
    size_t index = fromFront(axis, shape.size());
    sizes.push_back(index < shape.size() ? shape[index] : Dim());
  }
  return sizes;
}

} // namespace onnxlint::traced
