#include "passes/traced_sizes/global_pool.h"

namespace onnxlint::traced {
namespace {

/// Halving is more likely a step of a pyramid that happens to end at 1.
bool mayBeGlobal(const Node &node) {
  auto isAll = [&](StringRef name, int64_t wanted) {
    return llvm::all_of(node.intsAttribute(name), [&](int64_t entry) { return entry == wanted; });
  };
  return (node.is("AveragePool") || node.is("MaxPool")) && node.results.size() == 1 && isAll("pads", 0) &&
         isAll("dilations", 1) &&
         llvm::any_of(node.intsAttribute("kernel_shape"), [](int64_t width) { return width > 3; });
}

} // namespace

FrozenGlobalPools::FrozenGlobalPools(AnalysisManager &analyses) : facts_(analyses.get<ShapeAnalysis>().main()) {
  constexpr size_t kMostPools = 256;
  for (const Node &node : analyses.model().graph().nodes)
    if (mayBeGlobal(node) && facts_[node.result()].rank() > 2 && candidates_.size() < kMostPools)
      candidates_.push_back(&node);
}

const Node *FrozenGlobalPools::causeOf(const Requirement &pin) const {
  for (const Node *pool : llvm::reverse(candidates_)) {
    ArrayRef<Dim> sizes = facts_[pool->result()].shape.drop_front(2);
    auto collapsed = [&](Dim size) {
      return rewrite(size, [&](const Atom &atom) -> std::optional<Dim> {
        for (Dim pooled : sizes)
          if ((pooled - pooled.offset()).asAtom() == &atom)
            return 1 - pooled.offset();
        return std::nullopt;
      });
    };
    Dim left = collapsed(pin.left), right = collapsed(pin.right);
    bool broadcasts = pin.relation == Requirement::Relation::Broadcast &&
                      (llvm::is_contained(sizes, pin.left) || llvm::is_contained(sizes, pin.right)) &&
                      !pin.left.isConstant() && !pin.right.isConstant();
    if (llvm::all_of(sizes, [&](Dim size) { return collapsed(size) == 1; }) &&
        (broadcasts || (pin.relation == Requirement::Relation::Equal && left == right)))
      return pool;
  }
  return nullptr;
}

} // namespace onnxlint::traced
