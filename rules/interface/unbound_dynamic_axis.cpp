#include "core/analysis/declared_type.h"
#include "core/analysis/sampled_sizes.h"
#include "core/lint/rule.h"
#include "passes/declarations.h"

namespace onnxlint::rules::unbound_dynamic_axis {
namespace {

bool isNegative(const Axis &axis) { return axis.size && *axis.size < 0; }

void checkInput(RuleContext &context, const Declaration &input) {
  const Fact &fact = context.fact(input.value);
  for (auto [index, axis] : llvm::enumerate(input.shape().value_or(ArrayRef<Axis>()).take_front(fact.rank()))) {
    // Some converters write 0 for "any". An empty vector or cache is plausible, but not an empty batch.
    if (index == 0 && axis.size == 0 && fact.rank() > 1 && !input.value->initializer) {
      std::string name = freshAxisName(context.shapes, *input.value, 0);
      context
          .report(input, "axis 0 of the input \"{0}\" is given as 0, so only an empty tensor can be fed",
                  input.value->name)
          .help("make the axis dynamic in {axes}, or set dim_param in place of dim_value")
          .severity(Severity::Warning)
          .inPhase(FixPhase::Structure)
          .fix(Safety::Unsafe, str("make the axis dynamic, as {0}", name),
               [&input, name](Rewriter &rewriter) { setAxis(rewriter, input, 0, {.name = name}); });
    }
    if (axis.isStatic() || !axis.name.empty() || !fact.shape[index].isSymbolic())
      continue;
    std::string name = freshAxisName(context.shapes, *input.value, index);
    context
        .report(input,
                isNegative(axis) ? "axis {0} of the input \"{1}\" is given as {2}, which is no size"
                                 : "axis {0} of the input \"{1}\" has neither a size nor a name",
                index, input.value->name, axis)
        .help(str("name it in {{axes}, or make it static with --dim '{0}=N' --fix",
                  positionalAxisName(*input.value, index)))
        .severity(isNegative(axis) ? Severity::Warning : Severity::Info)
        .fix(Safety::Safe, str("name the axis {0}", name),
             [&input, index = index, name](Rewriter &rewriter) { setAxis(rewriter, input, index, {.name = name}); });
  }
}

void checkDerived(RuleContext &context, const Declaration &entry, llvm::StringMap<Dim> &sizesByName) {
  bool isOutput = entry.role == Declaration::Role::Output && entry.graph->isMain();
  ArrayRef<Axis> axes = entry.shape().value_or(ArrayRef<Axis>());
  const Fact &fact = context.fact(entry.value);
  for (auto [index, axis] : llvm::enumerate(axes)) {
    Dim size = fact.rank() == axes.size() ? fact.shape[index] : Dim();
    bool isUnbound = isOutput && !axis.name.empty() && axis.name != "?" && !context.shapes.meaningOf(axis.name).known();
    // Data decides such a size, so a name of its own is all that it can have.
    auto isFromData = [](const Atom *symbol) { return symbol->kind == Atom::Kind::DataDependent; };
    if (!isNegative(axis) && (!isUnbound || llvm::any_of(symbolsOf(size), isFromData)))
      continue;
    Diagnostic &diagnostic =
        context.report(entry,
                       isUnbound ? "axis {0} of the output \"{1}\" is named \"{2}\", which no input binds"
                                 : "axis {0} of \"{1}\" is given as {2}, which is no size",
                       index, entry.value->name, axis);
    if (isNegative(axis))
      diagnostic.severity(Severity::Warning);
    // A runtime takes what follows from values with one name to have one size, and lets it share a buffer.
    if (isUnbound && entry.value->firstUse) {
      auto [first, isNew] = sizesByName.try_emplace(axis.name, size);
      if (!isNew && context.get<SampledSizes>().differ(first->second, size))
        diagnostic.severity(Severity::Warning)
            .note(str("the name also stands for {0}, so it declares unequal sizes equal", first->second));
    }
    ArrayRef<Dim> declarable = context.get<DeclarableShapes>().of(*entry.value).shape;
    size = declarable.size() == axes.size() ? declarable[index] : Dim();
    std::optional<std::string> text = asDimParam(size);
    if (dependsOnInputsAlone(size))
      diagnostic.label(str("its size is {0}", size));
    // Inputs get their names first, and then the size can be written.
    if (text || size.isConstant() ||
        (isNegative(axis) && (!dependsOnInputsAlone(size) || !entry.graph->function->isMain)))
      diagnostic.inPhase(FixPhase::Annotations)
          .fix(Safety::Safe,
               text || size.isConstant() ? str("declare the axis as {0}", size) : "declare the axis as unknown",
               [&entry, index = index, known = size.constant(), text](Rewriter &rewriter) {
                 setAxis(rewriter, entry, index, {known, text.value_or("")});
               });
  }
}

void check(const Graph &graph, RuleContext &context) {
  llvm::StringMap<Dim> sizesByName;
  for (const Declaration *entry :
       llvm::concat<const Declaration *const>(graph.inputs, graph.outputs, graph.annotations))
    if (entry->role == Declaration::Role::Input && graph.isMain())
      checkInput(context, *entry);
    else
      checkDerived(context, *entry, sizesByName);
}

} // namespace

Rule rule() {
  return {
      .name = "unbound-dynamic-axis",
      .severity = Severity::Info,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Interface,
      .summary = "An input axis has neither a size nor a name, or an output axis has a name that no input binds.",
      .doc = R"md(
Tools that plan memory, build a TensorRT profile or fix a size go by axis names. An axis with no name cannot be
referred to, -1 is no size at all, and a made-up output name such as `Reshape_dim_2` hides a size that is known. An
output axis that depends on the data, such as a count of detections, is left alone.

That is cosmetic, and so info. It is a warning where it does harm: a -1, which ONNX's inference takes for a size and
computes with; a leading 0, with which only an empty tensor can be fed; and one name for outputs of different sizes that
later nodes read, where ONNX Runtime fails to reuse a buffer.

The fix names an input's axis and writes an output's derived size. It writes only what holds in every run, on an empty
axis too, so it is safe. Taking a leading 0 for a dynamic axis is a guess. `--dim AXIS=N --fix` makes an axis static
throughout.
)md",
      .help = "in {axes}, give an output's axes the inputs' names, and leave static ones as numbers",
      .whyNoFix = "the size cannot be written with the inputs' axis names",
      .onGraph = check,
  };
}

} // namespace onnxlint::rules::unbound_dynamic_axis
