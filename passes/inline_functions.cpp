#include "passes/inline_functions.h"

#include "core/analysis/operators.h"
#include "core/analysis/shape_analysis.h"
#include "core/ir/builder.h"
#include "core/ops/schema_table.h"
#include "core/support/limits.h"
#include "core/support/text.h"
#include "passes/passes.h"

namespace onnxlint::passes {
namespace {

using Role = Declaration::Role;

class Cloner {
public:
  /// `body` is that of the function which the node calls, or one of the node's own subgraphs.
  Cloner(Rewriter &rewriter, const Node &call, const Graph &body) : rewriter_(rewriter), call_(call), body_(body) {}

  std::vector<const Node *> run() {
    for (const Value *value : body_.initializers)
      rewriter_.setInitializer(*copyOf(value, *call_.graph), *value->initializer);
    for (auto [index, input] : llvm::enumerate(body_.inputs))
      copies_[input->value] = call_.operand(index);
    SmallVector<const Value *> results(call_.results);
    rewriter_.setResults(call_, {});
    // The body writes straight to the call's results, except where it returns a parameter or one value twice.
    for (auto [output, result] : llvm::zip(body_.outputs, results))
      if (result && output->value->producer && !isOuter(*output->value) &&
          copies_.try_emplace(output->value, result).second)
        result = nullptr;
    cloneNodes(body_, *call_.graph, &call_);
    for (auto [output, result] : llvm::zip(body_.outputs, results))
      if (result)
        Builder::before(rewriter_, call_).define(*result, copyOf(output->value, *call_.graph));
    rewriter_.erase(call_);
    return std::move(created_);
  }

private:
  bool isOuter(const Value &value) const { return body_.owner && value.graph->ancestorOf(call_); }

  StringRef nameFor(StringRef inner) {
    // Nested calls would otherwise make names grow with their depth.
    constexpr size_t kLongestPrefix = 100;
    return rewriter_.freshName(
        ((call_.name.empty() ? call_.op->name : call_.name).take_front(kLongestPrefix) + "/" + inner).str());
  }

  const Value *copyOf(const Value *value, const Graph &graph) {
    if (!value || isOuter(*value))
      return value;
    auto [entry, isNew] = copies_.try_emplace(value);
    if (isNew)
      entry->second = &rewriter_.addValue(graph, nameFor(value->name));
    return entry->second;
  }

  void cloneNodes(const Graph &from, const Graph &to, const Node *before) {
    for (const Node &node : from.nodes) {
      auto copy = [&](const Value *value) { return copyOf(value, to); };
      const Operator &op = rewriter_.op(node.op->name, node.op->domain, node.op->overload);
      const Node &clone =
          rewriter_.insert(to, before, op, llvm::to_vector(llvm::map_range(node.operandValues(), copy)));
      rewriter_.rename(clone, nameFor(node.name.empty() ? node.op->name : node.name));
      rewriter_.copyUnmodelledFields(node, clone);
      rewriter_.setResults(clone, llvm::to_vector(llvm::map_range(node.results, copy)));
      SmallVector<Attribute, 4> attributes;
      for (const Attribute &attribute : node.attributes)
        if (std::optional<Attribute> cloned = cloneAttribute(attribute))
          attributes.push_back(*cloned);
      rewriter_.setAttributes(clone, attributes);
      created_.push_back(&clone);
    }
  }

  std::optional<Attribute> cloneAttribute(const Attribute &attribute) {
    if (!attribute.reference.empty() && !body_.owner)
      return body_.function->resolve(attribute, call_.attributes);
    if (attribute.graphs().empty())
      return attribute;
    auto graphs =
        llvm::to_vector(llvm::map_range(attribute.graphs(), [&](const Graph *graph) { return cloneGraph(*graph); }));
    return rewriter_.attribute(attribute.name, attribute.stored, ArrayRef(graphs));
  }

  const Graph *cloneGraph(const Graph &from) {
    const Graph &to = rewriter_.addSubgraph(call_.function());
    rewriter_.rename(to, from.name);
    for (const Declaration *input : from.inputs)
      rewriter_.declare(to, Role::Input, *copyOf(input->value, to), input->type);
    for (const Value *value : from.initializers)
      rewriter_.setInitializer(*copyOf(value, to), *value->initializer);
    cloneNodes(from, to, nullptr);
    for (const Declaration *output : from.outputs) {
      const Value *value = copyOf(output->value, to);
      rewriter_.declare(to, Role::Output, value ? *value : rewriter_.addValue(to, ""), output->type);
    }
    return &to;
  }

  Rewriter &rewriter_;
  const Node &call_;
  const Graph &body_;
  DenseMap<const Value *, const Value *> copies_;
  std::vector<const Node *> created_;
};

/// How many nodes a function comes to when every call in it is inlined, saturating.
class ExpandedSizes {
public:
  explicit ExpandedSizes(const OperatorAnalysis &operators) : operators_(operators) {}

  uint64_t of(const Function &function, unsigned depth = 0) {
    if (depth > limits::kCallDepth)
      return UINT64_MAX;
    if (auto known = sizes_.find(&function); known != sizes_.end())
      return known->second;
    uint64_t size = 0;
    forEachNode(*function.body, [&](const Node &node) {
      const Function *callee = operators_.resolve(node).callee;
      size = llvm::SaturatingAdd<uint64_t>(size, 1, callee ? of(*callee, depth + 1) : 0);
    });
    return sizes_[&function] = size;
  }

private:
  const OperatorAnalysis &operators_;
  DenseMap<const Function *, uint64_t> sizes_;
};

} // namespace

Error checkInlinable(AnalysisManager &analyses) {
  const Model &model = analyses.model();
  const auto &operators = analyses.get<OperatorAnalysis>();
  if (auto recursions = analyses.get<ShapeAnalysis>().recursions(); !recursions.empty())
    return failure(str("the function {0} is recursive", recursions.front().first->name));
  if (ExpandedSizes(operators).of(model.main()) > 4 * model.nodeCount() + limits::kExpandedNodes)
    return failure(str("the calls nest more than {0} deep or expand to more than {1} nodes", limits::kCallDepth,
                       limits::kExpandedNodes));
  std::string problem;
  forEachNode(model, [&](const Node &node) {
    const Resolution &resolution = operators.resolve(node);
    std::optional<int64_t> outer = model.main().opset(node.op->domain);
    if (resolution.callee && node.hasSubgraphs)
      problem = str("a call of {0} passes a graph", *node.op);
    else if (resolution.status == Resolution::Status::Standard && outer && outer != resolution.opset &&
             schemas::standard(resolution.schema->domain, node.op->name, *outer) != resolution.schema)
      problem =
          str("{0} in the function {1} means something else at the model's opset", *node.op, node.function().name);
  });
  return problem.empty() ? Error::success() : failure(problem);
}

std::vector<const Node *> inlineCall(Rewriter &rewriter, const Node &call, const Function &callee) {
  for (const OpsetImport &import : callee.imports)
    if (!call.function().opset(import.domain))
      rewriter.setOpset(call.function(), import.domain, import.version.value_or(1));
  return Cloner(rewriter, call, *callee.body).run();
}

void inlineBranch(Rewriter &rewriter, const Node &choice, const Graph &branch) {
  Cloner(rewriter, choice, branch).run();
}

Pass inlineFunctions() {
  return {"inline-functions", "Replace every call of a local function by its body",
          [](Rewriter &rewriter, AnalysisManager &analyses) -> Expected<PreservedAnalyses> {
            if (Error error = checkInlinable(analyses))
              return failure("functions cannot be inlined: " + toString(std::move(error)));
            const auto &operators = analyses.get<OperatorAnalysis>();
            std::vector<const Node *> nodes;
            forEachNode(rewriter.model().graph(), [&](const Node &node) { nodes.push_back(&node); });
            for (size_t next = 0; next < nodes.size(); ++next)
              if (const Function *callee = operators.resolve(*nodes[next]).callee)
                llvm::append_range(nodes, inlineCall(rewriter, *nodes[next], *callee));
            for (const Function *function : rewriter.model().localFunctions())
              if (!rewriter.model().hasTrainingInfo)
                rewriter.removeFunction(*function);
            return PreservedAnalyses::none();
          }};
}

} // namespace onnxlint::passes
