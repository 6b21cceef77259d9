#include "core/analysis/feed.h"
#include "core/analysis/input_roles.h"
#include "core/lint/fault_report.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::missing_required_input {
namespace {

/// The inputs that a tokenizer's outputs can be derived from.
struct Sources {
  const Value *tokens = nullptr, *cache = nullptr;
  int64_t cacheAxis = 0;
};

Sources findSources(const RuleContext &context) {
  Sources sources;
  for (const auto &[fed, input] : context.get<FeedMatch>().matched) {
    auto [role, part] = readInputName(fed->name);
    size_t rank = context.fact(input->value).rank();
    if (part.empty() &&
        ((role == InputRole::Tokens && rank == 2) || (!sources.tokens && role == InputRole::Embeddings && rank == 3)))
      sources.tokens = input->value;
    // The length is the last axis but one, in [batch, heads, length, size] and in its variants.
    if (!sources.cache && role == InputRole::Cache && rank >= 3)
      std::tie(sources.cache, sources.cacheAxis) = std::pair(input->value, rank - 2);
  }
  return sources;
}

const Value *computeDefault(Builder &builder, InputRole role, const Sources &sources, ElemType elem, bool isShared) {
  const Value *length = builder.axisSize(sources.tokens, 1);
  const Value *past =
      sources.cache && role != InputRole::TokenTypes ? builder.axisSize(sources.cache, sources.cacheAxis) : nullptr;
  auto shapeWith = [&](const Value *columns) {
    return builder.concat({isShared ? builder.ints(1) : builder.axisSize(sources.tokens, 0), columns});
  };
  if (role != InputRole::Positions)
    return builder.filled(shapeWith(past ? builder.op("Add", {past, length}) : length), elem,
                          role == InputRole::Mask ? 1 : 0);
  const Value *positions = builder.countUpTo(length);
  positions = past ? builder.op("Add", {positions, past}) : positions;
  positions = builder.op("Expand", {positions, shapeWith(length)});
  return elem == ElemType::Int64 ? positions : builder.cast(positions, elem);
}

void offerDefault(RuleContext &context, Diagnostic &diagnostic, const Declaration &input) {
  const Value &value = *input.value;
  const Fact &fact = context.fact(&value);
  Sources sources = findSources(context);
  StringRef name = value.name;
  InputRole role = readInputName(name).role;
  if (!readInputName(name).part.empty() ||
      !llvm::is_contained({InputRole::Positions, InputRole::TokenTypes, InputRole::Mask}, role))
    return;
  auto isUnfedCache = [](const Declaration *other) {
    return readInputName(other->value->name).role == InputRole::Cache;
  };
  if (!sources.tokens || fact.rank() != 2 || !isPlainNumber(fact.elem()) || value.isOutput() ||
      context.model.main().opset() < 9 ||
      (!sources.cache && llvm::any_of(context.get<FeedMatch>().missing, isUnfedCache))) {
    diagnostic.noFix("computing it needs opset 9, a rank of 2, and input_ids and any cache in the feed");
    return;
  }
  StringRef content = role == InputRole::Mask         ? "all ones"
                      : role == InputRole::TokenTypes ? "all zeros"
                      : sources.cache                 ? "counting up from the cache's length"
                                                      : "counting up from 0";
  diagnostic.fix(Safety::Unsafe, str("compute {0} in the graph, {1}", name, content),
                 [=, &value, elem = fact.elem(), isShared = fact.shape[0] == 1](Rewriter &rewriter) {
                   rewriter.undefine(value);
                   Builder builder = Builder::atStart(rewriter, *value.graph, name);
                   builder.define(value, computeDefault(builder, role, sources, elem, isShared));
                 });
}

void checkFeed(RuleContext &context) {
  for (const Declaration *input : context.get<FeedMatch>().missing) {
    Diagnostic &diagnostic =
        context.report(*input, "the model requires the input \"{0}\", which the feed lacks", input->value->name);
    diagnostic.help("feed it, or export the model without it so that the graph computes its default");
    diagnostic.noFix("only position_ids, token_type_ids and attention_mask have a well-known default");
    if (input->value->isUsed())
      offerDefault(context, diagnostic, *input);
    else
      diagnostic.fix(Safety::Unsafe, "remove the input, which nothing reads",
                     [input](Rewriter &rewriter) { rewriter.remove(*input); });
  }
}

} // namespace

Rule rule() {
  return {
      .name = "missing-required-input",
      .fixes = Fixes::Sometimes,
      .phase = FixPhase::Interface,
      .summary = "A node lacks a required operand, or the stated feed lacks an input that the model requires.",
      .doc = R"md(
A runtime refuses to load a node that lacks an operand. It refuses to run a model whose feed lacks an input, with
"Required inputs (['position_ids']) are missing". State your feed with `--input` to have that checked.

The unsafe fix computes `position_ids`, `token_type_ids` or `attention_mask` in the graph, as the source model does
when they are omitted, and removes the input. Positions then ignore padding on the left.
)md",
      .help = "pass the operand, or export again; a tool that edited the graph may have dropped it",
      .whyNoFix = "the file does not say what the operand was",
      .onModel = checkFeed,
      .faults = {Fault::Kind::MissingOperand},
      .onFault = reportFault,
  };
}

} // namespace onnxlint::rules::missing_required_input
