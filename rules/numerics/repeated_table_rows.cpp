#include "core/analysis/ranges/input_trace.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::repeated_table_rows {
namespace {

/// A float that counts to `limit` and no further rounds the positions after it in a telling way:
///
///     position   limit - 1   limit   +1    +2    +3    +4    +5
///     stored     limit - 1   limit   +0    +2    +4    +4    +4
bool showsRounding(const Tensor &table, int64_t limit) {
  if (table.dims.front() <= limit + 5)
    return false;
  auto areEqual = [&](int64_t first, int64_t second) {
    std::optional<SmallVector<double>> row = readRow(table, limit + first);
    return row && row == readRow(table, limit + second);
  };
  return areEqual(0, 1) && areEqual(3, 4) && areEqual(4, 5) && !areEqual(-1, 0) && !areEqual(1, 2) && !areEqual(2, 3);
}

void checkTable(RuleContext &context, const Use &use) {
  const Value *source = beforeLayoutChanges(use.value);
  const Tensor *constant = context.fact(source).constant;
  if (!constant || !isFloat(constant->elem) || constant->dims.empty())
    return;
  Tensor table = *constant;
  while (table.dims.size() > 1 && table.dims.front() == 1)
    table.dims = table.dims.drop_front();
  // A table that every layer reads is reported at one of them.
  if (&use != use.value->firstUse && use.value->firstUse->user->op == use.user->op)
    return;
  for (ElemType narrow : {ElemType::BFloat16, ElemType::Float16})
    if (int64_t limit = int64_t{1} << traits(narrow).digits; showsRounding(table, limit))
      context
          .report(use, "rows {0} and {1} of \"{2}\" are the same, and so are many later neighbours", limit, limit + 1,
                  source->name)
          .note(str("the table was computed from positions in {0}, which counts to {1} only", narrow, limit));
}

void check(const Node &node, RuleContext &context) {
  constexpr size_t kFusedCosines = 7;
  size_t table = node.op->name == "GroupQueryAttention" ? kFusedCosines
                 : node.op->name != "RotaryEmbedding"   ? 0
                 : node.op->inDefaultDomain             ? 1
                                                        : 2;
  if (node.operand(table))
    checkTable(context, node.operands[table]);
}

} // namespace

Rule rule() {
  return {
      .name = "repeated-table-rows",
      .severity = Severity::Warning,
      .summary = "A table of positions was computed in a float that cannot count that far.",
      .doc = R"md(
Short prompts are answered well, and long ones badly. After `model.to(torch.bfloat16)`, a rotary cache that is built from
`torch.arange(n, dtype=inv_freq.dtype)` has the same row for positions 256 and 257; in float16, for 2,048 and 2,049. Build it with
`dtype=torch.float32`, and convert the cosines and sines.
)md",
      .help = "compute the table from float32 positions, and export again",
      .whyNoFix = "the right rows are not in the file",
      .operators = "Gather GroupQueryAttention RotaryEmbedding Slice",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::repeated_table_rows
