#include "core/analysis/fed_sizes.h"
#include "core/analysis/feed.h"
#include "core/lint/rule.h"
#include "core/support/limits.h"
#include "passes/dynamic_batch.h"

namespace onnxlint::rules::fed_input_mismatch {
namespace {

bool isAdaptable(const Declaration &input) {
  return input.dataType().isTensor() && !input.value->initializer && !input.value->isOutput();
}

/// Makes the model take another type under the input's name, and computes the old value from it.
void adaptInput(Rewriter &rewriter, const Declaration &input, Type type,
                function_ref<const Value *(Builder &, const Value *)> convert) {
  const Value &inner = *input.value, &outer = rewriter.addValue(*input.graph, inner.name);
  rewriter.rename(inner, rewriter.freshName(inner.name));
  rewriter.redeclare(input, outer);
  rewriter.setType(input, type);
  Builder builder = Builder::atStart(rewriter, *input.graph, outer.name);
  builder.define(inner, convert(builder, &outer));
}

void checkElem(RuleContext &context, const FedInput &fed, const Declaration &input) {
  DataType declared = input.dataType();
  if (!fed.elem || !declared.known() || declared.elem == fed.elem)
    return;
  Diagnostic &diagnostic =
      context.report(input, "\"{0}\" is fed as {1}, but the model takes {2}", fed.name, *fed.elem, declared);
  if (!isAdaptable(input) || !isPlainNumber(declared.elem) || !isPlainNumber(*fed.elem))
    return;
  diagnostic.fix(Safety::Unsafe, str("take {0} and cast it to {1} in the graph", *fed.elem, declared),
                 [&input, declared, elem = *fed.elem](Rewriter &rewriter) {
                   Type type = *input.type;
                   type.elem = elem;
                   adaptInput(rewriter, input, type,
                              [&](Builder &builder, const Value *value) { return builder.cast(value, declared.elem); });
                 });
}

bool fitsShape(ArrayRef<std::string> fed, ArrayRef<Dim> shape) {
  return std::ranges::equal(
      fed, shape, [](StringRef text, Dim size) { return !size.isConstant() || fedSize(text) == size.offset(); });
}

/// The feed lacks an axis of size 1, has one too many, or has an image's channels at the other end.
void offerLayout(Diagnostic &diagnostic, ArrayRef<std::string> fed, const Declaration &input, ArrayRef<Dim> shape) {
  using Convert = std::function<const Value *(Builder &, const Value *)>;
  SmallVector<Axis> axes(*input.shape());
  auto offer = [&](std::string title, const Convert &convert) {
    diagnostic.fix(Safety::Unsafe, std::move(title), [&input, axes, convert](Rewriter &rewriter) {
      Type type = *input.type;
      type.shape = rewriter.arena().copy(ArrayRef(axes));
      adaptInput(rewriter, input, type, convert);
    });
  };
  // A static 1 is the surer place for the missing axis; failing that, a dynamic batch.
  for (bool isStatic : {true, false})
    for (size_t axis = 0; axis < (isStatic ? shape.size() : std::min<size_t>(1, shape.size())); ++axis) {
      SmallVector<Dim> others(shape);
      others.erase(others.begin() + axis);
      if ((isStatic ? shape[axis] != 1 : shape[axis].isConstant()) || !fitsShape(fed, others))
        continue;
      axes.erase(axes.begin() + axis);
      return offer(str("take it without axis {0}, and add that in the graph", axis),
                   [axis](Builder &builder, const Value *value) {
                     return builder.unsqueeze(value, static_cast<int64_t>(axis));
                   });
    }
  if (!fed.empty() && fed.front() == "1" && fitsShape(fed.drop_front(), shape)) {
    axes.insert(axes.begin(), {.size = 1});
    return offer("take it with a leading axis of 1, and drop that in the graph",
                 [](Builder &builder, const Value *value) { return builder.squeeze(value, 0); });
  }
  if (fed.size() != 4 || shape.size() != 4)
    return;
  for (std::array<int64_t, 4> order : {std::array<int64_t, 4>{0, 3, 1, 2}, {0, 2, 3, 1}}) {
    if (!fitsShape(llvm::to_vector(llvm::map_range(order, [&](int64_t axis) { return fed[axis]; })), shape))
      continue;
    for (auto [axis, source] : llvm::zip_equal(*input.shape(), order))
      axes[source] = axis;
    return offer(str("take it with the channels {0}, and transpose it in the graph", order[1] == 3 ? "last" : "first"),
                 [order](Builder &builder, const Value *value) { return builder.transpose(value, order); });
  }
}

/// Where a map that was enlarged by a fixed factor meets a skip connection of another size.
void offerResizeToFit(const RuleContext &context, Diagnostic &diagnostic, const Node &join) {
  constexpr int64_t kFirstOpsetWithSizes = 13;
  if (join.operands.size() != 2 || join.function().opset() < kFirstOpsetWithSizes ||
      !(join.is("Add") || (join.is("Concat") && join.intAttribute("axis", 0) == 1)))
    return;
  for (const Use &use : join.operands) {
    const Node *resize = use.value ? use.value->producer : nullptr;
    const Value *skip = join.operand(1 - use.index());
    std::optional<SmallVector<double>> scales =
        resize && resize->is("Resize") ? context.operandFact(*resize, 2).numbers(limits::kRank) : std::nullopt;
    if (!scales || scales->size() < 3 || scales->size() != context.fact(skip).rank() || resize->attribute("axes") ||
        (*scales)[0] != 1 || (*scales)[1] != 1)
      continue;
    diagnostic.fix(
        Safety::Unsafe, str("make {0} give the size of \"{1}\"", describe(*resize), skip->name),
        [&use, resize, skip, rank = std::ssize(*scales)](Rewriter &rewriter) {
          wrapOperand(rewriter, *use.user, use.index(), [&](Builder &builder, const Value *) {
            auto sizesOf = [&](const Value *value, int64_t first, int64_t end) {
              return builder.op("Slice", {builder.op("Shape", value), builder.ints(first), builder.ints(end)});
            };
            const Value *sizes = builder.concat({sizesOf(resize->operand(0), 0, 2), sizesOf(skip, 2, rank)});
            return builder.op("Resize", {resize->operand(0), resize->operand(1), nullptr, sizes}, resize->attributes);
          });
          eraseIfUnused(rewriter, resize);
        });
    return;
  }
}

void checkSizes(RuleContext &context) {
  const auto &fed = context.get<FedSizes>();
  if (const std::optional<FedSizes::Breach> &breach = fed.breach) {
    Diagnostic &diagnostic =
        context.report(*breach->node, "{0} fails at the fed size {1}", *breach->node->op, breach->sizes)
            .note(!breach->limit.empty()   ? "it needs " + breach->limit
                  : !breach->fault.empty() ? breach->fault
                                           : "--summary shows what the axes must satisfy")
            .help("feed sizes that meet the constraints which --summary shows");
    offerResizeToFit(context, diagnostic, *breach->node);
    return;
  }
  for (const auto &[input, axis, size, declared] : fed.contradictions)
    context
        .report(*input, "axis {0} of \"{1}\" is fed as {2}, but is declared as {3}, which the feed makes {4}", axis,
                input->value->name, size, (*input->shape())[axis], declared)
        .severity(Severity::Warning)
        .help("feed the size that the declaration asks for; a runtime does not check it, and may read past the end")
        .noFix("the feed or the axis's name is wrong");
}

/// The inputs whose feed differs from their static shape in the first axis alone, and by one size.
SmallVector<const Value *, 2> findStaticBatches(const RuleContext &context) {
  SmallVector<const Value *, 2> inputs;
  std::optional<std::pair<StringRef, Dim>> batch;
  for (const auto &[fed, input] : context.get<FeedMatch>().matched) {
    ArrayRef<Dim> shape = context.fact(input->value).shape;
    if (!fed->shape || fed->shape->empty() || shape.empty() || !isAdaptable(*input) || fitsShape(*fed->shape, shape) ||
        !fitsShape(ArrayRef(*fed->shape).drop_front(), shape.drop_front()))
      continue;
    if (batch && batch != std::pair(StringRef(fed->shape->front()), shape.front()))
      return {};
    batch.emplace(fed->shape->front(), shape.front());
    inputs.push_back(input->value);
  }
  return inputs;
}

void check(RuleContext &context) {
  SmallVector<const Value *, 2> batched = findStaticBatches(context);
  std::shared_ptr<const Edit> freeing = batched.empty() ? nullptr : planDynamicBatch(context.analyses, batched);
  for (const auto &[fed, input] : context.get<FeedMatch>().matched) {
    checkElem(context, *fed, *input);
    const Fact &fact = context.fact(input->value);
    if (!fed->shape || !fact.ranked || fitsShape(*fed->shape, fact.shape))
      continue;
    // An axis that --dim holds still is as dynamic as ever.
    if (fed->shape->size() == fact.rank() && !context.settings.dims.empty())
      continue;
    Diagnostic &diagnostic = context
                                 .report(*input, "\"{0}\" is fed with the shape {1}, but the model takes {2}",
                                         fed->name, listed(*fed->shape), listed(fact.shape))
                                 .help("feed the declared shape, or make the axes that vary dynamic in {axes}");
    if (freeing && llvm::is_contained(batched, input->value))
      diagnostic.fixTogether(Safety::Unsafe, "make the batch dynamic, since no node needs its size", freeing);
    else if (isAdaptable(*input) && input->shape() && input->shape()->size() == fact.rank())
      offerLayout(diagnostic, *fed->shape, *input, fact.shape);
  }
  checkSizes(context);
}

} // namespace

Rule rule() {
  return {
      .name = "fed-input-mismatch",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Interface,
      .summary = "The stated feed has a type or shape that the model refuses.",
      .doc = R"md(
A runtime converts nothing, so NumPy's default float64 fails on a float input. Fed sizes are also checked against what
the graph requires of its axes. The unsafe fix declares what is fed and converts it inside the graph: it casts, adds or
drops an axis of size 1, or moves an image's channels. The outputs keep their batch axis. A static batch is made dynamic
if no node needs its size and every output carries it. A Resize that misses the size of a skip connection is given that size.

A feed that contradicts the axes' names, such as a mask declared as `past + new`, is a warning.
)md",
      .help = "convert the array before feeding it, or export with the type that you feed",
      .whyNoFix = "no cast or change of layout turns the feed into what the model takes",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::fed_input_mismatch
