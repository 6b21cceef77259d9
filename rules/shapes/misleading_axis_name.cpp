#include "core/analysis/declared_type.h"
#include "core/lint/rule.h"
#include "rules/shared/axes.h"

namespace onnxlint::rules::misleading_axis_name {
namespace {

using Role = Declaration::Role;

bool isPlaceholder(StringRef name) {
  return llvm::is_contained({"none", "null", "unk", "unknown", "dynamic", "dyn", "any", "-1", "*", "_"}, name.lower());
}

/// Whether the graph itself compares two axes of an input.
bool areCompared(const RuleContext &context, const Value &input, size_t first, size_t second) {
  const auto &untied = context.get<UntiedShapeAnalysis>();
  ArrayRef<Dim> shape = untied.main()[&input].shape;
  return llvm::any_of(untied.requirements(),
                      [&](const Requirement &need) {
                        return need.relation <= Requirement::Relation::Broadcast &&
                               llvm::is_contained(need.symbols(), shape[second].asSymbol());
                      }) ||
         !shape[first].known();
}

/// Returns whether it found any, since every later name inherits such a fault.
bool checkInputs(RuleContext &context) {
  bool found = false;
  for (const auto &[input, axis, needed, node] : context.get<AxisNameLies>().lies) {
    const Declaration &declaration = *input->declaration(Role::Input);
    Diagnostic &diagnostic = context.report(declaration, "axis {0} of \"{1}\" is named \"{2}\", but must be {3}", axis,
                                            input->name, (*declaration.shape())[axis], needed);
    diagnostic.note(str("{0} needs that", describe(*node)));
    if (std::optional<std::string> text = asDimParam(needed))
      diagnostic.fix(Safety::Unsafe, str("name it {0}", *text), [&declaration, axis = axis, text](Rewriter &rewriter) {
        setAxis(rewriter, declaration, axis, {.name = *text});
      });
    found = true;
  }
  for (const Declaration *input : context.model.graph().inputs) {
    ArrayRef<Dim> shape = context.fact(input->value).shape;
    for (auto [axis, size] : llvm::enumerate(shape)) {
      size_t first = llvm::find(shape, size) - shape.begin();
      // A square image or mask repeats a name on purpose, but not that of its first axis.
      if (!size.asSymbol() || first == axis ||
          (!isPlaceholder(size.asSymbol()->name) &&
           (first > 0 || shape.size() < 3 || areCompared(context, *input->value, first, axis))))
        continue;
      SmallVector<std::pair<size_t, std::string>> names;
      for (auto [index, other] : llvm::enumerate(shape))
        if (other == size && (index > first || isPlaceholder(size.asSymbol()->name)))
          names.emplace_back(index, freshAxisName(context, *input->value, index));
      context
          .report(*input, "axes {0} and {1} of \"{2}\" are both named \"{3}\", which declares them equal", first, axis,
                  input->value->name, size)
          .fix(Safety::Unsafe, "give each axis a name of its own", [input, names](Rewriter &rewriter) {
            for (const auto &[index, name] : names)
              setAxis(rewriter, *input, index, {.name = name});
          });
      found = true;
      break;
    }
  }
  return found;
}

/// Whether two sizes can be told apart without knowing how the caller relates the inputs.
bool areComparable(Dim claimed, Dim actual) {
  SmallVector<const Atom *, 4> named = symbolsOf(claimed), real = symbolsOf(actual);
  return real.empty() || llvm::all_of(named, [&](const Atom *axis) {
           return llvm::any_of(real, [&](const Atom *other) {
             return other == axis || (other->source == axis->source && real.size() == 1);
           });
         });
}

void check(RuleContext &context) {
  if (checkInputs(context))
    return;
  const Graph &graph = context.model.graph();
  // A name that no input binds stands for the size that it is first seen with.
  llvm::StringMap<Dim> meanings;
  auto wrongAnnotations = std::make_shared<std::vector<std::pair<const Declaration *, SmallVector<size_t, 2>>>>();
  for (const Declaration *entry : llvm::concat<const Declaration *const>(graph.outputs, graph.annotations)) {
    Fact fact = context.fact(entry->value);
    ArrayRef<Axis> axes = entry->shape().value_or(ArrayRef<Axis>());
    SmallVector<size_t, 2> wrong;
    for (auto [index, axis] : llvm::enumerate(axes.size() == fact.rank() ? axes : ArrayRef<Axis>())) {
      if (axis.name.empty() || axis.name == "?")
        continue;
      auto [meaning, isNew] = meanings.try_emplace(axis.name);
      Dim &claimed = meaning->second, actual = fact.shape[index];
      claimed = isNew ? context.shapes.meaningOf(axis.name) : claimed;
      claimed = claimed.known() || entry->role == Role::Output ? claimed : actual;
      if (claimed.known() && claimed != actual && areComparable(claimed, actual) &&
          context.get<SampledSizes>().differ(claimed, actual))
        wrong.push_back(index);
    }
    if (llvm::any_of(wrong, [&](size_t index) { return isFrozenOutputAxis(context, *entry, index); }))
      return;
    if (wrong.empty() || (entry->role == Role::Annotation &&
                          (wrongAnnotations->emplace_back(entry, wrong), wrongAnnotations->size() > 1)))
      continue;
    const auto &declarable = context.get<DeclarableShapes>();
    auto correct = [&declarable](Rewriter &rewriter, const Declaration &declaration, ArrayRef<size_t> indices) {
      auto isWrong = [&](size_t index) { return llvm::is_contained(indices, index); };
      Fact truth = declarable.of(*declaration.value);
      SmallVector<Axis, 4> corrected = correctedShape(declaration, truth, rewriter.arena(), isWrong);
      rewriter.setShape(declaration, truth.ranked ? std::optional(ArrayRef(corrected)) : std::nullopt);
    };
    Diagnostic &diagnostic =
        context.report(*entry, "axis {0} of \"{1}\" is named \"{2}\", but its size is {3}", wrong.front(),
                       entry->value->name, axes[wrong.front()], fact.shape[wrong.front()]);
    diagnostic.inPhase(FixPhase::Annotations);
    if (entry->role == Role::Output)
      diagnostic.fix(Safety::Unsafe, str("declare the axis as {0}", fact.shape[wrong.front()]),
                     [=](Rewriter &rewriter) { correct(rewriter, *entry, wrong); });
    else
      diagnostic.fixModel(Safety::Safe, "correct the axis names in value_info", [=](Rewriter &rewriter) {
        for (const auto &[annotation, indices] : *wrongAnnotations)
          correct(rewriter, *annotation, indices);
      });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "misleading-axis-name",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Shapes,
      .summary = "One axis name stands for sizes that differ.",
      .doc = R"md(
Axes of one name are declared equal. ONNX Runtime reuses buffers on that promise, and TensorRT enforces it. Typical
cases are a `present` cache that reuses `past_sequence`, and every axis being named `None`. The fix writes the real
size. It is safe in `value_info`, and unsafe on inputs and outputs, whose names callers may rely on.
)md",
      .help = "in dynamic_axes, give axes the same name only if they always have the same size",
      .whyNoFix = "the size cannot be written with the inputs' axis names",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::misleading_axis_name
