#include "core/analysis/ranges/witness.h"

#include "core/analysis/data_dependence.h"
#include "core/analysis/input_roles.h"
#include "core/analysis/ranges/input_trace.h"
#include "core/families/operator_info.h"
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
  /// Its bytes take every value.
  bool isImage;

  Witness::Fill at(double first, double second) const { return {value, first, second, isStated, isMask}; }
  Witness::Fill at(double number) const {
    double inside = std::clamp(number, range.low, range.high);
    return at(inside, inside);
  }
};

std::string describeFill(const Witness::Fill &fill) {
  const Node *producer = fill.input->producer;
  if (producer && !fill.isPartial)
    return str("{0} picks entry {1} for \"{2}\"", *producer->op, roughly(fill.first), fill.input->name);
  const char *pattern = fill.isPartial              ? "\"{0}\" holds a {1}"
                        : fill.first == fill.second ? "\"{0}\" is all {1}"
                                                    : "\"{0}\" alternates between {1} and {2}";
  return str(pattern, fill.input->name, roughly(fill.first), roughly(fill.second));
}

bool isSignal(const Fact &fact) {
  constexpr int64_t kShortestSignal = 3;
  // A list of integers is more often one length for each row.
  if (fact.rank() < (isFloat(fact.elem()) ? 1 : 2))
    return false;
  return product(fact.shape.drop_front(fact.rank() > 1 ? 1 : 0)).range().high >= kShortestSignal;
}

std::vector<FedTensor> fedTensors(AnalysisManager &analyses) {
  const Instance &facts = analyses.get<ShapeAnalysis>().main();
  constexpr size_t kLeastImageRank = 3;
  std::vector<FedTensor> tensors;
  for (const Declaration *input : analyses.model().graph().inputs) {
    const Value &value = *input->value;
    const Fact &fact = facts[&value];
    if (value.initializer || !fact.type.isTensor() || !isPlainNumber(fact.elem()) || fact.elementCount() == 0)
      continue;
    bool isStated = analyses.settings().ranges.contains(value.name);
    bool isMask = !isStated && (fact.elem() == ElemType::Bool || isNamedAsMask(value.name));
    tensors.push_back({&value, fedRange(value, fact, analyses.settings()), isStated, isMask, isSignal(fact),
                       !isFloat(fact.elem()), fact.elem() == ElemType::UInt8 && fact.rank() >= kLeastImageRank});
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

bool hasEnds(const FedTensor &tensor) { return tensor.isStated || (tensor.isImage && !tensor.isMask); }

bool isStatedInteger(const FedTensor &tensor) { return tensor.isStated && tensor.isWhole; }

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
  if (llvm::any_of(tensors, isStatedInteger))
    add([](const FedTensor &tensor) { return tensor.at(tensor.range.high - (tensor.isWhole ? 1 : 0)); });
  constexpr ptrdiff_t kMostOpposed = 4;
  if (ptrdiff_t count = llvm::count_if(tensors, hasEnds); count > 1 && count <= kMostOpposed)
    for (const FedTensor &highest : llvm::make_filter_range(tensors, hasEnds))
      add([&](const FedTensor &tensor) {
        return tensor.at(&tensor == &highest ? tensor.range.high : tensor.range.low);
      });
}

/// A quotient that is rounded down changes just below each multiple of its divisor, so a small error shows there.
void addLastBeforeMultiple(ArrayRef<FedTensor> tensors, const Instance &facts, std::vector<Witness> &witnesses) {
  constexpr size_t kMostDivisors = 4;
  SmallVector<std::pair<const Value *, double>> tried;
  for (const Node &node : facts.function->body->nodes) {
    bool divides = operationOf(node) == Operation::Divide || operationOf(node) == Operation::Remainder;
    std::optional<double> divisor = divides ? facts[node.operand(1)].scalar() : std::nullopt;
    std::optional<InputTrace> trace = divisor > 1 ? traceToInput(node.operand(0), facts) : std::nullopt;
    if (!trace || trace->offset != 0 || tried.size() == kMostDivisors ||
        llvm::is_contained(tried, std::pair(trace->input, *divisor)))
      continue;
    tried.emplace_back(trace->input, *divisor);
    witnesses.push_back(witnessOf(tensors, 1, [&](const FedTensor &tensor) {
      double last = std::ceil(std::floor(tensor.range.high / *divisor) * *divisor) - 1;
      return tensor.value == trace->input && isStatedInteger(tensor) ? std::optional(tensor.at(last)) : std::nullopt;
    }));
  }
}

/// Each class of a classifier wins for some input, and so does its last.
std::optional<Witness::Fill> lastChoice(const Node &node, const Instance &facts) {
  std::optional<int64_t> length = hasTrait(node, Trait::Reduces) ? choiceLength(node, facts).constant() : std::nullopt;
  if (!(length > 1) || !node.result() || !node.result()->firstUse || !isFloat(facts[node.operand(0)].elem()) ||
      !dependsOnData(node.operand(0), true))
    return std::nullopt;
  auto last = static_cast<double>(*length - 1);
  return Witness::Fill{node.result(), last, last, false, false};
}

/// A Relu gives zeros all the time, and in float16 so does a Softmax or a Sigmoid. A guard after one shows that the
/// author expected that.
std::optional<Witness::Fill> guardedZero(const Node &node, const Instance &facts) {
  const Node *source = isVanishedGuard(node, facts) ? node.operand(0)->producer : nullptr;
  if (!source || !(source->is("Relu") || source->is("Softmax") || source->is("Sigmoid")))
    return std::nullopt;
  return Witness::Fill{source->result(), 0, 0, false, false, true};
}

void addInnerValues(ArrayRef<FedTensor> tensors, const Instance &facts, std::vector<Witness> &witnesses) {
  constexpr size_t kMostFills = 32;
  Witness witness = witnessOf(tensors, 1, [](const FedTensor &tensor) {
    return tensor.isStated ? std::optional(tensor.at(tensor.range.high)) : std::nullopt;
  });
  size_t inputCount = witness.fills.size();
  for (const Node &node : facts.function->body->nodes)
    for (auto *find : {lastChoice, guardedZero})
      if (std::optional<Witness::Fill> fill = find(node, facts); fill && witness.fills.size() < inputCount + kMostFills)
        witness.fills.push_back(*fill);
  if (witness.fills.size() > inputCount)
    witnesses.push_back(std::move(witness));
}

} // namespace

std::string Witness::describe(const Grounds &grounds) const {
  SmallVector<std::string> parts;
  for (const Value *input : grounds.inputs)
    if (const Fill *fill = fillOf(input))
      parts.push_back(describeFill(*fill));
  parts.append(grounds.hasMore ? 1 : 0, "so on");
  return parts.empty() ? "for every input" : "when " + joined(parts, " and ");
}

const Witness::Fill *Witness::fillOf(const Value *input) const {
  if (positions_.empty())
    for (auto [position, fill] : llvm::enumerate(fills))
      positions_.try_emplace(fill.input, position);
  auto found = positions_.find(input);
  return found == positions_.end() ? nullptr : &fills[found->second];
}

bool isVanishedGuard(const Node &node, const Instance &facts) {
  if (facts[node.result()].elem() != ElemType::Float16 || !node.operand(0) ||
      !(node.is("Add") || node.is("Max") || node.is("Clip")))
    return false;
  std::optional<double> guard = facts[beforeLayoutChanges(node.operand(1))].scalar();
  return guard && roundTo(ElemType::Float16, *guard) == 0;
}

Range fedRange(const Value &input, const Fact &fact, const Settings &settings) {
  ElemType elem = fact.elem();
  auto stated = settings.ranges.find(input.name);
  if (stated == settings.ranges.end() || !isPlainNumber(elem))
    return elem == ElemType::UInt8 || elem == ElemType::Bool ? Range::ofType(elem) : Range();
  double low = stated->second.low, high = stated->second.high;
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
  if (llvm::any_of(tensors, isStatedInteger))
    addLastBeforeMultiple(tensors, analyses.get<ShapeAnalysis>().main(), witnesses);
  addInnerValues(tensors, analyses.get<ShapeAnalysis>().main(), witnesses);
  return witnesses;
}

Witness openMasks(AnalysisManager &analyses) { return witnessOf(fedTensors(analyses), 1, leaveOpen); }

} // namespace onnxlint
