#include "core/analysis/operators.h"
#include "core/analysis/signature.h"
#include "core/families/operator_info.h"
#include "core/support/limits.h"
#include "passes/opset/conversion.h"
#include "passes/simplify/steps.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Support/BLAKE3.h>

namespace onnxlint::simplify {
namespace {

template <class Item> StringRef rawBytes(ArrayRef<Item> items) {
  return {reinterpret_cast<const char *>(items.data()), items.size() * sizeof(Item)};
}

/// Equal for tensors that are equal. `isWhole` reads all of a large one, and makes the converse true.
std::optional<std::string> fingerprint(const Tensor &tensor, bool isWhole) {
  if (tensor.sparse || tensor.elem == ElemType::String || tensor.payloads.size() > 1 || !tensor.rawSize())
    return std::nullopt;
  std::array<int64_t, 2> header{static_cast<int64_t>(tensor.elem), std::ssize(tensor.dims)};
  std::string key = (rawBytes<int64_t>(header) + rawBytes(tensor.dims)).str();
  auto append = [&](StringRef piece) { key += piece; };
  if (*tensor.rawSize() <= limits::kSmallConstantBytes)
    return llvm::errorToBool(streamRaw(tensor, append)) ? std::nullopt : std::optional(key);
  if (!isWhole) {
    Payload start = tensor.data();
    start.bytes = start.bytes.slice(0, std::min(start.bytes.size, limits::kSmallConstantBytes));
    // As many elements as that holds even as varints, since the field must not matter.
    size_t length = key.size() + limits::kSmallConstantBytes / 10;
    llvm::consumeError(streamRaw({.elem = tensor.elem, .payloads = start}, append));
    return key.substr(0, length);
  }
  llvm::BLAKE3 hash;
  if (llvm::errorToBool(streamRaw(tensor, [&](StringRef piece) { hash.update(piece); })))
    return std::nullopt;
  append(rawBytes<uint8_t>(hash.final()));
  return key;
}

void makeInitializers(const Round &round, const Graph &graph) {
  for (const Node &node : llvm::make_early_inc_range(graph.nodes)) {
    const Value *result = node.is("Constant") && node.results.size() == 1 ? node.result() : nullptr;
    if (const Tensor *tensor = result && !result->isOutput() ? round.known.constantOf(result) : nullptr) {
      round.rewriter.erase(node);
      round.rewriter.setInitializer(*result, *tensor);
      round.rewriter.dropAnnotations(*result);
    }
  }
}

/// Weights mostly differ in their first bytes, so few are read whole.
void shareAmong(const Round &round, ArrayRef<const Value *> constants, bool isWhole) {
  llvm::StringMap<SmallVector<const Value *, 1>> groups;
  for (const Value *constant : constants)
    if (std::optional<std::string> key = fingerprint(*constant->initializer, isWhole))
      groups[*key].push_back(constant);
  for (const auto &[key, alike] : groups)
    if (alike.size() > 1 && !isWhole)
      shareAmong(round, alike, true);
    else
      for (const Value *other : llvm::drop_begin(alike))
        round.rewriter.replaceUses(*other, *alike.front());
}

/// Nodes by what they compute, in a walk that meets each graph after the nodes that come before its owner.
class EarlierNodes {
public:
  /// An earlier node with this key whose results this one can read. If there is none, this one takes its place.
  const Node *equalTo(const Node &node, StringRef key) {
    const Node *&earlier = nodes_[key];
    if (earlier && earlier->graph->ancestorOf(node))
      return earlier;
    earlier = &node;
    return nullptr;
  }

private:
  llvm::StringMap<const Node *> nodes_;
};

/// Sizes that are equal however they were computed, such as the batch of every layer. Empty if some are unknown.
std::string keyOfSizes(const Node &node, const Fact &result) {
  if (node.results.size() != 1 || !result.hasValues || !isInteger(result.elem()) ||
      !llvm::all_of(result.values, std::mem_fn(&Dim::known)))
    return "";
  Fact sizes = result.typeAndShape();
  sizes.values = result.values;
  return "=" + signatureOf(sizes, {});
}

std::string keyOfNode(const Node &node) {
  SmallVector<const void *> parts{node.op};
  llvm::append_range(parts, node.operandValues());
  for (const Value *result : node.results)
    parts.push_back(result ? node.op : nullptr);
  std::string key = std::to_string(node.operands.size()) + ":" + rawBytes<const void *>(parts).str();
  for (const Attribute &attribute : node.attributes) {
    std::optional<std::string> content =
        attribute.count == 1 && attribute.asTensor() ? fingerprint(*attribute.asTensor(), true) : std::nullopt;
    key += content ? attribute.name.str() + *content : signatureOf({}, attribute);
  }
  return key;
}

} // namespace

Error shareConstants(const Round &round) {
  const Model &model = round.rewriter.model();
  // IR 3 would list every initializer among the inputs.
  opset::raiseIrVersion(round.rewriter, 4);
  // Within one graph only: shape inference does not see the constants of an enclosing one.
  forEachGraph(model.graph(), [&](const Graph &graph) {
    makeInitializers(round, graph);
    auto isConstant = [](const Value *value) { return value->kind == Value::Kind::Initializer; };
    shareAmong(round, llvm::to_vector(llvm::make_filter_range(graph.initializers, isConstant)), false);
  });
  return Error::success();
}

Error shareNodes(const Round &round) {
  const auto &operators = round.analyses.get<OperatorAnalysis>();
  EarlierNodes seen;
  for (const Node *node : round.nodes()) {
    if (!round.known.isSound(*node) || node->hasSubgraphs || node->is("Constant") ||
        hasTrait(*node, Trait::IsRandom | Trait::MarksPrecision) ||
        operators.resolve(*node).status != Resolution::Status::Standard)
      continue;
    std::string key = keyOfSizes(*node, round.known[node->result()]);
    if (const Node *earlier = seen.equalTo(*node, key.empty() ? keyOfNode(*node) : key))
      for (auto [repeat, first] : llvm::zip_equal(node->results, earlier->results))
        if (repeat)
          round.rewriter.replaceUses(*repeat, *first);
  }
  return Error::success();
}

} // namespace onnxlint::simplify
