#include "core/analysis/order.h"
#include "core/lint/rule.h"
#include "passes/unique_names.h"

#include <llvm/Support/SHA256.h>

namespace onnxlint::rules::name_defined_twice {
namespace {

std::optional<std::array<uint8_t, 32>> digest(const Tensor &tensor) {
  llvm::SHA256 hash;
  if (tensor.sparse || (tensor.external && tensor.external->problem != ExternalData::Problem::None) ||
      llvm::errorToBool(streamRaw(tensor, [&](StringRef piece) { hash.update(piece); })))
    return std::nullopt;
  return hash.final();
}

bool holdSameData(const Tensor &a, const Tensor &b) {
  auto first = a.elem == b.elem && a.dims == b.dims && a.strings == b.strings ? digest(a) : std::nullopt;
  return first && first == digest(b);
}

/// The value of an initializer or of a Constant node.
const Tensor *tensorOf(const Value &value) {
  const Attribute *attribute =
      value.producer && value.producer->is("Constant") ? value.producer->attribute("value") : nullptr;
  return attribute ? attribute->asTensor() : value.initializer;
}

/// Whether it cannot matter which of the two a reader means.
bool areInterchangeable(const Value &a, const Value &b) {
  if (tensorOf(a) && tensorOf(b))
    return holdSameData(*tensorOf(a), *tensorOf(b));
  const Node *first = a.producer, *second = b.producer;
  auto isSame = [](const Attribute &left, const Attribute &right) {
    return left.name == right.name && left.reference == right.reference && left.tensors().empty() &&
           left.types().empty() && left.ints() == right.ints() && left.floats() == right.floats() &&
           left.strings() == right.strings();
  };
  return first && second && first != second && first->op == second->op && !first->hasSubgraphs &&
         first->result() == &a && second->result() == &b && first->operandValues() == second->operandValues() &&
         std::ranges::equal(first->attributes, second->attributes, isSame);
}

/// Readers see the last definition, so an earlier input is the one to drop.
void offerToDropRepeat(Diagnostic &diagnostic, const Value &earlier, const Value &later, bool copiesAgree) {
  const Declaration *first = earlier.declaration(Declaration::Role::Input),
                    *second = later.declaration(Declaration::Role::Input);
  if (first && second && first->type && second->type && first->type->encoded == second->type->encoded &&
      !earlier.initializer && earlier.graph->isMain())
    diagnostic.fix(Safety::Safe, "remove the repeated input",
                   [&earlier](Rewriter &rewriter) { rewriter.undefine(earlier); });
  else if (earlier.initializer && !second && copiesAgree)
    diagnostic.fix(Safety::Safe, "remove the identical copy", [&earlier, &later](Rewriter &rewriter) {
      rewriter.replaceUses(later, earlier);
      while (later.firstDeclaration)
        rewriter.redeclare(*later.firstDeclaration, earlier);
      rewriter.undefine(later);
    });
}

/// Reading the latest definition is what an in-place operation means. An unread definition, a weight or an unsorted
/// graph suggests that two values met by accident.
bool isPlainToRename(RuleContext &context, const Value &earlier, const Value &later) {
  if (earlier.graph != later.graph || (!earlier.isUsed() && !later.isUsed()) || areInterchangeable(earlier, later))
    return true;
  return earlier.isUsed() && earlier.kind != Value::Kind::Initializer &&
         context.get<OrderAnalysis>().disorders().empty();
}

void check(RuleContext &context) {
  ArrayRef<NameAnalysis::Clash> clashes = context.get<NameAnalysis>().clashes();
  DenseSet<const Value *> contradicted;
  for (const auto &[value, other, isVisible] : clashes)
    if (value->graph == other->graph && !value->producer && !areInterchangeable(*other, *value))
      contradicted.insert(other);
  for (const NameAnalysis::Clash &clash : clashes) {
    const Value &value = *clash.value, &other = *clash.other;
    bool isSameGraph = value.graph == other.graph;
    if (!isSameGraph && (!value.producer || !clash.isVisible))
      continue;
    constexpr std::array<StringRef, 3> kDefiners{"", "an input", "an initializer"};
    Diagnostic &diagnostic = context.report(value, "\"{0}\" is defined twice", value.name);
    diagnostic.note(str("{0}{1} has the name already",
                        other.producer ? describe(*other.producer) : kDefiners[static_cast<size_t>(other.kind)].str(),
                        isSameGraph ? "" : " in an enclosing graph"));
    if (value.kind == Value::Kind::Initializer && other.initializer && value.graph->isMain() &&
        other.initializer->elem == value.initializer->elem)
      context.rate(diagnostic, oddity::kRepeatedInitializer);
    if (!value.producer)
      offerToDropRepeat(diagnostic, other, value, !contradicted.contains(&other));
    else if (const Value *renamed = passes::renameable(clash))
      diagnostic.fix(safeIf(isPlainToRename(context, other, value)),
                     "rename one definition; each reader keeps the latest before it",
                     [renamed](Rewriter &rewriter) { rewriter.rename(*renamed, rewriter.freshName(renamed->name)); });
    else
      diagnostic.noFix("callers know both values by that name");
  }
}

} // namespace

Rule rule() {
  return {
      .name = "name-defined-twice",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Names,
      .summary = "Two values have the same name.",
      .doc = R"md(
Each name must be defined once, and a node in a subgraph may not reuse a name that it can see. Renaming is safe where
the nodes read as an in-place update or both give the same value, and unsafe where the clash looks like an accident. An
identical copy of an initializer or input is removed.
)md",
      .help = "give each result a new name; when merging models, prefix the names with onnx.compose.add_prefix",
      .whyNoFix = "the file does not say which reader means which definition",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::name_defined_twice
