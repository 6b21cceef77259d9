#include "core/analysis/shapes/conformance.h"
#include "core/lint/rule.h"
#include "core/ops/schema_table.h"
#include "rules/shared/fallbacks.h"

namespace onnxlint::rules::unknown_operator {
namespace {

struct Suggestion {
  StringRef domain, name;
  const Function *function = nullptr;
};

/// Searching the tables is slow, and a model repeats its operators.
class Suggestions {
public:
  static constexpr StringRef kName = "operator-suggestions";
  explicit Suggestions(AnalysisManager &analyses) : model_(analyses.model()) {}

  Suggestion of(const Operator &op) const {
    constexpr size_t kMostSearches = 100;
    auto [entry, isNew] = known_.try_emplace(&op);
    if (!isNew || known_.size() > kMostSearches)
      return entry->second;
    StringRef domain = canonicalDomain(op.domain);
    for (const Function *function : model_.localFunctions())
      if (function->name == op.name)
        return entry->second = {function->domain, function->name, function};
    for (StringRef other : schemas::domainsWith(op.name))
      if (other != domain)
        return entry->second = {other, op.name};
    std::vector<StringRef> names = schemas::names(domain);
    for (const Function *function : model_.localFunctions())
      if (function->domain == domain)
        names.push_back(function->name);
    Suggestion &nearest = entry->second = {domain, nearestName(op.name, names)};
    for (const Function *function : model_.localFunctions())
      if (function->domain == domain && function->name == nearest.name && !nearest.name.empty())
        nearest.function = function;
    return nearest;
  }

private:
  const Model &model_;
  mutable DenseMap<const Operator *, Suggestion> known_;
};

void check(const Node &node, RuleContext &context) {
  const Operator &op = *node.op;
  if (context.operators.resolve(node).status != Resolution::Status::Unknown || isFrameworkFallback(op) ||
      isConstantFill(op))
    return;
  const Target &target = context.settings.target;
  StringRef domain = canonicalDomain(op.domain);
  bool isStandardDomain = schemas::newestOpset(domain).has_value();
  // The specification lets other domains hold anything.
  if (!isStandardDomain && !target.checksRuntime())
    return;
  auto [meantDomain, meant, function] = context.get<Suggestions>().of(op);
  std::string hint =
      meantDomain == domain || meant.empty() ? didYouMean(meant) : str("; {0} has one", domainLabel(meantDomain));
  Diagnostic &diagnostic =
      isStandardDomain
          ? context.report(node, "{0} has no operator \"{1}\"{2}", domainLabel(domain), op.name, hint)
          : context.blockRuntime(context.report(node, "{0} is no local function, and {1} does not know it{2}", op,
                                                target.runtimeName(), hint));
  if (function && node.operands.size() <= function->body->inputs.size() &&
      node.results.size() == function->body->outputs.size()) {
    diagnostic.fix(Safety::Unsafe, str("call the function {0} of {1}", meant, domainLabel(meantDomain)),
                   [&node, &callee = *function](Rewriter &rewriter) {
                     rewriter.setOperator(node, rewriter.op(callee.name, callee.domain, callee.overload));
                   });
    return;
  }
  int64_t opset = node.function().opset(meantDomain).value_or(1);
  const Schema *schema = schemas::standard(meantDomain, meant, opset);
  schema = schema ? schema : schemas::runtime(meantDomain, meant, opset, target.runtime().minor);
  // A vendor may have an operator of any name, but not in ONNX's own domains.
  if (schema && fitsForm(node, *schema))
    diagnostic.fix(safeIf(isStandardDomain && !schema->runtimeOnly && meant.equals_insensitive(op.name.trim())),
                   str("use {0} of {1}", meant, domainLabel(meantDomain)), [&node, schema](Rewriter &rewriter) {
                     rewriter.setOperator(node, rewriter.op(schema->name, schema->domain));
                   });
}

} // namespace

Rule rule() {
  return {
      .name = "unknown-operator",
      .fixes = Fixes::Sometimes,
      // Before the evidence of an edited opset is mended, since the node may be one whose meaning depends on it.
      .phase = FixPhase::Imports,
      .summary = "An operator is in no schema, is no local function, and was not declared as custom.",
      .doc = R"md(
In a standard domain this breaks the specification. In any other it is legal, but ONNX Runtime will not load it without
a custom library. What depends on the node goes unchecked. The fix takes the nearest operator or local function that the
node fits. It is safe if only the letter case, or the choice among ONNX's own domains, was wrong.
)md",
      .help = "correct the name or domain, or declare an operator that your runtime provides with --custom-operator "
              "DOMAIN::OP",
      .whyNoFix = "the file does not say what it computes",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::unknown_operator
