#include "core/analysis/pins.h"
#include "core/analysis/shapes/op_context.h"
#include "core/lint/rule.h"
#include "passes/declarations.h"

#include <llvm/ADT/MapVector.h>

namespace onnxlint::rules::static_among_dynamic_inputs {
namespace {

/// Finds the static inputs that hold a dynamic axis at their size. In `(x[batch] + a[3]) + b[3]`, plain inference finds
/// only `a`, since the first sum has the size 3 too. This goes on as if `a` were dynamic, and so finds `b` as well.
class Conflicts final : public ShapeGuide {
public:
  struct Conflict {
    const Node *node = nullptr;
    /// By axis; unknown if it cannot be told.
    std::map<unsigned, Dim> wanted;
  };
  llvm::MapVector<const Value *, Conflict> byInput;

  explicit Conflicts(const ShapeAnalysis &shapes) : shapes_(shapes) {}

  void add(const Origins &origins, const Requirement &pin, const Verdict &verdict, const Node *node) {
    std::optional<Origin> origin = staticInputBehind(origins, pin);
    if (!origin)
      return;
    auto [size, other] = constantAndOther(pin);
    Dim declared = shapes_.main()[origin->value].shape[origin->index];
    Dim wanted = declared == size ? unclamped(other) : declared == verdict.size.value_or(-1) ? verdict.subject : Dim();
    if (byInput.insert({origin->value, {node}}).first->second.wanted.try_emplace(origin->index, wanted).second &&
        dependsOnInputsAlone(wanted))
      replacements_[declared.origin()] = {declared, wanted};
  }

  void infer(OpContext &op, ShapeFunction shapeFunction) override {
    origins_ = &op.inference.origins();
    node_ = &op.node;
    SmallVector<Fact, 4> operands;
    for (size_t index = 0; index < op.operandCount(); ++index)
      operands.push_back(madeDynamic(op.in(index), op.inference.arena()));
    op.assume(op.inference.arena().copy(operands));
    shapeFunction(op);
  }

  void require(const Requirement &requirement, const Verdict &verdict) override {
    if (verdict.kind == Verdict::Kind::Pinned && node_)
      add(*origins_, requirement, verdict, node_);
  }

private:
  Fact madeDynamic(const Fact &fact, Arena &arena) const {
    MutableArrayRef<Dim> shape = arena.copy(fact.shape);
    for (Dim &size : shape)
      if (auto [declared, wanted] = replacements_.lookup(size.origin()); wanted.known() && size == declared)
        size = wanted;
    return fact.shape == ArrayRef<Dim>(shape) ? fact : Fact{.type = fact.type, .ranked = true, .shape = shape};
  }

  const ShapeAnalysis &shapes_;
  /// By the origin of a static axis: its size, and the one that it should have.
  DenseMap<uint32_t, std::pair<Dim, Dim>> replacements_;
  const Origins *origins_ = nullptr;
  const Node *node_ = nullptr;
};

void check(RuleContext &context) {
  Conflicts conflicts(context.shapes);
  for (auto [instance, pin] : pinsOf(context.shapes))
    conflicts.add(context.shapes.origins(), pin->requirement, pin->verdict, pin->node);
  if (conflicts.byInput.empty())
    return;
  ShapeAnalysis guided(context.analyses, context.shapes, conflicts);
  for (auto &[input, conflict] : conflicts.byInput) {
    Shape shape(context.fact(input).shape);
    for (auto [axis, size] : conflict.wanted)
      shape[axis] = size;
    // A traced batch of 1 broadcasts, so it pins nothing, but the sibling that gave the other axes shows what it is.
    const Atom *borrowed = conflict.wanted.begin()->second.asSymbol();
    if (borrowed && shape[0] == 1 && context.fact(borrowed->source).rank() == shape.size())
      shape[0] = context.fact(borrowed->source).shape[0];
    const Declaration &declaration = *input->declaration(Declaration::Role::Input);
    Diagnostic &diagnostic = context.report(
        declaration, "the input \"{0}\" is static, but is combined with inputs that are dynamic", input->name);
    diagnostic.note(str("{0} needs it to be {1}", describe(*conflict.node), listed(shape)));
    if (!input->initializer && llvm::all_of(shape, [](Dim size) { return size.isConstant() || asDimParam(size); }))
      diagnostic.fix(
          Safety::Unsafe, str("declare it as {0}", listed(shape)), [&declaration, shape](Rewriter &rewriter) {
            Fact fact{.ranked = true, .shape = shape};
            rewriter.setShape(declaration,
                              ArrayRef<Axis>(correctedShape(declaration, fact, rewriter.arena(),
                                                            [&](size_t axis) { return !shape[axis].isConstant(); })));
          });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "static-among-dynamic-inputs",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Shapes,
      .summary = "One input is static, which holds the dynamic axes of the others at its size.",
      .doc = "PyTorch only warns about a `dynamic_axes` key that matches no input. The unsafe fix gives the input the "
             "axes that it is combined with.",
      .help = "give this input its axes in {axes} too, and check how its name is spelt there",
      .whyNoFix = "its size cannot be written with the other inputs' axis names",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::static_among_dynamic_inputs
