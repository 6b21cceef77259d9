// The rewrite of FrozenSizes.

#include "passes/traced_sizes/frozen_sizes.h"

#include <map>

namespace onnxlint::traced {
namespace {

/// A Constant could not mark the place, since it is erased when it falls out of use.
const Node &firstOperation(const Model &model) {
  return *llvm::find_if(model.graph().nodes, [](const Node &node) { return !node.is("Constant"); });
}

/// Computes sizes from the shapes of the model's inputs, each once, at the start of the graph.
class SizeBuilder {
public:
  explicit SizeBuilder(Rewriter &rewriter) : builder_(Builder::before(rewriter, firstOperation(rewriter.model()))) {}

  /// A 1-D tensor of one element. A min or max needs opset 9.
  const Value *compute(Dim size) {
    if (const Value *known = sizes_.lookup({size.sum(), size.offset()}))
      return known;
    const Value *total = size.offset() != 0 || !size.sum() ? builder_.ints(size.offset()) : nullptr;
    for (const Term &term : size.sum() ? size.sum()->terms : ArrayRef<Term>()) {
      const Value *part = term.coefficient != 1 ? builder_.ints(term.coefficient) : nullptr;
      for (const Atom *atom : term.factors)
        part = part ? builder_.op("Mul", {part, compute(*atom)}) : compute(*atom);
      total = total ? builder_.op("Add", {total, part}) : part;
    }
    return sizes_[{size.sum(), size.offset()}] = total;
  }

  /// Layers that shared a mask share the new one.
  const Value *grow(const ConstantPattern &pattern, ArrayRef<Dim> shape) {
    std::vector<const Value *> sizes;
    for (Dim size : shape)
      sizes.push_back(compute(size));
    const Value *&grown = tensors_[{pattern.tensor, sizes}];
    return grown = grown ? grown : pattern.build(builder_, sizes);
  }

private:
  const Value *compute(const Atom &atom) {
    if (const Value *known = atoms_.lookup(&atom))
      return known;
    if (atom.isSymbol())
      return atoms_[&atom] = builder_.axisSize(atom.source, atom.axis);
    const Value *result = compute(atom.arguments.front());
    for (Dim argument : atom.arguments.drop_front()) {
      const Value *next = compute(argument);
      if (atom.kind == Atom::Kind::FloorDiv)
        result = builder_.op("Div", {result, next});
      else
        result = builder_.op(
            "Where", {builder_.op(atom.kind == Atom::Kind::Min ? "Less" : "Greater", {result, next}), result, next});
    }
    return atoms_[&atom] = result;
  }

  Builder builder_;
  DenseMap<std::pair<const Sum *, int64_t>, const Value *> sizes_;
  DenseMap<const Atom *, const Value *> atoms_;
  std::map<std::pair<const Tensor *, std::vector<const Value *>>, const Value *> tensors_;
};

/// The operand again, with these entries. An unknown one is taken from the old operand.
const Value *withEntries(Builder &builder, SizeBuilder &sizes, const Value *old, const Fact &fact,
                         ArrayRef<Dim> entries) {
  if (std::optional<SmallVector<int64_t>> constants = Fact{.hasValues = true, .values = entries}.ints())
    return builder.ints(*constants);
  SmallVector<const Value *> parts;
  for (auto [index, entry] : llvm::enumerate(entries))
    if (!entry.known())
      parts.push_back(builder.op("Gather", {old, builder.ints(static_cast<int64_t>(index))}));
    else if (fact.elem() == ElemType::Int64)
      parts.push_back(sizes.compute(entry));
    else
      parts.push_back(builder.cast(sizes.compute(entry), fact.elem()));
  const Value *list = builder.concat(parts);
  if (fact.rank() == 0)
    return builder.squeeze(list, 0);
  return fact.rank() == 1 ? list : builder.op("Reshape", {list, builder.ints(SmallVector<int64_t>(fact.rank(), 1))});
}

} // namespace

void FrozenSizes::free(Rewriter &rewriter) const {
  SizeBuilder sizes(rewriter);
  for (const auto &[use, operand] : operands_) {
    if (llvm::equal(operand.written, llvm::map_range(operand.readings, std::mem_fn(&Reading::frozen))))
      continue;
    const Node &node = *use->user;
    const Fact &fact = shapes_->main()[use->value];
    // A constant of floats has no values in its fact, and is a single number.
    Shape numbers = operand.pattern ? Shape(fact.shape) : fact.hasValues ? Shape(fact.values) : Shape(1);
    for (Dim &number : numbers)
      // What came from a Shape is left to it.
      if (!operand.pattern && !number.isConstant())
        number = {};
    bool canCopyAxes = !operand.pattern && node.is("Reshape") && !node.intAttribute("allowzero", 0);
    ArrayRef<Dim> source = shapes_->main()[node.operand(0)].shape;
    for (auto [reading, size] : llvm::zip_equal(operand.readings, operand.written))
      numbers[reading.index] = canCopyAxes && reading.index < source.size() && source[reading.index] == size ? 0 : size;
    wrapOperand(rewriter, node, use->index(), [&, &operand = operand](Builder &builder, const Value *old) {
      return operand.pattern ? sizes.grow(*operand.pattern, numbers) : withEntries(builder, sizes, old, fact, numbers);
    });
  }
}

} // namespace onnxlint::traced
