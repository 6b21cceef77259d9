// Whether to fold a large constant is a question of the file's size, which one node cannot answer. The three Slices of
// a weight together replace it, and the Transpose of a weight that a Gather reads too doubles it. So the nodes that
// pass large constants to each other form a region, which is judged by its shapes and then computed as a whole or not
// at all.

#include "core/analysis/operators.h"
#include "core/families/evaluation.h"
#include "core/families/operator_info.h"
#include "core/io/save.h"
#include "core/io/tensor_store.h"
#include "core/support/limits.h"
#include "passes/simplify/steps.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/MapVector.h>

namespace onnxlint::simplify {
namespace {

/// In the order of the graph.
using Region = llvm::SetVector<const Node *>;

class Folder {
public:
  explicit Folder(const Round &round) : round_(round), known_(round.known) {}

  Error run() {
    uint64_t weights = 0;
    forEachTensor(round_.rewriter.model(), [&](const TensorSite &site) {
      weights += site.tensor->rawSize().value_or(0);
      hasExternalData_ |= site.tensor->external != nullptr;
    });
    auto allowance = static_cast<int64_t>(std::max(limits::kGrowthBytes, weights / 100 * limits::kGrowthPercent));
    if (Error error = foldWithin(allowance, findRegions(std::max(allowance, kLargestInterim))))
      return error;
    // A region that grew too much may have a part in which no node grows.
    return foldWithin(allowance, findRegions(kNegligible));
    return Error::success();
  }

private:
  static constexpr int64_t kLargestInterim = 1 << 20, kNegligible = limits::kSmallConstantBytes;

  std::optional<int64_t> bytesOf(const Value *value) const {
    const Tensor *tensor = known_.constantOf(value);
    std::optional<uint64_t> size = tensor ? tensor->rawSize() : byteSizeOf(known_[value]);
    return size && *size < uint64_t{1} << 48 ? std::optional<int64_t>(*size) : std::nullopt;
  }

  bool isComputable(const Node &node, const Region &earlier, int64_t mostGrowth) const {
    if (!known_.isSound(node) || !infoOf(*node.op).evaluate)
      return false;
    int64_t read = 0, written = 0;
    for (const Use &use : node.operands) {
      if (!use.value)
        continue;
      if (!bytesOf(use.value) || !(earlier.contains(use.value->producer) || known_.constantOf(use.value)))
        return false;
      read += *bytesOf(use.value);
    }
    for (const Value *result : node.results) {
      if (!bytesOf(result) || known_.mustStayComputed(result) || (result->isOutput() && node.function().opset() < 9))
        return false;
      written += *bytesOf(result);
    }
    return written - read <= mostGrowth &&
           (hasTrait(node, Trait::Reshapes) || std::cmp_less_equal(read + written, limits::kFoldedBytes));
  }

  /// Leaves out each node whose results exceed its operands by more than `growthOfNode`.
  std::vector<Region> findRegions(int64_t growthOfNode) const {
    Region all;
    llvm::IntEqClasses linked(round_.rewriter.model().main().valueCount);
    for (const Node *node : round_.nodes()) {
      if (!isComputable(*node, all, growthOfNode))
        continue;
      all.insert(node);
      for (const Value *result : node->results)
        linked.join(node->result()->id, result->id);
      for (const Use &use : node->operands)
        if (use.value && (all.contains(use.value->producer) || bytesOf(use.value) > kNegligible))
          linked.join(node->result()->id, use.value->id);
    }
    linked.compress();
    llvm::MapVector<unsigned, Region> regions;
    for (const Node *node : all)
      regions[linked[node->result()->id]].insert(node);
    std::vector<Region> found;
    llvm::move(llvm::make_second_range(regions), std::back_inserter(found));
    return found;
  }

  /// The results that others read, less the operands that no other reads.
  int64_t growthOf(const Region &region) const {
    auto isReadOutside = [&](const Value &value) {
      return value.isOutput() || llvm::any_of(value.uses(), [&](const Use &use) { return !region.contains(use.user); });
    };
    int64_t growth = 0;
    DenseSet<const Value *> seen;
    for (const Node *node : region) {
      for (const Value *result : node->results)
        growth += isReadOutside(*result) ? *bytesOf(result) : 0;
      for (const Use &use : node->operands)
        if (use.value && !region.contains(use.value->producer) && bytesOf(use.value) > kNegligible &&
            seen.insert(use.value).second && !isReadOutside(*use.value))
          growth -= *bytesOf(use.value);
    }
    return growth;
  }

  /// The regions that grow are folded all or none. Were some chosen, a second run would have room for the rest.
  Error foldWithin(int64_t allowance, ArrayRef<Region> regions) {
    auto growths = llvm::to_vector(llvm::map_range(regions, [&](const Region &region) { return growthOf(region); }));
    int64_t total = 0;
    for (int64_t growth : growths)
      total += growth > kNegligible && growth <= allowance ? growth : 0;
    bool growingOnesFit = total <= allowance;
    for (auto [region, growth] : llvm::zip_equal(regions, growths))
      if (growth <= kNegligible || (growingOnesFit && growth <= allowance))
        if (Error error = fold(region, std::max(growth, kNegligible)))
          return error;
    return Error::success();
  }

  Error fold(const Region &region, int64_t mostGrowth) {
    computed_.clear();
    Region done;
    for (const Node *node : region) {
      if (Error error = compute(*node))
        return error;
      if (computed_.contains(node->result()))
        done.insert(node);
    }
    // A node that declined leaves its operands to be stored.
    if (done.size() < region.size() && growthOf(done) > mostGrowth)
      return Error::success();
    for (const Node *node : llvm::reverse(done)) {
      SmallVector<const Value *, 1> results(node->results);
      auto tensors = llvm::to_vector<1>(llvm::map_range(
          results, [&](const Value *result) { return result->isUsed() ? computed_.lookup(result) : nullptr; }));
      round_.replaceByConstants(*node, tensors);
      for (auto [result, tensor] : llvm::zip_equal(results, tensors))
        if (tensor && hasExternalData_)
          planExternalData(round_.rewriter, {tensor, result, result->producer});
    }
    return Error::success();
  }

  /// Leaves the node out of `computed_` if it declines.
  Error compute(const Node &node) {
    SmallVector<const Tensor *> operands;
    for (const Use &use : node.operands) {
      operands.push_back(computed_.contains(use.value) ? computed_.lookup(use.value) : known_.constantOf(use.value));
      if (use.value && !operands.back())
        return Error::success();
    }
    auto results = llvm::to_vector<1>(llvm::map_range(node.results, [&](const Value *value) { return known_[value]; }));
    if (hasTrait(node, Trait::Reshapes) && !isSmall(results.front())) {
      // The bytes stay where they are.
      Tensor *reshaped = round_.rewriter.arena().make(*operands.front());
      reshaped->dims = round_.rewriter.arena().copy(staticShapeOf(results.front()));
      computed_[node.result()] = reshaped;
      return Error::success();
    }
    AttributesWithDefaults attributes(*round_.analyses.get<OperatorAnalysis>().schema(node), node.attributes);
    auto arrays = Evaluation::run(node, attributes, operands, results, known_.mustBeExact(node));
    for (size_t index = 0; arrays && index < arrays->size(); ++index) {
      const Array &array = (*arrays)[index];
      if (Error error = store_.add(array.elem(), array.shape(), array.bytes()).moveInto(computed_[node.result(index)]))
        return error;
    }
    return Error::success();
  }

  const Round &round_;
  const KnownValues &known_;
  TensorStore store_{round_.rewriter};
  DenseMap<const Value *, const Tensor *> computed_;
  bool hasExternalData_ = false;
};

} // namespace

Error foldLargeConstants(const Round &round) { return Folder(round).run(); }

} // namespace onnxlint::simplify
