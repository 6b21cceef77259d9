#include "tests/fuzz/mutations.h"

#include "core/ir/builder.h"
#include "core/ops/schema_table.h"
#include "targets/onnxruntime/onnxruntime.h"

#include <map>

namespace onnxlint::fuzz {
namespace {

const Target &runtime() {
  static const targets::onnxruntime::Release kRelease(26);
  return kRelease;
}

class Mutator {
public:
  Mutator(Rewriter &rewriter, std::mt19937 &random) : rewriter_(rewriter), random_(random) {
    forEachGraph(rewriter.model(), [&](const Graph &graph) {
      llvm::append_range(nodes_, llvm::make_pointer_range(graph.nodes));
      llvm::append_range(declarations_,
                         llvm::concat<const Declaration *const>(graph.inputs, graph.outputs, graph.annotations));
    });
  }

  void run() {
    if (nodes_.empty() || declarations_.empty())
      return;
    const Node &node = *pick(nodes_);
    switch (below(12)) {
    case 0: return rewriter_.setOpset(node.function(), "", 5 + below(25));
    case 1: return rewriter_.setOperand(node, below(node.operands.size() + 1), below(5) ? someValue(node) : nullptr);
    case 2:
      return rewriter_.setOperand(node, below(node.operands.size() + 1),
                                  Builder::before(rewriter_, node).constant(someTensor()));
    case 3: return rewriter_.setOperands(node, ArrayRef<const Value *>(node.operandValues()).take_front(below(4)));
    case 4:
      return node.attributes.empty() ? rewriter_.erase(node)
                                     : rewriter_.removeAttribute(node, pick(node.attributes).name);
    case 5: return setSomeAttribute(node);
    case 6: return rewriter_.setType(*pick(declarations_), someType());
    case 7: return node.result() ? rewriter_.rename(*node.result(), someValue(node)->name) : void();
    case 8: return rewriter_.setResults(node, node.results.take_front(below(2)));
    case 9:
      return void(rewriter_.declare(*node.graph, below(2) ? Declaration::Role::Output : Declaration::Role::Annotation,
                                    *someValue(node), rewriter_.arena().make(someType())));
    default: return addSomeNode(node);
    }
  }

private:
  int64_t below(size_t limit) { return static_cast<int64_t>(random_() % limit); }
  template <class Range> auto pick(const Range &items) -> std::remove_cvref_t<decltype(items[0])> {
    return items[below(items.size())];
  }

  int64_t someInt() {
    constexpr std::array<int64_t, 8> kExtremes{INT64_MIN,        INT64_MAX,        INT32_MAX, INT32_MIN,
                                               int64_t{1} << 32, int64_t{1} << 62, 65536,     64};
    return below(12) ? below(8) - 2 : pick(kExtremes);
  }
  SmallVector<int64_t> someInts(size_t count) {
    SmallVector<int64_t> values(count);
    std::ranges::generate(values, [&] { return someInt(); });
    return values;
  }
  ElemType someElem() {
    using enum ElemType;
    return pick(std::array{Int64, Int64, Int64, Float, Float, Float, Int32, Float16, Double, Bool, UInt8, BFloat16});
  }

  const Value *someValue(const Node &near) {
    std::vector<const Value *> values{&rewriter_.addValue(*near.graph, "undefined")};
    for (const Graph *graph = near.graph; graph; graph = graph->parent())
      forEachDefinition(*graph, [&](const Value &value) { values.push_back(&value); });
    return pick(values);
  }

  const Tensor *someTensor() {
    SmallVector<int64_t> dims(pick(std::array{0, 1, 1, 1, 2, 4}));
    std::ranges::generate(dims, [&] { return below(5); });
    return makeIntTensor(rewriter_.arena(), someElem(), dims,
                         someInts(Tensor{.dims = dims}.elementCount().value_or(0)));
  }

  Type someType() {
    SmallVector<Axis, 4> axes(below(5));
    for (Axis &axis : axes)
      axis = below(2) ? Axis{.size = someInt()}
                      : Axis{.name = pick(std::array<StringRef, 5>{"n", "m", "n + m", "None", ""})};
    return {.kind = Type::Kind::Tensor, .elem = someElem(), .shape = rewriter_.arena().copy(axes)};
  }

  const Schema *schemaOf(const Node &node) {
    StringRef domain = canonicalDomain(node.op->domain);
    int64_t opset = node.function().opset(domain).value_or(1);
    const Schema *schema = schemas::standard(domain, node.op->name, opset);
    return schema ? schema : runtime().ownSchema(domain, node.op->name, opset);
  }

  void setAttribute(const Node &node, const Schema::AttributeSpec &spec) {
    constexpr std::array<StringRef, 10> kWords{"linear",    "nearest",   "SAME_UPPER", "VALID", "bidirectional",
                                               "ij,jk->ik", "...i->...", "reflect",    "LEAF",  "asymmetric"};
    switch (below(20) ? spec.kind : AttrKind::Int) {
    case AttrKind::Int: return rewriter_.setAttribute(node, rewriter_.intAttribute(spec.name, someInt()));
    case AttrKind::Ints: return rewriter_.setAttribute(node, rewriter_.intsAttribute(spec.name, someInts(below(5))));
    case AttrKind::Float:
      return rewriter_.setAttribute(node, rewriter_.floatAttribute(spec.name, static_cast<float>(someInt()) / 2));
    case AttrKind::Floats:
      return rewriter_.setAttribute(node,
                                    rewriter_.attribute<float>(spec.name, spec.kind, SmallVector<float>(below(5), 2)));
    case AttrKind::String: return rewriter_.setAttribute(node, rewriter_.stringAttribute(spec.name, pick(kWords)));
    case AttrKind::Tensor: return rewriter_.setAttribute(node, rewriter_.tensorAttribute(spec.name, someTensor()));
    default: return;
    }
  }

  void setSomeAttribute(const Node &node) {
    if (const Schema *schema = schemaOf(node); schema && !schema->attributes.empty())
      setAttribute(node, pick(schema->attributes));
  }

  /// Any operator, in the form that its schema asks for, so that it reaches its shape function.
  void addSomeNode(const Node &before) {
    StringRef domain = pick(std::array<StringRef, 8>{"", "", "", "", "", "", kMlDomain, kMicrosoftDomain});
    static std::map<StringRef, std::vector<StringRef>> names;
    if (!names.contains(domain))
      names[domain] = domain == kMicrosoftDomain ? runtime().ownOperators(domain) : schemas::names(domain);
    const Operator &op = rewriter_.op(pick(names[domain]), domain);
    if (!before.function().opset(domain))
      rewriter_.setOpset(before.function(), domain, 1);
    const Node &node = rewriter_.insert(*before.graph, &before, op, {});
    const Schema *schema = schemaOf(node);
    for (size_t index = 0; schema && index < schema->inputs.size() && (index < schema->minInputs || below(2)); ++index)
      rewriter_.setOperand(node, index,
                           below(2) ? someValue(node) : Builder::before(rewriter_, node).constant(someTensor()));
    for (const Schema::AttributeSpec &spec : schema ? ArrayRef(schema->attributes) : ArrayRef<Schema::AttributeSpec>())
      if (spec.required || below(4) == 0)
        setAttribute(node, spec);
    SmallVector<const Value *> results(schema ? std::max<size_t>(schema->minOutputs, 1) : 1);
    std::ranges::generate(results, [&] { return &rewriter_.addValue(*before.graph, rewriter_.freshName("v")); });
    rewriter_.setResults(node, results);
    if (!before.operands.empty())
      rewriter_.setOperand(before, below(before.operands.size()), results.front());
  }

  Rewriter &rewriter_;
  std::mt19937 &random_;
  std::vector<const Node *> nodes_;
  std::vector<const Declaration *> declarations_;
};

} // namespace

void mutate(Rewriter &rewriter, std::mt19937 &random) { Mutator(rewriter, random).run(); }

} // namespace onnxlint::fuzz
