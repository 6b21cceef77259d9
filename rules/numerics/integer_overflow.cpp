#include "core/lint/harm_report.h"
#include "core/support/limits.h"
#include "passes/precision/widening.h"

namespace onnxlint::rules::integer_overflow {
namespace {

/// A constant at the end of int64 stands for "no limit", and so does the end of the narrower type.
bool offerClamping(const RuleContext &context, Diagnostic &diagnostic, const Loss &loss) {
  const Node &cast = *loss.node;
  const Fact &source = context.operandFact(cast, 0);
  std::optional<SmallVector<double>> values =
      cast.function().isMain && cast.is("Cast") ? source.numbers(limits::kFoldedElements) : std::nullopt;
  if (!values || std::abs(loss.computed) < 0x1p62)
    return false;
  auto dims = llvm::to_vector(llvm::map_range(source.shape, std::mem_fn(&Dim::offset)));
  diagnostic.fix(Safety::Unsafe, str("clamp the constant to the range of {0}", loss.elem),
                 [&cast, values, dims, elem = loss.elem](Rewriter &rewriter) {
                   replaceNode(rewriter, cast, [&](Builder &builder) { return builder.numbers(elem, dims, *values); });
                 });
  return true;
}

void check(RuleContext &context) {
  for (const Harm &harm : context.get<Trials>().harms)
    if (harm.loss().kind == Loss::Kind::Wrap)
      if (Diagnostic &diagnostic = reportHarm(context, harm); !offerClamping(context, diagnostic, harm.loss()))
        offerWidening(context, diagnostic, harm);
}

} // namespace

Rule rule() {
  return {
      .name = "integer-overflow",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "An integer wraps round, and a result changes.",
      .doc = R"md(
Dark pixels turn bright after `image - 128` in uint8, a large id turns negative in int32, or a Slice loses its last element
because its open end, the largest int64, became -1. It is reported for constants, for known sizes, for the ends of a `--range`,
and for 0 and 255 in an image of bytes.

In the source, convert first: `image.float() - 128`. The unsafe fix computes the smallest region in a wider integer, or clamps
a constant that stands for "no limit". A hash wraps on purpose: suppress the finding there.
)md",
      .help = "convert to a wider type before the arithmetic, and clamp before narrowing",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::integer_overflow
