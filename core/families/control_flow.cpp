#include "core/analysis/data_dependence.h"
#include "core/families/families.h"

namespace onnxlint::families {
namespace {

using Reach = Inference::Reach;
using Facts = SmallVector<Fact, 4>;

[[noreturn]] void failSignature(OpContext &op, StringRef attribute, const std::string &problem) {
  op.fail({.kind = Fault::Kind::SubgraphSignature,
           .message = str("the {0} \"{1}\" of {2} {3}", attribute, op.attribute(attribute)->asGraph()->name,
                          *op.node.op, problem),
           .attribute = attribute});
}

const Graph &subgraph(OpContext &op, StringRef attribute, size_t inputs, size_t outputs) {
  const Graph &graph = *op.attribute(attribute)->asGraph();
  // Before IR 4, a subgraph lists its initializers among its inputs.
  if (graph.inputs.size() < inputs || llvm::any_of(llvm::drop_begin(graph.inputs, inputs),
                                                   [](const Declaration *extra) { return !extra->value->initializer; }))
    failSignature(op, attribute, str("declares {0}, but is passed {1}", counted(graph.inputs.size(), "input"), inputs));
  if (graph.outputs.size() != outputs)
    failSignature(op, attribute, str("has {0}, but must give {1}", counted(graph.outputs.size(), "output"), outputs));
  return graph;
}

bool typesConflict(DataType a, DataType b) {
  // An optional accepts what it would hold.
  auto bare = [](Container container) {
    return container == Container::Optional           ? Container::Tensor
           : container == Container::OptionalSequence ? Container::Sequence
                                                      : container;
  };
  return a.known() && b.known() && (a.elem != b.elem || bare(a.container) != bare(b.container));
}

/// For a condition that compares two sizes: when it is true, and when false, as far as a requirement can say that.
std::array<std::optional<Requirement>, 2> sizeConditions(OpContext &op) {
  using enum Requirement::Relation;
  const Node *test = op.node.operand(0) ? op.node.operand(0)->producer : nullptr;
  if (!test || operationOf(*test) != Operation::Compare)
    return {};
  auto sizeAt = [&](size_t index) {
    const Fact &fact = op.inference.instance()[test->operand(index)];
    return fact.values.size() == 1 && fact.denominator == 1 ? fact.values.front() : Dim();
  };
  Dim low = sizeAt(0), high = sizeAt(1);
  if (!dependsOnInputsAlone(low) || !dependsOnInputsAlone(high))
    return {};
  if (test->is("Equal"))
    return {Requirement{Equal, low, high}, Requirement{AtMost, 1, max(low - high, high - low)}};
  if (test->op->name.starts_with("Greater"))
    std::swap(low, high);
  if (!test->op->name.ends_with("OrEqual"))
    low = low + 1;
  return {Requirement{AtMost, low, high}, Requirement{AtMost, high + 1, low}};
}

Reach reachOfOpen(const Value *condition) { return dependsOnData(condition, false) ? Reach::ByData : Reach::Perhaps; }

void inferIf(OpContext &op) {
  const Graph &thenBranch = subgraph(op, "then_branch", 0, op.resultCount()),
              &elseBranch = subgraph(op, "else_branch", 0, op.resultCount());
  op.expectOneElement(0);
  std::optional<int64_t> condition = op.scalar(0).constant();
  auto inferDecided = [&](const Graph &branch, bool isTaken) {
    return op.inference.inferGraph(branch, {}, isTaken ? Reach::Always : Reach::Never);
  };
  auto [yes, no] =
      condition ? std::array{inferDecided(thenBranch, *condition != 0), inferDecided(elseBranch, *condition == 0)}
                : op.inference.inferEither(op.node, {&thenBranch, &elseBranch}, reachOfOpen(op.node.operand(0)),
                                           sizeConditions(op));
  for (size_t index = 0; index < op.resultCount(); ++index) {
    if (typesConflict(yes[index].type, no[index].type))
      failSignature(
          op, "else_branch",
          str("gives {0} as output {1}, but the then_branch gives {2}", no[index].type, index, yes[index].type));
    op.out(index) = !condition ? either(op, yes[index], no[index]) : *condition != 0 ? yes[index] : no[index];
  }
}

/// Finds what holds of a Loop's carried values in every iteration. They follow the counter and the condition among the
/// body's inputs, and the condition among its outputs. Returns the body's outputs.
Facts iterate(OpContext &op, const Graph &body, Facts &inputs, Reach reach) {
  constexpr int kWidenings = 3;
  std::vector<Fault> &faults = op.inference.instance().faults;
  size_t faultsBefore = faults.size();
  MutableArrayRef<Fact> carried = MutableArrayRef(inputs).drop_front(2);
  for (int round = 0;; ++round) {
    bool givesUp = round == kWidenings || !op.inference.canRevisit();
    if (givesUp)
      for (Fact &fact : carried)
        fact = {fact.type};
    uint32_t firstAtom = op.inference.dims().nextAtomId();
    Facts outputs = op.inference.inferIteration(body, inputs, round == 0 ? reach : Reach::Revisited);
    bool isStable = true;
    for (auto [index, before] : llvm::enumerate(carried)) {
      const Fact &after = outputs[1 + index];
      if (typesConflict(before.type, after.type))
        failSignature(op, "body", str("turns carried value {0} from {1} into {2}", index, before.type, after.type));
      // A symbol made by widening stands for any size already.
      auto covers = [&](Dim a, Dim b) {
        return a == b || !a.known() ||
               (round > 0 && a.asSymbol() && a.asSymbol()->kind == Atom::Kind::Opaque &&
                a.asSymbol()->source == op.node.result() && a.asSymbol()->id < firstAtom);
      };
      bool isEmptySequence = before.sequence && before.sequence->length == 0;
      if (!isEmptySequence &&
          (!before.ranked || (after.ranked && std::ranges::equal(before.shape, after.shape, covers))))
        continue;
      before = either(op, before, after);
      // What one iteration's data decided does not carry over to the next.
      if (llvm::any_of(before.shape, [&](Dim size) {
            return size.isSymbolic() && !before.type.isTensor() && symbolsOf(size).back()->id >= firstAtom;
          }))
        before = {before.type};
      isStable = false;
    }
    if (isStable || givesUp)
      return outputs;
    // Under `if i > 0`, a carried value never has the shape of its placeholder.
    faults.erase(std::remove_if(faults.begin() + static_cast<ptrdiff_t>(faultsBefore), faults.end(),
                                std::mem_fn(&Fault::isOfFirstIteration)),
                 faults.end());
  }
}

void setStacked(OpContext &op, size_t index, const Fact &item, Dim count, int64_t axis) {
  op.out(index).type = item.type;
  if (!item.ranked)
    return;
  Shape shape(item.shape);
  shape.insert(shape.begin() + op.axis(axis, shape.size() + 1, "scan_output_axes"), count);
  op.setShape(shape, index);
}

/// Whether each iteration appends one item to this carried sequence.
bool appendsOne(const Graph &body, size_t carriedIndex) {
  const Node *producer = body.outputs[carriedIndex + 1]->value->producer;
  return producer && producer->is("SequenceInsert") && producer->operand(0) == body.inputs[carriedIndex + 2]->value;
}

bool keepsCondition(OpContext &op, const Graph &body, const Fact &condition) {
  const Value *value = body.outputs.front()->value;
  if (value->producer && value->producer->is("Identity"))
    value = value->producer->operand(0);
  return (!op.has(1) || op.scalar(1) == 1) && (value == body.inputs[1]->value || condition.scalar() == 1);
}

Reach reachOfFirstIteration(OpContext &op) {
  Reach reach = Reach::Always;
  // The trip count, and the condition.
  for (size_t index : {0, 1})
    if (Interval range = op.scalar(index).range(); op.has(index) && range.low < 1)
      reach = std::max(reach, range.high < 1 ? Reach::Never : reachOfOpen(op.node.operand(index)));
  return reach;
}

void inferLoop(OpContext &op) {
  size_t carried = std::max<size_t>(op.operandCount(), 2) - 2;
  if (op.resultCount() < carried)
    failSignature(
        op, "body",
        str("carries {0}, but the node has {1}", counted(carried, "value"), counted(op.resultCount(), "result")));
  const Graph &body = subgraph(op, "body", carried + 2, op.resultCount() + 1);
  op.expectOneElement(0);
  op.expectOneElement(1);
  Facts inputs;
  // ONNX Runtime passes the counter and the condition as scalars or as vectors, whichever the body declares.
  for (ElemType elem : {ElemType::Int64, ElemType::Bool}) {
    std::optional<ArrayRef<Axis>> declared = body.inputs[inputs.size()]->shape();
    inputs.push_back({.type = DataType::tensor(elem),
                      .ranked = declared.has_value(),
                      .shape = op.inference.arena().copy(Shape(declared && !declared->empty() ? 1 : 0, 1))});
  }
  if (std::optional<ArrayRef<Axis>> declared = body.inputs[1]->shape();
      declared && op.ranked(1) && declared->size() != op.rank(1))
    op.reportIfInferred({.kind = Fault::Kind::OperandRank,
                         .message = str("Loop has the condition {0}, but its body declares one of rank {1}", op.in(1),
                                        declared->size()),
                         .operand = 1,
                         .remedy = {Remedy::Kind::ReshapeOperand, true, SmallVector<int64_t, 4>(declared->size(), 1)}},
                        1);
  // A loop that nothing can stop early counts all the way.
  if (Dim trips = op.scalar(0); trips.known() && keepsCondition(op, body, {}))
    inputs.front().extent = op.inference.arena().make(Extent{0, trips - 1});
  for (size_t index = 0; index < carried; ++index) {
    const Fact &initial = op.in(index + 2);
    inputs.push_back(initial.typeAndShape());
    if (initial.sequence && initial.sequence->length == 0)
      inputs.back().sequence = initial.sequence;
  }
  uint32_t firstAtom = op.inference.dims().nextAtomId();
  Facts outputs = iterate(op, body, inputs, reachOfFirstIteration(op));
  if (outputs.front().type.known() && outputs.front().type != DataType::tensor(ElemType::Bool))
    failSignature(op, "body", str("gives {0} as its condition, which must be bool", outputs.front().type));
  Dim trips = keepsCondition(op, body, outputs.front()) ? op.scalar(0) : op.dataDependentSize(0);
  trips = trips.isNonNegative() ? trips : max(trips, 0);
  for (size_t index = 0; index < carried; ++index) {
    Fact &result = op.out(index) = (trips == 0 ? op.in(index + 2) : inputs[index + 2]).typeAndShape();
    if (outputs[index + 1].type.known())
      result.type = outputs[index + 1].type;
    if (const SequenceFact *initial = op.in(index + 2).sequence; initial && appendsOne(body, index))
      result.sequence = op.inference.arena().make(SequenceFact{initial->length + trips});
  }
  // After no iteration, a runtime makes up the sizes of the items.
  bool mayBeMadeUp = op.inference.servesRewrite() && trips.range().low < 1;
  for (size_t index = carried; index < op.resultCount(); ++index) {
    Fact item = outputs[index + 1].typeAndShape();
    Shape sizes(item.shape);
    // A size that changes with the iteration is not that of a carried value after the last.
    for (Dim &size : sizes)
      if (size.isSymbolic() && symbolsOf(size).back()->id >= firstAtom)
        size = {};
    item.shape = sizes;
    item.ranked &= !mayBeMadeUp;
    setStacked(op, index, item, trips, 0);
  }
}

void inferScan(OpContext &op) {
  // Opset 8 has a batch axis and a sequence_lens operand; its results' shapes are not followed.
  size_t first = op.schema.since < 9 ? 1 : 0, count = op.operandCount() - first;
  int64_t scanned = op.intAttribute("num_scan_inputs");
  if (scanned < 1 || static_cast<size_t>(scanned) > count || count - scanned > op.resultCount())
    op.failAttribute("num_scan_inputs", str("num_scan_inputs = {0} does not fit the operands and results", scanned));
  size_t states = count - scanned;
  const Graph &body = subgraph(op, "body", count, op.resultCount());
  for (StringRef name :
       {"directions", "scan_input_axes", "scan_input_directions", "scan_output_axes", "scan_output_directions"}) {
    size_t wanted = name.contains("output") ? op.resultCount() - states : scanned;
    if (name.ends_with("directions"))
      op.expectAttributeIn(name, {0, 1});
    if (op.attribute(name) && op.intsAttribute(name).size() != wanted)
      op.failAttribute(name, str("{0} needs {1} entries", name, wanted));
  }
  auto entry = [&](StringRef name, size_t index) {
    return op.attribute(name) ? op.intsAttribute(name)[index - states] : 0;
  };
  Facts inputs;
  Dim batch, steps;
  for (size_t index = 0; index < count; ++index) {
    Fact &input = inputs.emplace_back(op.in(index + first).typeAndShape());
    if (first && input.ranked) {
      op.expectRank(index + first, 1, limits::kRank);
      batch = op.equal(batch, input.shape.front(), index + first, "the batch sizes");
      input.shape = input.shape.drop_front();
    }
    if (index < states || !input.ranked)
      continue;
    Shape shape(input.shape);
    size_t axis = op.axis(entry("scan_input_axes", index), shape.size(), "scan_input_axes");
    steps = op.equal(steps, shape[axis], index + first, "the lengths of the scanned operands");
    shape.erase(shape.begin() + axis);
    input.shape = op.inference.arena().copy(shape);
  }
  Facts outputs = op.inference.inferIteration(body, inputs, Reach::Always);
  // Unlike a Loop's, the states keep their shapes.
  for (size_t index = 0; index < states; ++index) {
    if (typesConflict(inputs[index].type, outputs[index].type))
      failSignature(op, "body",
                    str("turns carried value {0} from {1} into {2}", index, inputs[index].type, outputs[index].type));
    if (outputs[index].ranked && !first)
      op.expectShape(index, outputs[index].shape);
  }
  for (size_t index = 0; index < op.resultCount(); ++index)
    if (index < states || first)
      op.out(index) = first ? Fact{outputs[index].type} : inputs[index];
    else
      setStacked(op, index, outputs[index], steps, entry("scan_output_axes", index));
}

void inferSequenceMap(OpContext &op) {
  const Graph &body = subgraph(op, "body", op.operandCount(), op.resultCount());
  Facts inputs;
  for (size_t index = 0; index < op.operandCount(); ++index)
    inputs.emplace_back(op.in(index).typeAndShape()).type = DataType::tensor(op.in(index).elem());
  for (auto [index, output] : llvm::enumerate(op.inference.inferGraph(body, inputs, Reach::Always)))
    op.out(index).type = output.type.isTensor() ? DataType{Container::Sequence, output.elem()} : DataType{};
}

} // namespace

ArrayRef<Entry> controlFlow() {
  static constexpr Entry kEntries[] = {
      {"If", inferIf}, {"Loop", inferLoop}, {"Scan", inferScan}, {"SequenceMap", inferSequenceMap}};
  return kEntries;
}

} // namespace onnxlint::families
