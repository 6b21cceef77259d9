#include "core/analysis/input_roles.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::swapped_inputs {
namespace {

struct Readers {
  /// A look-up in a table of embeddings, and the number of its rows.
  const Node *embedding = nullptr;
  int64_t rows = 0;
  bool hasLookUp = false, hasOther = false;
};

/// What reads an input's elements, looking through the nodes that only pass them on.
Readers readersOf(const RuleContext &context, const Value &input) {
  Readers readers;
  llvm::SetVector<const Value *> copies;
  copies.insert(&input);
  for (size_t next = 0; next < copies.size(); ++next)
    for (const Use &use : copies[next]->uses()) {
      const Node &node = *use.user;
      if (node.is("Gather") && use.index() == 1) {
        const Fact &table = context.operandFact(node, 0);
        readers.hasLookUp = true;
        if (table.rank() == 2 && table.shape[0].isConstant())
          std::tie(readers.embedding, readers.rows) = std::pair(&node, table.shape[0].offset());
      } else if (node.result() && (node.is("Cast") || hasTrait(node, Trait::Reshapes))) {
        copies.insert(node.result());
      } else {
        readers.hasOther |= !hasTrait(node, Trait::ReadsShapeOnly);
      }
    }
  return readers;
}

/// Tokens index a vocabulary and token types a table of a few rows, while a mask indexes nothing.
bool doesJobOf(InputRole role, const Readers &readers) {
  constexpr int64_t kMostTokenTypes = 16;
  return readers.embedding && !readers.hasOther &&
         role == (readers.rows <= kMostTokenTypes ? InputRole::TokenTypes : InputRole::Tokens);
}

void checkMask(RuleContext &context, const Declaration &mask, StringRef part) {
  Readers ofMask = readersOf(context, *mask.value);
  for (const Declaration *input :
       ofMask.embedding ? ArrayRef(context.model.graph().inputs) : ArrayRef<const Declaration *>()) {
    const Value &masking = *input->value, &indexing = *mask.value;
    NamedInput named = readInputName(masking.name);
    if (named.part != part || !doesJobOf(named.role, ofMask) || masking.isOutput() || indexing.isOutput())
      continue;
    if (Readers readers = readersOf(context, masking); readers.hasLookUp || !readers.hasOther)
      continue;
    context.report(mask, "the names of the inputs \"{0}\" and \"{1}\" seem swapped", indexing.name, masking.name)
        .note(str("{0} only indexes a table, in {1}, while {2} indexes none", indexing.name,
                  describe(*ofMask.embedding), masking.name))
        .fix(Safety::Unsafe, "swap the two names", [&masking, &indexing](Rewriter &rewriter) {
          StringRef name = indexing.name;
          rewriter.rename(indexing, masking.name);
          rewriter.rename(masking, name);
        });
    return;
  }
}

void check(RuleContext &context) {
  for (const Declaration *input : context.model.graph().inputs)
    if (NamedInput named = readInputName(input->value->name); named.role == InputRole::Mask)
      checkMask(context, *input, named.part);
}

} // namespace

Rule rule() {
  return {
      .name = "swapped-inputs",
      .severity = Severity::Warning,
      .fixes = Fixes::Always,
      .phase = FixPhase::Structure,
      .summary = "An input named as a mask indexes embeddings, and the one named as tokens or token types does not.",
      .doc = R"md(
Exporters assign `input_names` by position. A tokenizer lists `token_type_ids` before `attention_mask`, and BERT's
`forward` takes them the other way round, so the model runs and gives wrong values. Swapping the names is unsafe: a
caller that feeds by position is unaffected, but one that makes up for the swap is broken.
)md",
      .help = "list {inputs} in the order of the source model's parameters",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::swapped_inputs
