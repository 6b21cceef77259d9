#include "core/lint/harm_report.h"
#include "passes/precision/widening.h"

namespace onnxlint::rules::inexact_count {
namespace {

void check(RuleContext &context) {
  for (const Harm &harm : context.get<Trials>().harms)
    if (harm.loss().kind == Loss::Kind::Inexact)
      offerWidening(context, reportHarm(context, harm), harm);
}

} // namespace

Rule rule() {
  return {
      .name = "inexact-count",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "A position, count or id passes through a float that cannot hold it.",
      .doc = R"md(
Short inputs are right, and long ones drift: neighbouring tokens share a position, or a lookup takes the next row.
Counting by ones ends at 256 in bfloat16, at 2,048 in float16 and at 16,777,216 in float. It is reported where a static
size, `--dim`, `--input` or `--range` gives such a number, and the rounding changes a result.

In the source, keep `torch.arange(n)` and what is computed from it in float, as in `(positions.float() * freq).cos().half()`.
The unsafe fix does so for the smallest region. ONNX Runtime's CPU provider often computes float16 in float, and so hides
the fault.
)md",
      .help = "keep positions and counts in an integer or in float, and convert what is computed from them",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::inexact_count
