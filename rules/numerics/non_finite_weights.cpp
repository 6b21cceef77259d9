#include "core/analysis/weight_scan.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::non_finite_weights {
namespace {

bool hasReader(const TensorSite &site, function_ref<bool(const Use &)> matches) {
  return site.value && llvm::any_of(site.value->uses(), matches);
}

/// Whether the operand may be multiplied by zero, or by numbers of both signs that are then summed. Either gives NaN.
bool isFactor(const RuleContext &context, const Use &use) {
  const Node &node = *use.user;
  if (operationOf(node) != Operation::Multiply)
    return hasTrait(node, Trait::HasParameters) || (hasTrait(node, Trait::Contracts) && use.index() < 2);
  const Value *other = node.operand(use.index() == 0 ? 1 : 0);
  std::optional<double> scale = other ? context.shapes.commonFact(*other).scalar() : std::nullopt;
  return scale.value_or(0) == 0;
}

/// A mask adds minus infinity or subtracts infinity, a bound compares with either, and a lone NaN marks what is
/// missing.
bool isDeliberate(const RuleContext &context, const TensorSite &site, const WeightScan::Result &found) {
  constexpr int64_t kLongestBound = 8;
  if (hasReader(site, [&](const Use &use) { return isFactor(context, use); }))
    return false;
  if (site.node && !site.node->is("Constant"))
    return true;
  auto computes = [](const Use &use) {
    return operationOf(*use.user) >= Operation::Add || hasTrait(*use.user, Trait::Contracts);
  };
  if (found.nans > 0)
    return site.tensor->elementCount() == 1 && !hasReader(site, computes);
  if (found.positiveInfinities == 0)
    return true;
  if (hasReader(site, [](const Use &use) {
        return hasTrait(*use.user, Trait::Contracts) || operationOf(*use.user) == Operation::Multiply;
      }))
    return false;
  return site.tensor->elementCount() <= kLongestBound || hasReader(site, [](const Use &use) {
           Operation operation = operationOf(*use.user);
           return operation == Operation::Compare || (operation == Operation::Choose && !use.user->is("Concat")) ||
                  (operation == Operation::Subtract && use.index() == 1);
         });
}

/// A block quantiser that divides by the largest magnitude makes NaN of a block of zeros.
void offerZeroScales(RuleContext &context, Diagnostic &diagnostic, const TensorSite &site) {
  constexpr size_t kMostScales = 1 << 24;
  auto isBlockScale = [&](const Use &use) {
    const Schema *schema = context.operators.schema(*use.user);
    return schema && use.user->attribute("block_size") && schema->inputNamed("scales") == use.index();
  };
  if (!site.value || !site.value->firstUse || site.tensor->external ||
      !llvm::all_of(site.value->uses(), isBlockScale) || site.tensor->elementCount() > kMostScales)
    return;
  diagnostic.help("quantise again with a tool that gives a block of zeros the scale 0")
      .fix(Safety::Unsafe, "set these scales to 0", [site](Rewriter &rewriter) {
        if (std::optional<SmallVector<double>> scales = readNumbers(*site.tensor, kMostScales)) {
          std::ranges::replace_if(*scales, [](double scale) { return std::isnan(scale); }, 0);
          rewriter.replaceTensor(site,
                                 *makeNumberTensor(rewriter.arena(), site.tensor->elem, site.tensor->dims, *scales));
        }
      });
}

void check(RuleContext &context) {
  std::vector<TensorSite> sites;

  forEachTensor(context.model, [&](const TensorSite &site) {
    if (isFloat(site.tensor->elem))
      sites.push_back(site);
  });
  const auto &scan = context.get<WeightScan>();
  scan.scan(sites);
  for (const TensorSite &site : sites) {
    const WeightScan::Result *found = scan.resultFor(*site.tensor);
    if (found && !found->readError.empty()) {
      context.report(site, "the tensor \"{0}\" cannot be read: {1}", site.name(), found->readError)
          .severity(Severity::Error)
          .help("check it again once nothing is writing to it");
      return;
    }
    uint64_t infinities = found ? found->positiveInfinities + found->negativeInfinities : 0;
    if (!found || found->nans + infinities == 0 || isDeliberate(context, site, *found))
      continue;
    Diagnostic &diagnostic =
        context.report(site, "\"{0}\" holds {1}", site.name(),
                       counted(found->nans ? found->nans : infinities, found->nans ? "NaN value" : "infinite value"));
    if (infinities == 0)
      offerZeroScales(context, diagnostic, site);
    if (!found->nans && site.tensor->elem == ElemType::Float16)
      diagnostic.help("a number beyond 65504 overflows float16; clamp it before converting, or keep its node in float");
  }
}

} // namespace

Rule rule() {
  return {
      .name = "non-finite-weights",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Values,
      .summary = "A weight holds NaN or infinity.",
      .doc = R"md(
The model runs, and its outputs are NaN. Every float tensor is streamed, so memory does not grow with the weights. A
mask of minus infinity, an infinite bound and a lone NaN marker are left alone, unless they are multiplied by
what may be zero. A NaN among the scales of a 4-bit weight marks a block of zeros, and the unsafe fix sets it to 0.
)md",
      .help = "check the checkpoint with torch.isfinite; training may have diverged",
      .whyNoFix = "the right values are not in the file",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::non_finite_weights
