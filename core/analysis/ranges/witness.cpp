#include "core/analysis/ranges/witness.h"

#include "core/support/text.h"

namespace onnxlint {
namespace {

struct FedTensor {
  const Value *value;
  Range range;
  bool isStated, isMask;
  /// It holds data, as opposed to a few settings such as a speed or a size, which are seldom 0.
  bool isSignal;
  bool isWhole;

  Witness::Fill at(double first, double second) const { return {value, first, second, isStated, isMask}; }
  Witness::Fill at(double number) const {
    double inside = std::clamp(number, range.low, range.high);
    return at(inside, inside);
  }
};

bool isSignal(const Fact &fact) {
  constexpr int64_t kShortestSignal = 3;
  // A list of integers is more often one length for each row.
  if (fact.rank() < (isFloat(fact.elem()) ? 1 : 2))
    return false;
  return product(fact.shape.drop_front(fact.rank() > 1 ? 1 : 0)).range().high >= kShortestSignal;
}

std::vector<FedTensor> fedTensors(AnalysisManager &analyses) {
  const Instance &facts = analyses.get<ShapeAnalysis>().main();
  std::vector<FedTensor> tensors;
  for (const Declaration *input : analyses.model().graph().inputs) {
    const Value &value = *input->value;
    const Fact &fact = facts[&value];
    if (value.initializer || !fact.type.isTensor() || !isPlainNumber(fact.elem()) || fact.elementCount() == 0)
      continue;
    bool isStated = analyses.settings().ranges.contains(value.name);
    bool isMask = !isStated && (fact.elem() == ElemType::Bool || value.name.contains_insensitive("mask"));
    tensors.push_back(
        {&value, fedRange(value, fact, analyses.settings()), isStated, isMask, isSignal(fact), !isFloat(fact.elem())});
  }
  return tensors;
}

using Chooser = function_ref<std::optional<Witness::Fill>(const FedTensor &)>;

Witness witnessOf(ArrayRef<FedTensor> tensors, double mask, Chooser choose) {
  Witness witness;
  for (const FedTensor &tensor : tensors)
    if (std::optional<Witness::Fill> fill = tensor.isMask ? tensor.at(mask) : choose(tensor))
      witness.fills.push_back(*fill);
  return witness;
}

std::optional<Witness::Fill> leaveOpen(const FedTensor & /*tensor*/) { return std::nullopt; }

/// Bytes are pixels, which take every value.
bool hasEnds(const FedTensor &tensor) {
  return !tensor.isMask && (tensor.isStated || (tensor.isSignal && tensor.range.isBounded()));
}

void addEnds(ArrayRef<FedTensor> tensors, std::vector<Witness> &witnesses) {
  auto add = [&](function_ref<Witness::Fill(const FedTensor &)> choose) {
    witnesses.push_back(witnessOf(tensors, 1, [&](const FedTensor &tensor) {
      return hasEnds(tensor) ? std::optional(choose(tensor)) : std::nullopt;
    }));
  };
  add([](const FedTensor &tensor) { return tensor.at(tensor.range.high); });
  add([](const FedTensor &tensor) { return tensor.at(tensor.range.low); });
  add([](const FedTensor &tensor) { return tensor.at(tensor.range.high, tensor.range.low); });
  // A narrow float may hold the highest integer by chance, but not its neighbour too.
  if (llvm::any_of(tensors, [](const FedTensor &tensor) { return tensor.isStated && tensor.isWhole; }))
    add([](const FedTensor &tensor) { return tensor.at(tensor.range.high - (tensor.isWhole ? 1 : 0)); });
  constexpr ptrdiff_t kMostOpposed = 4;
  if (ptrdiff_t count = llvm::count_if(tensors, hasEnds); count > 1 && count <= kMostOpposed)
    for (const FedTensor &highest : llvm::make_filter_range(tensors, hasEnds))
      add([&](const FedTensor &tensor) {
        return tensor.at(&tensor == &highest ? tensor.range.high : tensor.range.low);
      });
}

} // namespace

std::string Witness::describe(uint64_t bits) const {
  constexpr size_t kMostNamed = 4;
  SmallVector<std::string> parts;
  for (auto [index, fill] : llvm::enumerate(fills))
    if (bits & bitOf(index))
      parts.push_back(str(fill.first == fill.second ? "\"{0}\" is all {1}" : "\"{0}\" alternates between {1} and {2}",
                          fill.input->name, number(fill.first), number(fill.second)));
  if (parts.size() > kMostNamed) {
    parts.resize(kMostNamed);
    parts.emplace_back("so on");
  }
  return parts.empty() ? "for every input" : "when " + joined(parts, " and ");
}

bool Witness::isStated(uint64_t bits) const {
  return llvm::all_of(llvm::enumerate(fills),
                      [&](const auto &entry) { return !(bits & bitOf(entry.index())) || entry.value().isStated; });
}

const Witness::Fill *Witness::fillOf(const Value &input) const {
  auto found = std::ranges::find(fills, &input, &Fill::input);
  return found == fills.end() ? nullptr : &*found;
}

Range fedRange(const Value &input, const Fact &fact, const Settings &settings) {
  ElemType elem = fact.elem();
  auto stated = settings.ranges.find(input.name);
  if (stated == settings.ranges.end() || !isPlainNumber(elem))
    return elem == ElemType::UInt8 || elem == ElemType::Bool ? Range::ofType(elem) : Range();
  auto [low, high] = stated->second;
  if (isFloat(elem)) {
    auto nearest = [&](double end) {
      double largest = largestFinite(elem);
      return roundTo(elem, std::clamp(end, -largest, largest));
    };
    return Range::between(nearest(low), nearest(high));
  }
  Range type = Range::ofType(elem);
  low = std::clamp(std::ceil(low), type.low, type.high);
  return Range::between(low, std::clamp(std::floor(high), low, type.high));
}

std::vector<Witness> ordinaryInputs(AnalysisManager &analyses) {
  std::vector<FedTensor> tensors = fedTensors(analyses);
  std::vector<Witness> witnesses{witnessOf(tensors, 1, [](const FedTensor &tensor) {
    return tensor.isSignal || tensor.isStated ? std::optional(tensor.at(0)) : std::nullopt;
  })};
  if (llvm::any_of(tensors, std::mem_fn(&FedTensor::isMask)))
    witnesses.push_back(witnessOf(tensors, 0, leaveOpen));
  if (llvm::any_of(tensors, hasEnds))
    addEnds(tensors, witnesses);
  return witnesses;
}

Witness openMasks(AnalysisManager &analyses) { return witnessOf(fedTensors(analyses), 1, leaveOpen); }

} // namespace onnxlint
