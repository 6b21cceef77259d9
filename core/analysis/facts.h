#pragma once

// What shape inference finds: a Fact for each value, and the faults and constraints that it met on the way.

#include "core/analysis/symbolic/dim_text.h"
#include "core/analysis/symbolic/solver.h"
#include "core/ir/model.h"
#include "core/ops/schema.h"
#include "core/target/oddity.h"

namespace onnxlint {

struct Fact;

/// The lowest and highest element of an integer tensor.
struct Extent {
  Dim lowest, highest;
};

struct SequenceFact {
  Dim length;
  /// Empty unless every item is known.
  ArrayRef<Fact> items;
};

/// What is true of a value in every run that succeeds.
struct Fact {
  DataType type;
  bool ranked = false;
  bool hasValues = false;
  /// A function parameter that the caller left out.
  bool absent = false;
  /// Each element is its entry in `values` divided by this. Above 1 only for floats.
  int32_t denominator = 1;
  /// Of a sequence or optional: the shape of what it holds.
  ArrayRef<Dim> shape;
  /// The elements of a small tensor, in row-major order. Some may be unknown.
  ArrayRef<Dim> values;
  const Tensor *constant = nullptr;
  const Extent *extent = nullptr;
  const SequenceFact *sequence = nullptr;

  ElemType elem() const { return type.elem; }
  size_t rank() const { return shape.size(); }
  std::optional<int64_t> elementCount() const { return ranked ? product(shape).constant() : std::nullopt; }
  /// The elements, if all are constant integers.
  std::optional<SmallVector<int64_t>> ints() const;
  /// The elements, if all are constant and there are at most `limit`.
  std::optional<SmallVector<double>> numbers(size_t limit) const;
  /// The element of a constant that has one.
  std::optional<double> scalar() const;
  /// Passes the constant elements to `consume` a piece at a time, however many there are. False if they are unknown.
  bool streamNumbers(function_ref<void(ArrayRef<double>)> consume) const;
  struct Element {
    size_t index;
    double value;
  };
  /// The first constant element that passes the test.
  std::optional<Element> findNumber(function_ref<bool(double)> test) const;
  Fact typeAndShape() const { return {.type = type, .ranked = ranked, .shape = shape}; }
};
/// `float[batch, 3]`
raw_ostream &operator<<(raw_ostream &out, const Fact &fact);
/// Whether the file itself gives the rank and constant sizes of a fact, so that a runtime need not infer them.
bool isShapeStated(const Value &value, const Fact &fact);

/// An axis of which a negative one counts from the end. One that is out of range gives `rank` or more.
inline size_t fromFront(int64_t axis, size_t rank) { return static_cast<size_t>(axis) + (axis < 0 ? rank : 0); }

using FactOf = function_ref<Fact(const Value &)>;

/// Where a number in a shape came from.
struct Origin {
  enum class Kind : uint8_t {
    None,
    /// Element `index` of the constant `value`.
    Element,
    /// Axis `index` of the constant `value`.
    ConstantAxis,
    /// Static axis `index` of the input `value`.
    InputAxis,
    /// What the -1 came to in the Reshape that produces `value`.
    Remainder,
    /// Entry `index` of the `ends` attribute of the Slice that produces `value`.
    SliceEnd,
  };
  Kind kind = Kind::None;
  const Value *value = nullptr;
  unsigned index = 0;
};

class Origins {
public:
  /// Returns the first of `count` consecutive ids.
  uint32_t allocate(Origin::Kind kind, const Value *value, size_t count);
  Origin of(Dim dim) const;

private:
  struct Block {
    uint32_t firstId;
    Origin::Kind kind;
    const Value *value;
  };
  std::vector<Block> blocks_;
  uint32_t nextId_ = 1;
};

/// The repair that a shape function saw for a fault.
struct Remedy {
  enum class Kind : uint8_t {
    None,
    SetInt,
    SetInts,
    SetString,
    /// From the words of `text`.
    SetStrings,
    RemoveAttribute,
    ReshapeOperand,
    /// `values` are the axes.
    SqueezeOperand,
    SetOperand,
    OmitOperand
  };
  Kind kind = Kind::None;
  /// Whether it is the only repair that makes sense.
  bool isCertain = false;
  SmallVector<int64_t, 4> values;
  StringRef text;

  bool changesAttribute() const { return kind >= Kind::SetInt && kind <= Kind::RemoveAttribute; }
  /// A node's attributes with the one of this name changed. What is new lives in the arena.
  SmallVector<Attribute, 4> appliedTo(ArrayRef<Attribute> attributes, StringRef name, Arena &arena) const;
};

class OpContext;
/// A target's check of a node, after its shape function. It reports faults of the kind RuntimeRestriction.
struct Restriction {
  void (*check)(OpContext &) = nullptr;
  /// The target refuses the model even if the node never runs.
  bool failsAtLoad = false;
};

struct Fault {
  enum class Kind : uint8_t {
    MissingOperand,
    OperandCount,
    ResultCount,
    UnknownAttribute,
    MissingAttribute,
    AttributeKind,
    OtherOpsetForm,
    OperandType,
    OperandTypesDiffer,
    ResultType,
    AttributeValue,
    OperandValue,
    AxisRange,
    IndexRange,
    OperandRank,
    ShapeMismatch,
    ReshapeCount,
    ResizeOperands,
    Quantization,
    SubgraphSignature,
    RuntimeRestriction,
    RejectedByOnnx,
  };
  static constexpr size_t kKindCount = static_cast<size_t>(Kind::RejectedByOnnx) + 1;

  Kind kind;
  /// Empty for the faults of types, which their rules describe.
  std::string message;
  /// For ResultType, the result.
  std::optional<size_t> operand;
  StringRef attribute;
  Remedy remedy;
  /// An attribute that contradicts `attribute`, so that removing it is another remedy.
  StringRef rival;
  const Node *node = nullptr;
  /// The schema that the node was checked against; for OtherOpsetForm, the one that it fits.
  const Schema *schema = nullptr;
  /// It holds only if axes that share a name really are equal.
  bool restsOnAxisNames = false;
  /// The node may never run, or fails only at some sizes.
  bool mayNotHappen = false;
  /// The model is refused for it even if the node never runs.
  bool failsAtLoad = false;
  /// The node is in a branch that is never taken, which a runtime may check all the same while it loads.
  bool isInDeadBranch = false;
  /// The node may never run, but ONNX's inference refuses it too, if it knows the shapes.
  bool isRefusedByInference = false;
  /// It was found with the shapes of a loop's first iteration, in a branch that this iteration may not take.
  bool isOfFirstIteration = false;
  /// Set if it is for each target to say whether this is a fault.
  const Oddity *oddity = nullptr;
  /// For RuntimeRestriction, the check that found it.
  void (*restriction)(OpContext &) = nullptr;
};

/// A requirement that is true for some sizes of the inputs only.
struct Constraint {
  Requirement requirement;
  Verdict verdict;
  const Node *node;
};

/// What the two branches of an If require. The sizes of the inputs meet all of some list, of which there is
/// none for a branch that always fails.
struct Choice {
  SmallVector<std::vector<Requirement>, 2> branches;
  const Node *node;
};

/// The main function, or a local function as called with one signature.
struct Instance {
  const Function *function = nullptr;
  /// The first such call; null for the main function and for a function that nothing calls.
  const Node *callSite = nullptr;
  const Instance *caller = nullptr;
  /// By value id.
  MutableArrayRef<Fact> facts;
  std::vector<Fault> faults;
  std::vector<Constraint> constraints;
  std::vector<Choice> choices;
  /// What is required of sizes that depend on data.
  std::vector<Requirement> countNeeds;

  /// Knows nothing of a null value, or of one made since the analysis.
  const Fact &operator[](const Value *value) const {
    static constexpr Fact kNothing;
    return value && value->id < facts.size() ? facts[value->id] : kNothing;
  }
};

} // namespace onnxlint
