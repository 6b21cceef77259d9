// Valid nodes that a kernel refuses for their attributes or shapes.

#include "core/analysis/shapes/op_context.h"
#include "targets/onnxruntime/onnxruntime.h"

namespace onnxlint::targets::onnxruntime {

namespace {

constexpr Fault::Kind kRestricted = Fault::Kind::RuntimeRestriction;

void restrictPool(OpContext &op) {
  ArrayRef<int64_t> kernel = op.intsAttribute("kernel_shape"), pads = op.intsAttribute("pads");
  for (auto [index, pad] : llvm::enumerate(pads.size() == 2 * kernel.size() ? pads : ArrayRef<int64_t>()))
    if (int64_t size = kernel[index % kernel.size()]; size > 0 && pad >= size)
      return op.report({.kind = kRestricted,
                        .message = str("{0} has pads = {1}, which must be smaller than its kernel {2}", *op.node.op,
                                       listed(pads), listed(kernel)),
                        .attribute = "pads"});
}

void restrictRecurrent(OpContext &op) {
  constexpr size_t kRecurrence = 2;
  if (Dim stored = op.dim(kRecurrence, op.node.op->inDefaultDomain ? 2 : 1); !op.attribute("hidden_size"))
    op.report({.kind = kRestricted,
               .message = str("{0} has no hidden_size", *op.node.op),
               .attribute = "hidden_size",
               .remedy = stored.isConstant() ? Remedy{Remedy::Kind::SetInt, true, {stored.offset()}} : Remedy{}});
  if (op.intAttribute("layout") == 1)
    op.report({.kind = kRestricted,
               .message = str("ONNX Runtime does not run {0} with the batch axis first", *op.node.op),
               .attribute = "layout",
               .failsAtLoad = true});
}

/// It interpolates the last two or three axes, or the middle two of four.
void restrictResize(OpContext &op) {
  constexpr size_t kSizes = 3;
  ArrayRef<Dim> result = op.out().shape;
  if (op.stringAttribute("mode") == "nearest" || result.size() < 4 || result.size() != op.rank(0))
    return;
  auto changes = [&](size_t axis) {
    return (result[axis] - op.dim(0, axis)).isConstant() && result[axis] != op.dim(0, axis);
  };
  if (!changes(0) && !(changes(1) && (result.size() == 5 || result[3] != op.dim(0, 3))))
    return;
  Remedy remedy;
  if (std::optional<SmallVector<int64_t>> stated = op.in(kSizes).ints();
      stated && stated->size() == result.size() && op.dim(0, 1).isConstant() && !changes(0)) {
    remedy = {Remedy::Kind::SetOperand, false, llvm::to_vector<4>(*stated)};
    remedy.values[1] = op.dim(0, 1).offset();
  }
  bool hasSizes = op.has(kSizes) && op.in(kSizes).elementCount() != 0;
  op.report({.kind = kRestricted,
             .message = str("{0} interpolates {1} to {2}, which changes the batch or channel axis", *op.node.op,
                            op.in(0), listed(result)),
             .operand = op.schema.since < 11 ? 1
                        : hasSizes           ? kSizes
                                             : kSizes - 1,
             .remedy = remedy});
}

void restrictLinearClassifier(OpContext &op) {
  if (op.attributeLength("intercepts") == 0)
    op.report({.kind = kRestricted, .message = "LinearClassifier has no intercepts", .attribute = "intercepts"});
}

/// It lays each false child out right after its parent, so only true children can be shared.
void restrictTrees(OpContext &op) {
  const Attribute *modes = op.attribute("nodes_modes");
  DenseSet<std::pair<int64_t, int64_t>> reached;
  for (auto [mode, tree, child] : llvm::zip(modes ? modes->strings() : ArrayRef<StringRef>(),
                                            op.intsAttribute("nodes_treeids"), op.intsAttribute("nodes_falsenodeids")))
    if (mode != "LEAF" && !reached.insert({tree & INT32_MAX, child & INT32_MAX}).second)
      return op.report({.kind = kRestricted,
                        .message = str("node {0} of tree {1} is reached by two branches", child, tree),
                        .attribute = "nodes_falsenodeids"});
}

} // namespace

Restriction Release::restrictionOn(const Operator &op) const {
  constexpr std::tuple<StringRef, StringRef, Restriction> kRestrictions[] = {
      {"", "AveragePool", restrictPool},
      {"", "LpPool", restrictPool},
      {"", "MaxPool", restrictPool},
      {kMicrosoftDomain, "QLinearAveragePool", restrictPool},
      {"", "GRU", restrictRecurrent},
      {"", "LSTM", restrictRecurrent},
      {"", "RNN", restrictRecurrent},
      {kMicrosoftDomain, "DynamicQuantizeLSTM", restrictRecurrent},
      {"", "Resize", restrictResize},
      {"", "Upsample", restrictResize},
      {kMlDomain, "LinearClassifier", restrictLinearClassifier},
      {kMlDomain, "TreeEnsembleClassifier", restrictTrees},
      {kMlDomain, "TreeEnsembleRegressor", restrictTrees},
  };
  for (auto [domain, name, check] : kRestrictions)
    if (op.name == name && canonicalDomain(op.domain) == domain)
      return check;
  return nullptr;
}

} // namespace onnxlint::targets::onnxruntime
