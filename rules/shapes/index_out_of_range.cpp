#include "core/lint/fault_report.h"
#include "core/lint/harm_report.h"

namespace onnxlint::rules::index_out_of_range {

namespace {

void checkFedIndices(RuleContext &context) {
  DenseSet<std::pair<const Node *, size_t>> reported;
  // What the user stated comes first, since it makes an error.
  for (bool isStated : {true, false})
    for (const Trial &trial : context.get<Trials>().all)
      for (const auto &[node, lookup, index, size, grounds] : trial.overruns) {
        if (grounds.areStated != isStated || !reported.insert({node, lookup.indices}).second)
          continue;
        context
            .report(node->operands[lookup.indices], "{0} has the index {1} {2}, but \"{3}\" has {4} entries", *node->op,
                    roughly(index), trial.witness.describe(grounds), node->operand(lookup.table)->name, roughly(size))
            .severity(isStated ? Severity::Error : Severity::Warning)
            .help("feed only what --summary shows the model to take, or export it with a longer table")
            .finding.witness = feedOf(trial.witness, grounds, true);
      }
}

} // namespace

Rule rule() {
  return {
      .name = "index-out-of-range",
      .summary = "An index lies outside the axis that it indexes.",
      .doc = R"md(
The model loads, and fails with "indices element out of data bounds". TopK's `k` and a tree's feature numbers count as indices.

An index that comes from an input is checked at the ends of its `--range`, as for a token that was added to the tokenizer
without `model.resize_token_embeddings(len(tokenizer))`. It is a warning if the input that shows it was not stated.
)md",
      .help = "correct the index, or the size of the table, in the source model",
      .whyNoFix = "the file does not say which element was meant",
      .onModel = checkFedIndices,
      .faults = {Fault::Kind::IndexRange},
      .onFault = reportFault,
  };
}

} // namespace onnxlint::rules::index_out_of_range
