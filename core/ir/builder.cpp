#include "core/ir/builder.h"

namespace onnxlint {
namespace {

StringRef baseName(const Node &node) {
  if (!node.name.empty() || !node.result())
    return node.name;
  return node.result()->name;
}

} // namespace

Builder Builder::before(Rewriter &rewriter, const Node &node) {
  return {rewriter, Rewriter::graphOf(node), &node, baseName(node)};
}

Builder Builder::after(Rewriter &rewriter, const Node &node) {
  const Graph &graph = Rewriter::graphOf(node);
  auto next = std::next(node.getIterator());
  return {rewriter, graph, next == graph.nodes.end() ? nullptr : &*next, baseName(node)};
}

Builder Builder::atStart(Rewriter &rewriter, const Graph &graph, StringRef base) {
  return {rewriter, graph, graph.nodes.empty() ? nullptr : &graph.nodes.front(), base};
}

Builder Builder::atEnd(Rewriter &rewriter, const Graph &graph, StringRef base) {
  return {rewriter, graph, nullptr, base};
}

StringRef Builder::nameFor(StringRef op) { return rewriter_.freshName((base_ + "/" + op).str()); }

const Value *Builder::op(StringRef name, ArrayRef<const Value *> operands, ArrayRef<Attribute> attributes) {
  StringRef fresh = nameFor(name);
  const Node &node = rewriter_.insert(graph_, before_, rewriter_.op(name), operands);
  latest_ = &rewriter_.addValue(graph_, fresh);
  rewriter_.rename(node, fresh);
  rewriter_.setResults(node, latest_);
  rewriter_.setAttributes(node, attributes);
  return latest_;
}

void Builder::define(const Value &undefined, const Value *source) {
  rewriter_.defineBy(undefined, *(source == latest_ ? source : op("Identity", source)));
  latest_ = nullptr;
}

const Value *Builder::constant(const Tensor *tensor) {
  // Before opset 9 a Constant holds only floats. IR 3 would have to list an initializer as an input.
  if (opset() < 9 && !isFloat(tensor->elem) && rewriter_.model().irVersion >= 4 && graph_.function->isMain) {
    const Value &value = rewriter_.addValue(graph_, nameFor("Constant"));
    rewriter_.setInitializer(value, *tensor);
    return &value;
  }
  return op("Constant", {}, rewriter_.tensorAttribute("value", tensor));
}

const Value *Builder::ints(ArrayRef<int64_t> values) {
  return constant(makeIntTensor(rewriter_.arena(), ElemType::Int64, std::ssize(values), values));
}

const Value *Builder::intScalar(int64_t value) {
  return constant(makeIntTensor(rewriter_.arena(), ElemType::Int64, {}, value));
}

const Value *Builder::numbers(ElemType elem, ArrayRef<int64_t> dims, ArrayRef<double> values) {
  return constant(makeNumberTensor(rewriter_.arena(), elem, dims, values));
}

const Value *Builder::cast(const Value *value, ElemType to) {
  return op("Cast", value, rewriter_.intAttribute("to", static_cast<int64_t>(to)));
}

const Value *Builder::withAxes(StringRef name, const Value *value, ArrayRef<int64_t> axes) {
  return opset() >= 13 ? op(name, {value, ints(axes)}) : op(name, value, rewriter_.intsAttribute("axes", axes));
}

const Value *Builder::unsqueeze(const Value *value, ArrayRef<int64_t> axes) {
  return withAxes("Unsqueeze", value, axes);
}
const Value *Builder::squeeze(const Value *value, ArrayRef<int64_t> axes) { return withAxes("Squeeze", value, axes); }

const Value *Builder::concat(ArrayRef<const Value *> values, int64_t axis) {
  return values.size() == 1 ? values.front() : op("Concat", values, rewriter_.intAttribute("axis", axis));
}

const Value *Builder::reduce(StringRef name, const Value *value, ArrayRef<int64_t> axes, bool keepsAxes) {
  Attribute keep = rewriter_.intAttribute("keepdims", keepsAxes);
  return opset() >= (name == "ReduceSum" ? 13 : 18) ? op(name, {value, ints(axes)}, keep)
                                                    : op(name, value, {rewriter_.intsAttribute("axes", axes), keep});
}

const Value *Builder::transpose(const Value *value, ArrayRef<int64_t> order) {
  return op("Transpose", value, rewriter_.intsAttribute("perm", order));
}

const Value *Builder::axisSize(const Value *value, int64_t axis) {
  return op("Gather", {op("Shape", value), ints(axis)});
}

const Value *Builder::filled(const Value *shape, ElemType elem, double value) {
  return op("ConstantOfShape", shape,
            rewriter_.tensorAttribute("value", makeNumberTensor(rewriter_.arena(), elem, 1, value)));
}

const Value *Builder::countUpTo(const Value *count) {
  if (opset() >= 11)
    return op("Range", {intScalar(0), squeeze(count, 0), intScalar(1)});
  return squeeze(op("NonZero", filled(count, ElemType::Int64, 1)), 0);
}

void replaceNode(Rewriter &rewriter, const Node &node, function_ref<const Value *(Builder &)> build) {
  Builder builder = Builder::before(rewriter, node);
  const Value *standIn = build(builder), &result = *node.result();
  rewriter.setResults(node, {});
  builder.define(result, standIn);
  rewriter.rename(*result.producer, node.name);
  rewriter.copyUnmodelledFields(node, *result.producer);
  replaceOperands(rewriter, node, {});
  rewriter.erase(node);
}

void wrapOperand(Rewriter &rewriter, const Node &node, size_t index,
                 function_ref<const Value *(Builder &, const Value *)> build) {
  Builder builder = Builder::before(rewriter, node);
  replaceOperand(rewriter, node, index, build(builder, node.operand(index)));
}

void wrapResult(Rewriter &rewriter, const Node &node, size_t index,
                function_ref<const Value *(Builder &, const Value *)> build) {
  const Value *result = node.result(index);
  if (!result)
    return;
  Builder builder = Builder::after(rewriter, node);
  builder.define(*result, build(builder, &rewriter.detachResult(node, index)));
}

void castOperand(Rewriter &rewriter, const Node &node, size_t index, ElemType to) {
  wrapOperand(rewriter, node, index, [&](Builder &builder, const Value *value) { return builder.cast(value, to); });
}

void castResult(Rewriter &rewriter, const Node &node, size_t index, ElemType to) {
  wrapResult(rewriter, node, index, [&](Builder &builder, const Value *value) { return builder.cast(value, to); });
}

void eraseIfUnusedConstant(Rewriter &rewriter, const Value *value) {
  if (!value || value->isUsed() || value->graph->hasOpaqueReferences || rewriter.model().hasTrainingInfo)
    return;
  if (value->kind == Value::Kind::Initializer)
    rewriter.undefine(*value);
  else if (value->producer && value->producer->is("Constant") && value->producer->results.size() == 1)
    rewriter.erase(*value->producer);
}

void eraseIfUnused(Rewriter &rewriter, const Node *node) {
  for (SmallVector<const Node *> pending{node}; !pending.empty();) {
    const Node *next = pending.pop_back_val();
    if (!next || !next->graph || next->hasSubgraphs ||
        llvm::any_of(next->results, [](const Value *result) { return result && result->isUsed(); }))
      continue;
    for (const Use &use : next->operands)
      pending.push_back(use.value ? use.value->producer : nullptr);
    replaceOperands(rewriter, *next, {});
    rewriter.erase(*next);
  }
}

void replaceOperand(Rewriter &rewriter, const Node &node, size_t index, const Value *value) {
  const Value *old = node.operand(index);
  rewriter.setOperand(node, index, value);
  eraseIfUnusedConstant(rewriter, old);
}

void replaceOperands(Rewriter &rewriter, const Node &node, ArrayRef<const Value *> values) {
  SmallVector<const Value *> old = node.operandValues();
  rewriter.setOperands(node, values);
  for (const Value *value : old)
    eraseIfUnusedConstant(rewriter, value);
}

} // namespace onnxlint
