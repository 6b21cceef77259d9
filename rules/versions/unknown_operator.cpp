#include "core/analysis/shapes/conformance.h"
#include "core/lint/rule.h"
#include "core/ops/schema_table.h"
#include "core/support/spelling.h"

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
  explicit Suggestions(AnalysisManager &analyses) : model_(analyses.model()), targets_(analyses.settings().targets) {
    SmallVector<StringRef> names;
    for (const Function *function : model_.localFunctions()) {
      names.push_back(function->name);
      functionsByName_.try_emplace(function->name, function);
    }
    DenseSet<const Operator *> unknown;
    forEachNode(model_, [&](const Node &node) {
      if (analyses.get<OperatorAnalysis>().resolve(node).status == Resolution::Status::Unknown)
        unknown.insert(node.op);
    });
    functionNames_.emplace(names, unknown.size());
  }

  Suggestion of(const Operator &op) const {
    auto [entry, isNew] = known_.try_emplace(&op);
    if (isNew)
      entry->second = search(op);
    return entry->second;
  }

private:
  Suggestion search(const Operator &op) const {
    constexpr size_t kMostTableSearches = 100;
    if (const Function *function = functionsByName_.lookup(op.name))
      return {function->domain, function->name, function};
    StringRef domain = canonicalDomain(op.domain);
    NearestName nearest(op.name);
    if (known_.size() <= kMostTableSearches) {
      SmallVector<StringRef> domains{"", kMlDomain};
      llvm::append_range(domains, targets_.ownDomains());
      for (StringRef other : domains)
        if (other != domain &&
            (schemas::standard(other, op.name, INT32_MAX) || targets_.ownSchema(other, op.name, INT32_MAX)))
          return {other, op.name};
      for (const std::vector<StringRef> &names : {schemas::names(domain), targets_.ownOperators(domain)})
        for (StringRef name : names)
          // A vendor marks its own version of an operator with a prefix or suffix, as in TRT_FP8QuantizeLinear.
          if (op.name.count('_') <= name.count('_') || isRespelling(op.name, name))
            nearest.consider(name);
    }
    const Function *nearestFunction = nullptr;
    for (size_t position : functionNames_->candidatesFor(op.name))
      if (const Function *function = model_.localFunctions()[position];
          function->domain == domain && nearest.consider(function->name))
        nearestFunction = function;
    return {domain, nearest.best(), nearestFunction};
  }

  const Model &model_;
  const Targets &targets_;
  DenseMap<StringRef, const Function *> functionsByName_;
  std::optional<NameIndex> functionNames_;
  mutable DenseMap<const Operator *, Suggestion> known_;
};

void check(const Node &node, RuleContext &context) {
  const Operator &op = *node.op;
  if (context.operators.resolve(node).status != Resolution::Status::Unknown || isFrameworkFallback(op) ||
      isConstantFill(op))
    return;
  const Targets &targets = context.settings.targets;
  StringRef domain = canonicalDomain(op.domain);
  bool isStandardDomain = schemas::newestOpset(domain).has_value();
  // The specification lets other domains hold anything.
  const Oddity &foreign = oddity::kUnknownOperatorInOtherDomain;
  if (!isStandardDomain && !targets.anyRefuses(foreign))
    return;
  auto [meantDomain, meant, function] = context.get<Suggestions>().of(op);
  std::string hint =
      meantDomain == domain || meant.empty() ? didYouMean(meant) : str("; {0} has one", domainLabel(meantDomain));
  auto refusing =
      llvm::make_filter_range(targets.all(), [](const Target &target) { return target.refuses(foreign, nullptr); });
  Diagnostic &diagnostic =
      isStandardDomain
          ? context.rate(context.report(node, "{0} has no operator \"{1}\"{2}", domainLabel(domain), op.name, hint),
                         oddity::kUnknownOperatorInStandardDomain)
          : context.rate(context.report(node, "{0} is no local function, and {1} does not know it{2}", op,
                                        refusing.begin()->title(), hint),
                         foreign);
  // A runtime that does not refuse it may have a plugin of just this name.
  if (isStandardDomain && !targets.anyRefuses(oddity::kUnknownOperatorInStandardDomain) &&
      !meant.equals_insensitive(op.name.trim()))
    return;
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
  schema = schema ? schema : targets.ownSchema(meantDomain, meant, opset);
  // A vendor may have an operator of any name, but not in ONNX's own domains.
  if (schema && fitsForm(node, *schema))
    diagnostic.fix(safeIf(isStandardDomain && schema->isStandard() && meant.equals_insensitive(op.name.trim())),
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
      .help = "correct the name or domain, state the --target that has it as a plugin, or declare it with "
              "--custom-operator DOMAIN::OP",
      .whyNoFix = "the file does not say what it computes",
      .onNode = check,
  };
}

} // namespace onnxlint::rules::unknown_operator
