#include "core/analysis/weight_scan.h"

#include "core/families/operator_info.h"
#include "core/ir/element_bits.h"

#include <llvm/Support/Parallel.h>

#include <mutex>

namespace onnxlint {
namespace {

/// `Exponent` masks the exponent, which is all ones in a NaN or an infinity and in nothing else.
template <class Bits, Bits Exponent> void countNonFinite(StringRef bytes, WeightScan::Result &result) {
  constexpr Bits kSign = Bits{1} << (sizeof(Bits) * 8 - 1), kLowestExponentBit = Exponent & (~Exponent + 1);
  size_t count = bytes.size() / sizeof(Bits);
  auto at = [&](size_t index) {
    Bits bits;
    std::memcpy(&bits, bytes.data() + index * sizeof(Bits), sizeof(Bits));
    return bits;
  };
  // Adding one to a full exponent carries into the sign. This loop has no branch, so it vectorises.
  Bits carries = 0;
  for (size_t index = 0; index < count; ++index)
    carries |= (at(index) & Exponent) + kLowestExponentBit;
  if (!(carries & kSign))
    return;
  for (size_t index = 0; index < count; ++index) {
    Bits bits = at(index), magnitude = bits & ~kSign;
    result.nans += magnitude > Exponent;
    (bits & kSign ? result.negativeInfinities : result.positiveInfinities) += magnitude == Exponent;
  }
}

using Counter = void (*)(StringRef, WeightScan::Result &);

Counter counterFor(ElemType elem) {
  switch (elem) {
  case ElemType::Float: return countNonFinite<uint32_t, 0x7F80'0000>;
  case ElemType::Double: return countNonFinite<uint64_t, 0x7FF0'0000'0000'0000>;
  case ElemType::Float16: return countNonFinite<uint16_t, 0x7C00>;
  case ElemType::BFloat16: return countNonFinite<uint16_t, 0x7F80>;
  default: return nullptr;
  }
}

/// Other weights are only multiplied, and their extremes would cost time and tell nothing.
bool isConverted(const TensorSite &site) {
  return site.value && llvm::any_of(site.value->uses(), [&](const Use &use) {
           const Node &node = *use.user;
           bool narrows = node.is("CastLike") ||
                          (node.is("Cast") &&
                           !widensExactly(site.tensor->elem, static_cast<ElemType>(node.intAttribute("to", 0))));
           return use.index() == 0 && (narrows || hasTrait(node, Trait::MarksPrecision));
         });
}

void findExtremes(ElemType elem, StringRef bytes, WeightScan::Result &result) {
  unsigned width = traits(elem).bits / 8;
  for (size_t at = 0; at + width <= bytes.size(); at += width) {
    const char *element = bytes.data() + at;
    double number = elem == ElemType::Float ? decodeNumber(ElemType::Float, loadBits(element, sizeof(float)))
                                            : decodeNumber(elem, loadBits(element, width));
    if (std::isfinite(number)) {
      result.lowest = std::min(result.lowest, number);
      result.highest = std::max(result.highest, number);
    }
  }
}

} // namespace

void WeightScan::scan(ArrayRef<TensorSite> sites) const {
  struct Job {
    const Tensor *tensor;
    Blob bytes;
    bool wantsExtremes;
  };
  // Short enough to share out one huge tensor, long enough to be worth a thread.
  constexpr uint64_t kJobBytes = 32 * Blob::kPiece;
  std::mutex mutex;
  auto run = [&](const Job &job) {
    Result found;
    auto count = [&](StringRef piece) {
      counterFor(job.tensor->elem)(piece, found);
      if (job.wantsExtremes)
        findExtremes(job.tensor->elem, piece, found);
    };
    found.readError = toString(job.tensor->data().field == DataField::Int32s ? streamRaw(*job.tensor, count)
                                                                             : job.bytes.stream(count));
    if (found.nans + found.positiveInfinities + found.negativeInfinities == 0 && found.readError.empty() &&
        !job.wantsExtremes)
      return;
    std::scoped_lock lock(mutex);
    Result &total = results_[job.tensor];
    total.nans += found.nans;
    total.positiveInfinities += found.positiveInfinities;
    total.negativeInfinities += found.negativeInfinities;
    total.lowest = std::min(total.lowest, found.lowest);
    total.highest = std::max(total.highest, found.highest);
    total.readError = std::max(total.readError, found.readError);
  };

  std::vector<Job> jobs;
  uint64_t totalBytes = 0;
  for (const TensorSite &site : sites) {
    const Tensor *tensor = site.tensor;
    if (!counterFor(tensor->elem))
      continue;
    auto [field, bytes] = tensor->data();
    // A tensor in memory is quicker to scan again than to remember.
    if (bytes.data && bytes.size < Blob::kPiece) {
      results_.erase(tensor);
      run({tensor, bytes, isConverted(site)});
      continue;
    }
    if (!scanned_.insert(tensor).second)
      continue;
    uint64_t step = field == DataField::Int32s ? bytes.size : kJobBytes;
    for (uint64_t start = 0; start < bytes.size; start += step)
      jobs.push_back({tensor, bytes.slice(start, std::min(step, bytes.size - start)), isConverted(site)});
    totalBytes += bytes.size;
  }
  if (totalBytes > kJobBytes)
    llvm::parallelForEach(jobs, run);
  else
    llvm::for_each(jobs, run);
}

Range WeightScan::extremesOf(const TensorSite &site) const {
  if (!isConverted(site))
    return {};
  scan(site);
  const Result *found = resultFor(*site.tensor);
  if (!found || found->lowest > found->highest ||
      found->nans + found->positiveInfinities + found->negativeInfinities > 0)
    return {};
  return Range::holding({found->lowest, found->highest}, site.tensor->elem);
}

const WeightScan::Result *WeightScan::resultFor(const Tensor &tensor) const {
  auto found = results_.find(&tensor);
  return found == results_.end() ? nullptr : &found->second;
}

} // namespace onnxlint
