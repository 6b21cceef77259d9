#pragma once

#include "core/analysis/shapes/inference.h"
#include "core/ir/printer.h"
#include "core/ops/attributes_with_defaults.h"
#include "core/support/limits.h"
#include "core/support/text.h"
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringExtras.h>

namespace onnxlint {

/// The elements of a small tensor as fractions with one denominator.
struct Elements {
  Shape values;
  int64_t denominator = 1;
};

/// What a shape function sees of one node. The node has the operands and attributes that its schema requires, and
/// results start with the type that the schema's constraints imply.
///
/// A function returns early on what it cannot know. On what cannot work it calls one of the `fail` family, which
/// records the fault and unwinds, leaving the results' shapes unknown so that nothing downstream repeats the finding.
class OpContext : public AttributesWithDefaults {
public:
  struct Failed {};

  OpContext(Inference &inference, const Node &node, const Schema &schema, ArrayRef<Attribute> attributes)
      : AttributesWithDefaults(schema, attributes), inference(inference), node(node), instance_(inference.instance()) {}

  Inference &inference;
  const Node &node;
  /// The check of a target that is running, if one is.
  Restriction restriction;

  // Operands.
  size_t operandCount() const { return node.operands.size(); }
  bool has(size_t index) const { return node.operand(index) && !in(index).absent; }
  const Fact &in(size_t index) const {
    return index < assumed_.size() ? assumed_[index] : instance_[node.operand(index)];
  }
  /// Stands in for the operands' facts, at this node only.
  void assume(ArrayRef<Fact> operands) { assumed_ = operands; }
  template <class... Indices> bool ranked(Indices... indices) const { return (in(indices).ranked && ...); }
  ArrayRef<Dim> shape(size_t index) const { return in(index).shape; }
  size_t rank(size_t index) const { return in(index).rank(); }
  /// Unknown unless the operand has this axis.
  Dim dim(size_t index, size_t axis) const { return axis < rank(index) ? shape(index)[axis] : Dim(); }
  /// Also reads a small float constant, if its values are simple fractions.
  std::optional<Elements> elements(size_t index) const;
  /// An integer list that is an operand in newer opsets and an attribute in older ones. Only the length need be known.
  std::optional<Shape> list(size_t index, StringRef attribute = "") const;
  std::optional<SmallVector<int64_t>> constantList(size_t index, StringRef attribute = "") const;
  /// The operand or attribute `axes`.
  std::optional<SmallVector<int64_t>> axesList(size_t index);
  Dim scalar(size_t index) const;
  /// Whether the file itself states an operand's shape, so that a runtime knows it while it loads.
  bool isStated(size_t index) const;
  /// The schema's name for an operand, quoted.
  std::string role(size_t index) const;

  // Results. Those that the node omits may be set all the same.
  size_t resultCount() const { return node.results.size(); }
  Fact &out(size_t index = 0) { return node.result(index) ? instance_.facts[node.result(index)->id] : omitted_; }
  void setElem(ElemType elem, size_t index = 0) { out(index).type = DataType::tensor(elem); }
  /// An attribute such as Cast's `to`.
  void setElemFromAttribute(StringRef name, ElemType otherwise);
  void setShape(ArrayRef<Dim> dims, size_t index = 0);
  void setRank(size_t rankOfResult, size_t index = 0) { setShape(Shape(rankOfResult), index); }
  void copyShape(size_t operand = 0, size_t index = 0);
  /// Takes over the shape and whatever is known of the contents.
  void forward(size_t operand = 0);
  /// Needs the result's shape to be set.
  void setElements(const Elements &content, size_t index = 0);
  void setExtent(Dim lowest, Dim highest) { out().extent = inference.arena().make(Extent{lowest, highest}); }
  Dim dataDependentSize(size_t axis, size_t index = 0);
  /// Whether the result's shape is constant and small enough to follow its elements.
  bool isSmall(size_t index = 0);

  // Requirements. `operand` is the one to point at; `what` completes "needs ... to match".
  /// Returns the simpler of the two.
  Dim equal(Dim a, Dim b, size_t operand, StringRef what, Fault::Kind kind = Fault::Kind::ShapeMismatch);
  /// The operand, if ranked, must have this shape.
  void expectShape(size_t operand, ArrayRef<Dim> wanted, Fault::Kind kind = Fault::Kind::ShapeMismatch);
  /// The same, for a parameter of which a runtime may read as many elements as it needs, whatever their shape.
  void expectParameter(size_t operand, ArrayRef<Dim> wanted, Fault::Kind kind = Fault::Kind::ShapeMismatch);
  /// The operand, if ranked, must have one of these shapes.
  void expectAnyShape(size_t operand, ArrayRef<Shape> forms, Fault::Kind kind = Fault::Kind::ShapeMismatch);
  /// A vector, of which a runtime may read the elements in any shape.
  void expectList(size_t operand);
  void expectBothOrNeither(size_t first, size_t second);
  /// These check an attribute only if the node has it.
  void expectAttributeIn(StringRef name, ArrayRef<int64_t> allowed);
  void expectAttributeAtLeast(StringRef name, int64_t lowest);
  Dim broadcast(Dim a, Dim b, size_t operand);
  Shape broadcast(ArrayRef<Dim> a, ArrayRef<Dim> b, size_t operand);
  /// The operand must broadcast to `target` without enlarging it.
  void broadcastInto(size_t operand, ArrayRef<Dim> target);
  /// False if it can never hold.
  bool admits(Requirement::Relation relation, Dim a, Dim b);
  bool canBeAtMost(Dim a, Dim b) { return admits(Requirement::Relation::AtMost, a, b); }
  /// False if a number that must be a size is never one.
  bool canBeSize(Dim size) { return size.isNonNegative() || canBeAtMost(0, size); }
  /// Returns a / b.
  Dim divide(Dim a, Dim b, size_t operand, StringRef what);
  void expectRank(size_t operand, size_t lowest, size_t highest);
  void expectRank(size_t operand, size_t exact) { expectRank(operand, exact, exact); }
  void expectOneElement(size_t operand);
  /// Makes an axis non-negative. `source` names the attribute or operand that it came from.
  size_t axis(int64_t value, size_t amongAxes, StringRef source = "axis");
  /// A mask of the axes named.
  SmallVector<bool> axisSet(ArrayRef<int64_t> values, size_t amongAxes, bool allowRepeats);

  void report(Fault fault);
  /// Whether anything has been reported, even where the analysis does not keep it.
  bool hasFault() const { return hasFault_; }
  /// Reports a breach that ONNX's inference refuses and no kernel minds, so that it counts where `operands` are stated.
  void reportIfInferred(Fault fault, ArrayRef<size_t> operands);
  /// Reports an illegal value of an attribute that a kernel may read as a legal one.
  void reportMisread(StringRef name, const std::string &problem, Remedy remedy = {});
  [[noreturn]] void fail(Fault fault);
  [[noreturn]] void failOperand(Fault::Kind kind, size_t operand, std::string message, Remedy remedy = {});
  [[noreturn]] void failAttribute(StringRef name, std::string message, Remedy remedy = {});

private:
  [[noreturn]] void failShapes(Fault::Kind kind, size_t operand, const std::string &problem, Remedy remedy = {});
  Remedy reshapingTo(size_t operand, ArrayRef<Dim> wanted) const;

  Instance &instance_;
  ArrayRef<Fact> assumed_;
  Fact omitted_;
  bool hasFault_ = false;
  /// Whether the requirement that just failed compared two symbolic sizes.
  bool comparedSymbols_ = false;
};

} // namespace onnxlint
