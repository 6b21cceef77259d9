#include "core/analysis/declared_type.h"
#include "core/families/families.h"
#include "core/ops/onnx_bridge.h"

namespace onnxlint::families {
namespace {

using bridge::isTame;

const Tensor *tameData(OpContext &op, size_t index) {
  const Fact &fact = op.in(index);
  std::optional<SmallVector<int64_t>> values = fact.hasValues && isInteger(fact.elem()) ? fact.ints() : std::nullopt;
  bool isAxis = op.role(index).starts_with("\"ax");
  if (!values || !llvm::all_of(*values, [&](int64_t value) { return isTame(value) && (value > 0 || isAxis); }))
    return nullptr;
  auto dims = llvm::to_vector(llvm::map_range(fact.shape, [](Dim size) { return size.offset(); }));
  return makeIntTensor(op.inference.arena(), fact.elem(), dims, *values);
}

/// Any size that ONNX must not see goes in as a name: its index in `named`.
bridge::Inferred askOnnx(OpContext &op, Shape &named) {
  if (!op.schema.isStandard() || !bridge::hasSmallAttributes(op.attributes))
    return {};
  Arena &arena = op.inference.arena();
  auto toAxis = [&](Dim size, Arena &) {
    if (size.isConstant() && size.offset() > 0 && isTame(size.offset()))
      return Axis{.size = size.offset()};
    const Dim *known = llvm::find(named, size);
    if (known == named.end())
      known = &named.emplace_back(size);
    return Axis{.name = arena.save(std::to_string(known - named.begin()))};
  };
  SmallVector<bridge::Operand> operands(op.operandCount());
  for (auto [index, operand] : llvm::enumerate(operands)) {
    if (op.has(index) && !op.in(index).type.known())
      return {};
    if (op.has(index))
      operand = {arena.make(typeFor(op.in(index), arena, toAxis)), tameData(op, index)};
  }
  return bridge::infer(op.node, op.schema, op.attributes, operands, arena);
}

} // namespace

void inferWithOnnx(OpContext &op) {
  Shape named;
  bridge::Inferred inferred = askOnnx(op, named);
  if (!inferred.refusal.empty())
    op.fail({.kind = Fault::Kind::RejectedByOnnx,
             .message = str("ONNX's inference rejects this {0}: {1}", *op.node.op,
                            StringRef(inferred.refusal).split("] ").second)});
  for (auto [index, type] : llvm::enumerate(inferred.results)) {
    if (type && type->dataType().known())
      op.out(index).type = type->dataType();
    if (!type || !type->shape)
      continue;
    op.setShape(llvm::to_vector<6>(llvm::map_range(*type->shape,
                                                   [&](const Axis &axis) {
                                                     size_t position = 0;
                                                     return axis.size ? Dim(*axis.size)
                                                            : !axis.name.getAsInteger(10, position) &&
                                                                    position < named.size()
                                                                ? named[position]
                                                                : Dim();
                                                   })),
                index);
  }
}

} // namespace onnxlint::families

bool onnxlint::isRefusedByOnnx(OpContext &op) {
  Shape named;
  return !op.node.hasSubgraphs && !families::askOnnx(op, named).refusal.empty();
}
