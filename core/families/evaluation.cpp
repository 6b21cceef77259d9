#include "core/families/evaluation.h"

#include "core/families/operator_info.h"
#include "core/support/limits.h"

namespace onnxlint {
namespace {

/// Beside an axis of size 0, the others may have any size.
bool isQuickToWalk(const Tensor &tensor) {
  double positions = 1;
  for (int64_t size : tensor.dims)
    positions *= static_cast<double>(std::max<int64_t>(size, 1));
  return tensor.elementCount() != 0 || positions <= limits::kInspectedElements;
}

} // namespace

std::optional<SmallVector<Array, 1>> Evaluation::run(const Node &node, const AttributesWithDefaults &attributes,
                                                     ArrayRef<const Tensor *> operands, ArrayRef<Fact> results,
                                                     bool mustBeExact) {
  auto *evaluate = infoOf(*node.op).evaluate;
  if (!evaluate || results.empty() || !llvm::all_of(results, byteSizeOf))
    return std::nullopt;
  try {
    Evaluation evaluation(attributes, mustBeExact);
    for (const Fact &result : results)
      evaluation.results_.emplace_back(result.elem(), staticShapeOf(result));
    if (llvm::all_of(evaluation.results_, [](const Array &result) { return result.count() == 0; }))
      return std::move(evaluation.results_);
    for (const Tensor *operand : operands) {
      declineUnless(!operand || isQuickToWalk(*operand));
      operand ? evaluation.operands_.emplace_back(*operand) : evaluation.operands_.emplace_back();
    }
    evaluate(evaluation);
    return std::move(evaluation.results_);
  } catch (const Declined &) {
    return std::nullopt;
  }
}

double Evaluation::valueOf(const Total &total) {
  unsigned digits = std::min(traits(out().elem()).digits, traits(ElemType::Double).digits);
  if (total.isWhole && total.magnitude < static_cast<double>(uint64_t{1} << digits))
    return total.sum;
  // Runtimes differ on whether a sum of integers wraps, saturates or rounds, and on when one of floats overflows.
  declineUnless(out().holdsFloats() && std::isfinite(roundTo(out().elem(), total.magnitude)));
  approximates();
  return total.sum;
}

std::optional<uint64_t> byteSizeOf(const Fact &fact) {
  if (!fact.type.isTensor() || fact.elem() == ElemType::String || !fact.ranked ||
      !llvm::all_of(fact.shape, std::mem_fn(&Dim::isConstant)))
    return std::nullopt;
  Sizes shape = staticShapeOf(fact);
  return Tensor{.elem = fact.elem(), .dims = shape}.rawSize();
}

Sizes staticShapeOf(const Fact &fact) {
  assert(fact.ranked && llvm::all_of(fact.shape, std::mem_fn(&Dim::isConstant)));
  return llvm::to_vector<6>(llvm::map_range(fact.shape, std::mem_fn(&Dim::offset)));
}

} // namespace onnxlint
