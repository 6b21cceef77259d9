#include "core/analysis/declared_type.h"
#include "core/lint/rule.h"
#include "passes/retyping/casts.h"

namespace onnxlint::rules::declared_type_mismatch {
namespace {

using Role = Declaration::Role;

bool contradicts(const Declaration &declaration, const Fact &fact) {
  DataType declared = declaration.dataType(), actual = fact.type;
  // A sparse initializer reads as a dense tensor, and an optional takes what it would hold.
  auto isPlain = [](DataType type) { return type.isTensor() || type.container == Container::Sequence; };
  bool isLenient =
      declared.container == Container::Sparse || (!declaration.graph->isMain() && isPlain(declared) != isPlain(actual));
  return declared.known() && actual.known() &&
         (declared.elem != actual.elem || (declared.container != actual.container && !isLenient));
}

bool isInherited(const RuleContext &context, const Declaration &declaration) {
  const Declaration *output = declaration.value->declaration(Role::Output);
  if (output && output != &declaration && output->dataType() == declaration.dataType())
    return true;
  const Node *producer = declaration.value->producer;
  return producer && llvm::any_of(producer->operands, [&](const Use &use) {
           return use.value && context.fact(use.value).type == context.fact(declaration.value).type &&
                  llvm::any_of(use.value->declarations(), [&](const Declaration &other) {
                    return other.role == Role::Annotation && other.dataType() == declaration.dataType();
                  });
         });
}

void redeclare(Rewriter &rewriter, const Declaration &declaration, const Fact &fact) {
  Type type = *declaration.type;
  type.elem = fact.elem();
  rewriter.setType(declaration, type.kind == Type::Kind::Tensor && fact.type.isTensor()
                                    ? type
                                    : typeFor({fact.type}, rewriter.arena()));
}

void retarget(Rewriter &rewriter, const Node &node, ElemType elem) {
  if (node.is("Cast"))
    return rewriter.setAttribute(node, rewriter.intAttribute("to", static_cast<int64_t>(elem)));
  const Attribute *fill = node.attribute("value");
  std::optional<SmallVector<double>> values =
      fill && fill->asTensor() ? readNumbers(*fill->asTensor(), 1) : std::nullopt;
  double value = values && !values->empty() ? values->front() : 0;
  value = elem == ElemType::Float16 ? clampToFloat16(value) : value;
  rewriter.setAttribute(node, rewriter.tensorAttribute("value", makeNumberTensor(rewriter.arena(), elem, 1, value)));
}

/// Whether the declaration may be right, and an integer operation before it wrong: a float declared after a Div.
bool isDisputed(const retyping::InstanceTypes &types, const Declaration &declaration) {
  ElemType promoted = types.numbersOf(*declaration.value).disputedAs, declared = declaration.dataType().elem;
  return isKnown(promoted) && (isFloat(declared) || declared == promoted);
}

void offerCast(Diagnostic &diagnostic, const Declaration &output, DataType actual, bool isRightlyComputed) {
  const Value &value = *output.value;
  DataType declared = output.dataType();
  if (!value.producer || value.graph != output.graph || !declared.isTensor() || !actual.isTensor() ||
      !isPlainNumber(declared.elem) || !isPlainNumber(actual.elem))
    return;
  if (llvm::any_of(value.declarations(), [&](const Declaration &other) {
        return other.role == Role::Output && contradicts(other, {.type = declared});
      })) {
    diagnostic.noFix("the output is listed again with another type");
    return;
  }
  diagnostic.inPhase(FixPhase::Target)
      .fix(safeIf(isRightlyComputed && widensExactly(actual.elem, declared.elem)),
           str("cast the result to {0}", declared), [&value, declared](Rewriter &rewriter) {
             // Other nodes keep reading the result as it was computed.
             const Node &producer = *value.producer;
             const Value &computed =
                 rewriter.detachResult(producer, llvm::find(producer.results, &value) - producer.results.begin());
             rewriter.replaceUses(value, computed);
             Builder builder = Builder::after(rewriter, producer);
             builder.define(value, builder.cast(&computed, declared.elem));
           });
}

void check(const Graph &graph, RuleContext &context) {
  std::vector<const Declaration *> wrong, annotations;
  llvm::copy_if(llvm::concat<const Declaration *const>(graph.inputs, graph.outputs, graph.annotations),
                std::back_inserter(wrong),
                [&](const Declaration *entry) { return contradicts(*entry, context.fact(entry->value)); });
  if (wrong.empty())
    return;
  const retyping::InstanceTypes &types = mendedTypes(context);
  // What an invalid node gives is open, so the declarations after it are evidence for its repair, and no fault.
  llvm::erase_if(wrong, [&](const Declaration *entry) {
    return types.followsInvalidNode(*entry->value) && types.inheritsFault(*entry->value);
  });
  bool isHalfDone =
      llvm::any_of(wrong, [&](const Declaration *entry) { return types.isLeftByHalfConversion(*entry->value); });
  bool ownerClashes = llvm::any_of(context.instance().faults, [&](const Fault &fault) {
    return fault.node == graph.owner && fault.kind == Fault::Kind::SubgraphSignature;
  });
  llvm::copy_if(wrong, std::back_inserter(annotations),
                [](const Declaration *entry) { return entry->role == Role::Annotation; });
  Safety annotationSafety =
      safeIf(llvm::none_of(annotations, [&](const Declaration *entry) { return isDisputed(types, *entry); }));
  auto shared = std::make_shared<std::vector<const Declaration *>>(std::move(annotations));
  size_t reported = 0;
  for (const Declaration *entry : wrong) {
    const Value &value = *entry->value;
    if (isInherited(context, *entry) && (reported > 0 || entry != wrong.back()))
      continue;
    ++reported;
    Fact fact = context.fact(&value);
    Diagnostic &diagnostic =
        context.report(*entry, "\"{0}\" is declared as {1}, but is {2}", value.name, entry->dataType(), fact.type);
    if (value.producer)
      diagnostic.note(str("{0} produces it", describe(*value.producer)));
    if (graph.function->isMain &&
        (value.producer ? value.producer->is("Constant") : entry->role == Role::Annotation && graph.isMain()))
      context.rate(diagnostic, oddity::kStaleTypeOfSource);
    if (types.isLeftByHalfConversion(value))
      diagnostic
          .help("a float16 converter retyped the values but not this node; export from model.half(), or use "
                "onnxruntime.transformers.float16")
          .inPhase(FixPhase::Types)
          .fix(Safety::Unsafe, str("make the {0} give {1}", *value.producer->op, entry->dataType()),
               [&value, elem = entry->dataType().elem](Rewriter &rewriter) {
                 retarget(rewriter, *value.producer, elem);
               });
    else if (isHalfDone)
      diagnostic.noFix("the half-done float16 conversion must be finished first");
    else if (types.inheritsFault(value) && value.producer && offerTypeRepair(context, diagnostic, *value.producer))
      continue;
    else if (entry->role == Role::Output && (graph.isMain() || ownerClashes))
      offerCast(diagnostic, *entry, fact.type, !isDisputed(types, *entry));
    else if (entry->role == Role::Annotation && graph.isMain())
      diagnostic.fixModel({}, annotationSafety, "correct the types in value_info",
                          [shared, &facts = context.instance()](Rewriter &rewriter) {
                            for (const Declaration *annotation : *shared)
                              redeclare(rewriter, *annotation, facts[annotation->value]);
                          });
    else
      diagnostic.fix(safeIf(!isDisputed(types, *entry) && !value.isInterface()), str("declare it as {0}", fact.type),
                     [entry, fact](Rewriter &rewriter) { redeclare(rewriter, *entry, fact); });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "declared-type-mismatch",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Annotations,
      .summary = "A declared element type differs from the one that the graph computes.",
      .doc = R"md(
Runtimes refuse the model, except that ONNX Runtime does not look at the `value_info` of an input or a constant. Correcting `value_info` is safe. A model's output keeps its declared type and gets a Cast,
which is safe if it widens. Where the declaration suggests another computation, as a float after a Div of integers does,
the fix is a guess. So is retargeting a Cast that a float16 conversion left at float.
)md",
      .help = "after editing types, clear graph.value_info and update the outputs",
      .whyNoFix = "no Cast converts between the two",
      .onGraph = check,
  };
}

} // namespace onnxlint::rules::declared_type_mismatch
