#include "core/analysis/data_dependence.h"
#include "core/analysis/ranges/input_trace.h"
#include "passes/static_squeeze.h"

#include <llvm/ADT/MapVector.h>

namespace onnxlint::rules::data_dependent_count {
namespace {

/// A threshold that is taken from the scores, such as their maximum, lets some pass.
bool isSetBeforehand(const RuleContext &context, const Value *threshold) {
  const Value *source = beforeLayoutChanges(threshold);
  return source && context.fact(source).elementCount() == 1 &&
         (context.fact(source).constant || source->kind == Value::Kind::Input);
}

/// A threshold on scores may let any number pass. A mask of integers may always mark the same number.
bool mayFindAnyNumber(const RuleContext &context, const Value *value, int depth = 0) {
  constexpr int kDeepest = 4;
  value = beforeLayoutChanges(value);
  const Node *node = value ? value->producer : nullptr;
  if (!node || depth == kDeepest)
    return false;
  if (operationOf(*node) == Operation::Compare)
    return !node->is("Equal") && isFloat(context.operandFact(*node, 0).elem()) && dependsOnData(value, true) &&
           llvm::any_of(node->operands, [&](const Use &use) { return isSetBeforehand(context, use.value); });
  return node->is("And") &&
         llvm::any_of(node->operands, [&](const Use &use) { return mayFindAnyNumber(context, use.value, depth + 1); });
}

bool isThreshold(const RuleContext &context, const Node &source) {
  constexpr size_t kScoreThreshold = 4;
  if (source.is("NonMaxSuppression"))
    return source.operand(kScoreThreshold) && context.operandFact(source, kScoreThreshold).scalar() > 0;
  return (source.is("NonZero") || source.is("Compress")) &&
         mayFindAnyNumber(context, source.operand(source.is("Compress") ? 1 : 0));
}

/// The node that decides a size of this one's operands, or of what a Squeeze before it was given.
std::pair<const Node *, const Node *> findSource(const RuleContext &context, const Node &node) {
  constexpr size_t kLongestSearch = 64;
  SmallVector<const Node *> pending{&node};
  for (size_t next = 0; next < std::min(pending.size(), kLongestSearch); ++next)
    for (const Use &use : pending[next]->operands) {
      const Fact &fact = context.fact(use.value);
      for (Dim size : llvm::concat<const Dim>(fact.shape, fact.values))
        for (const Atom *symbol : symbolsOf(size))
          if (symbol->kind == Atom::Kind::DataDependent && symbol->source && symbol->source->producer)
            return {symbol->source->producer, pending[next]};
      if (use.value && use.value->producer && !(fact.ranked && llvm::all_of(fact.shape, dependsOnInputsAlone)))
        pending.push_back(use.value->producer);
    }
  return {};
}

void offerFix(const RuleContext &context, Diagnostic &diagnostic, const Node &node, int64_t count) {
  constexpr int64_t kFirstOpsetWithIntegerMin = 12;
  ArrayRef<Dim> shape = context.operandFact(node, 0).shape;
  std::optional<SmallVector<int64_t>> target = context.operandFact(node, 1).ints();
  if (node.is("Split") && node.results.size() == 1 && node.result()) {
    diagnostic.fix(Safety::Unsafe, "remove the Split, which has one piece", [&node](Rewriter &rewriter) {
      replaceNode(rewriter, node, [&](Builder &) { return node.operand(0); });
    });
  } else if (count == 1 && isSqueezeWithoutAxes(node)) {
    offerStaticSqueeze(context, diagnostic, node);
  } else if (node.is("TopK") && node.function().opset() >= kFirstOpsetWithIntegerMin) {
    diagnostic.fix(Safety::Unsafe, "take no more than there are", [&node](Rewriter &rewriter) {
      wrapOperand(rewriter, node, 1, [&](Builder &builder, const Value *k) {
        return builder.op("Min", {k, builder.axisSize(node.operand(0), node.intAttribute("axis", -1))});
      });
    });
  } else if (node.is("Reshape") && target && !target->empty() && !llvm::is_contained(*target, -1)) {
    // The entry that stands where the count does, if the others make up the rest.
    const Dim *counted = llvm::find_if_not(shape, dependsOnInputsAlone);
    for (auto [index, entry] : llvm::enumerate(*target))
      if (counted != shape.end() && entry > 1 &&
          product(ArrayRef(shape.begin(), counted)) == product(Shape(target->begin(), target->begin() + index))) {
        entry = -1;
        diagnostic.fix(Safety::Unsafe, str("reshape to {0}", listed(*target)), [&node, target](Rewriter &rewriter) {
          wrapOperand(rewriter, node, 1, [&](Builder &builder, const Value *) { return builder.ints(*target); });
        });
        return;
      }
  }
}

/// A quick test that spares most models the analysis: some requirement breaks, or a node reads a 0 or a 1 in its own
/// way.
bool mayFailAt(const RuleContext &context, int64_t count) {
  auto isCount = [](const Atom *symbol) { return symbol->kind == Atom::Kind::DataDependent; };
  auto breaks = [&](const Requirement &need) {
    return llvm::all_of(need.symbols(), isCount) && !need.holds([&](const Atom &) { return count; }, false);
  };
  auto holdsCount = [&](Dim size) { return llvm::any_of(symbolsOf(size), isCount); };
  return llvm::any_of(context.instance().countNeeds, breaks) ||
         llvm::any_of(context.model.graph().nodes, [&](const Node &node) {
           ArrayRef<Dim> target = context.operandFact(node, 1).values;
           if (count == 0)
             return node.is("Reshape") && llvm::is_contained(target, Dim(-1)) && llvm::any_of(target, holdsCount);
           return count == 1 && isSqueezeWithoutAxes(node) &&
                  llvm::any_of(context.operandFact(node, 0).shape, holdsCount);
         });
}

void check(RuleContext &context) {
  if (llvm::none_of(std::array{"Compress", "NonMaxSuppression", "NonZero", "Unique"},
                    [&](StringRef name) { return context.model.operatorsByName.contains(name); }))
    return;
  struct Failure {
    /// The first count at which the node fails, why, and at how many it does.
    int64_t count;
    std::string message;
    size_t times = 0;
  };
  llvm::MapVector<const Node *, Failure> failures;
  // 12 is divisible by the widths of points, boxes and colours.
  constexpr std::array<int64_t, 3> kCounts{12, 1, 0};
  for (int64_t count : kCounts) {
    if (!mayFailAt(context, count))
      continue;
    ShapeAnalysis tried(context.analyses, {.foundCount = count});
    for (const Fault *fault : newFailures(tried, context.shapes))
      ++failures.insert({fault->node, {count, fault->message}}).first->second.times;
  }
  for (const auto &[node, failure] : failures) {
    const auto &[count, message, times] = failure;
    auto [source, reader] = findSource(context, *node);
    bool isFrozen = times == kCounts.size() && !node->is("TopK");
    if (!source || !(isFrozen || isThreshold(context, *source)))
      continue;
    Diagnostic &diagnostic = context
                                 .report(*node, "{0} fails when {1} finds {2}", *node->op, describe(*source),
                                         count == 0 ? "nothing" : counted(count, "element"))
                                 .note(message);
    if (reader != node)
      diagnostic.note(str("the count reaches it through {0}", describe(*reader)));
    offerFix(context, diagnostic, *reader, count);
  }
}

} // namespace

Rule rule() {
  return {
      .name = "data-dependent-count",
      .severity = Severity::Warning,
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Shapes,
      .summary = "The model fails for some numbers of detections.",
      .doc = R"md(
It works on the image that it was exported with, and fails on one with more objects, with one, or with none. The shapes are inferred again with
NonZero, Compress, Unique and NonMaxSuppression finding 12, 1 and 0 elements. A failure at only some of these is reported where a threshold on
scores decides the count.

| In the source | Write instead | The unsafe fix |
|---|---|---|
| `masks.split([len(boxes)])`, `x.view(len(keep), 4)` | `boxes.shape[0]`, `x.view(-1, 4)` | removes the Split; writes -1 |
| `(scores > t).nonzero().squeeze()` | `.squeeze(1)` | names the axes |
| `kept.topk(100)`, `kept[0]` | `topk` before the threshold | limits `k` to the count |
)md",
      .help = "take the count from the tensor's shape, and allow for one element and for none",
      .whyNoFix = "the file does not say what should happen then",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::data_dependent_count
