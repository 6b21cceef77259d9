#include "core/analysis/declared_type.h"
#include "core/analysis/misnamed_axes.h"
#include "core/analysis/sampled_sizes.h"
#include "core/lint/rule.h"
#include "passes/declarations.h"
#include "passes/traced_sizes/signs.h"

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

/// Input axes that the graph needs to be another size than their name says. Returns whether there are any.
bool checkContradictedNames(RuleContext &context) {
  for (const auto &[input, axis, needed, node] : context.get<MisnamedAxes>().axes) {
    const Declaration &declaration = *input->declaration(Role::Input);
    Diagnostic &diagnostic = context.report(declaration, "axis {0} of \"{1}\" is named \"{2}\", but must be {3}", axis,
                                            input->name, (*declaration.shape())[axis], needed);
    diagnostic.note(str("{0} needs that", describe(*node)));
    if (std::optional<std::string> text = asDimParam(needed))
      diagnostic.fix(Safety::Unsafe, str("name it {0}", *text), [&declaration, axis = axis, text](Rewriter &rewriter) {
        setAxis(rewriter, declaration, axis, {.name = *text});
      });
  }
  return !context.get<MisnamedAxes>().axes.empty();
}

/// One name on two axes of an input, as in `[None, None]` or `[batch, 3, batch]`. Returns whether there are any.
bool checkRepeatedNames(RuleContext &context) {
  bool found = false;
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
          names.emplace_back(index, freshAxisName(context.shapes, *input->value, index));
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
  // A cache is as long as its buffer or its tokens, whichever is more, and either may name it.
  if (const Atom *longest = actual.asAtom();
      longest && longest->kind == Atom::Kind::Max && llvm::is_contained(longest->arguments, claimed))
    return false;
  SmallVector<const Atom *, 4> named = symbolsOf(claimed), real = symbolsOf(actual);
  return real.empty() || llvm::all_of(named, [&](const Atom *axis) {
           return llvm::any_of(real, [&](const Atom *other) {
             return other == axis || (other->source == axis->source && real.size() == 1);
           });
         });
}

struct Misnamed {
  const Declaration *declaration;
  SmallVector<size_t, 2> axes;
};

/// The outputs and annotations with an axis that is not the size which its name stands for. With an input `[past]`, an
/// output declared as `[past]` that comes to `past + 1` is one.
std::vector<Misnamed> findMisnamedResults(const RuleContext &context) {
  const Graph &graph = context.model.graph();
  std::vector<Misnamed> found;
  llvm::StringMap<Dim> meanings;
  for (const Declaration *entry : llvm::concat<const Declaration *const>(graph.outputs, graph.annotations)) {
    ArrayRef<Dim> shape = context.fact(entry->value).shape;
    ArrayRef<Axis> axes = entry->shape().value_or(ArrayRef<Axis>());
    Misnamed misnamed{entry};
    for (auto [index, axis] : llvm::enumerate(axes.size() == shape.size() ? axes : ArrayRef<Axis>())) {
      if (axis.name.empty() || axis.name == "?")
        continue;
      auto [meaning, isNew] = meanings.try_emplace(axis.name);
      Dim &claimed = meaning->second, actual = shape[index];
      if (isNew)
        claimed = context.shapes.meaningOf(axis.name);
      // In annotations, a name that no input binds stands for the size that it is first seen with.
      if (!claimed.known() && entry->role == Role::Annotation)
        claimed = actual;
      if (claimed.known() && claimed != actual && areComparable(claimed, actual) &&
          context.get<SampledSizes>().differ(claimed, actual))
        misnamed.axes.push_back(index);
    }
    // That is for frozen-axis, and the names after it only inherit the fault.
    if (llvm::any_of(misnamed.axes,
                     [&](size_t index) { return traced::signInOutput(context.shapes, *entry, index).has_value(); }))
      break;
    if (!misnamed.axes.empty())
      found.push_back(std::move(misnamed));
  }
  return found;
}

void correctNames(Rewriter &rewriter, const DeclarableShapes &declarable, const Misnamed &misnamed) {
  Fact truth = declarable.of(*misnamed.declaration->value);
  SmallVector<Axis, 4> corrected = correctedShape(*misnamed.declaration, truth, rewriter.arena(), [&](size_t index) {
    return llvm::is_contained(misnamed.axes, index);
  });
  rewriter.setShape(*misnamed.declaration, truth.ranked ? std::optional(ArrayRef(corrected)) : std::nullopt);
}

/// Each output gets a finding, and the first annotation one that speaks for all.
void checkResults(RuleContext &context) {
  std::vector<Misnamed> found = findMisnamedResults(context);
  for (auto [position, misnamed] : llvm::enumerate(found)) {
    const Declaration &entry = *misnamed.declaration;
    const auto &declarable = context.get<DeclarableShapes>();
    size_t axis = misnamed.axes.front();
    Dim actual = context.fact(entry.value).shape[axis];
    Diagnostic &diagnostic = context
                                 .report(entry, "axis {0} of \"{1}\" is named \"{2}\", but its size is {3}", axis,
                                         entry.value->name, (*entry.shape())[axis], actual)
                                 .inPhase(FixPhase::Annotations);
    if (entry.role == Role::Output) {
      diagnostic.fix(
          Safety::Unsafe, str("declare the axis as {0}", actual),
          [&declarable, misnamed = misnamed](Rewriter &rewriter) { correctNames(rewriter, declarable, misnamed); });
      continue;
    }
    diagnostic.fixModel({}, Safety::Safe, "correct the axis names in value_info",
                        [&declarable, annotations = ArrayRef(found).drop_front(position).vec()](Rewriter &rewriter) {
                          for (const Misnamed &annotation : annotations)
                            correctNames(rewriter, declarable, annotation);
                        });
    return;
  }
}

void check(RuleContext &context) {
  // Every later name inherits a fault of the inputs' names.
  bool areContradicted = checkContradictedNames(context), areRepeated = checkRepeatedNames(context);
  if (!areContradicted && !areRepeated)
    checkResults(context);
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
      .help = "in {axes}, give axes the same name only if they always have the same size",
      .whyNoFix = "the size cannot be written with the inputs' axis names",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::misleading_axis_name
