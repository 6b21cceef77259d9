#pragma once

#include "core/analysis/operators.h"
#include "core/analysis/shape_analysis.h"
#include "core/families/operator_info.h"
#include "core/ir/builder.h"
#include "core/lint/finding.h"
#include "core/lint/fix_phase.h"
#include "core/support/text.h"

#include <functional>

namespace onnxlint {

struct Diagnostic;
class RuleContext;

enum class Fixes : uint8_t { Never, Sometimes, Always };

/// A check with its documentation. It sets whichever callbacks it needs; all but `onModel` run once for each
/// Instance, so a function's body is seen with the types of each distinct call.
struct Rule {
  StringRef name;
  /// Set by the registry, from the rule's folder.
  StringRef group;
  Severity severity = Severity::Error;
  /// It makes errors of some findings, although its severity is lower. The gate then runs it in any case.
  bool mayRaiseErrors = false;
  Fixes fixes = Fixes::Never;
  FixPhase phase = FixPhase::Forms;
  StringRef summary;
  /// Markdown.
  StringRef doc;
  /// What to do at the source, unless the finding says something more exact. `inWordsOf` has its placeholders.
  StringRef help;
  /// Why no fix is offered, unless the finding gives a reason.
  StringRef whyNoFix;

  void (*onModel)(RuleContext &) = nullptr;
  void (*onGraph)(const Graph &, RuleContext &) = nullptr;
  /// The names that `onNode` is for, separated by spaces and in any domain; empty for every node.
  StringRef operators;
  void (*onNode)(const Node &, RuleContext &) = nullptr;
  /// The kinds that `onFault` is for.
  SmallVector<Fault::Kind, 2> faults;
  void (*onFault)(const Fault &, RuleContext &) = nullptr;
  /// Sees the findings of all rules before a fix is offered, and may withdraw fixes or make them unsafe. It runs even
  /// if this rule is not selected.
  void (*reviewFixes)(ArrayRef<Diagnostic *>, RuleContext &) = nullptr;
};

/// What a finding points at.
struct Anchor {
  // NOLINTBEGIN(google-explicit-constructor)
  Anchor() = default;
  Anchor(const Graph &graph) : graph(&graph) {}
  Anchor(const Node &node) : graph(node.graph), node(&node) {}
  Anchor(const Node &node, StringRef attribute) : graph(node.graph), node(&node), attribute(attribute) {}
  Anchor(const Use &use) : graph(use.user->graph), node(use.user), value(use.value), operand(use.index()) {}
  Anchor(const Value &value) : graph(value.graph), node(value.producer), value(&value) {}
  Anchor(const Declaration &declaration)
      : graph(declaration.graph), value(declaration.value), declaration(&declaration) {}
  Anchor(const TensorSite &site)
      : graph(site.node ? site.node->graph : site.value->graph), node(site.node), value(site.value) {}
  Anchor(const Fault &fault);
  // NOLINTEND(google-explicit-constructor)

  const Graph *graph = nullptr;
  const Node *node = nullptr;
  const Value *value = nullptr;
  const Declaration *declaration = nullptr;
  std::optional<size_t> operand;
  StringRef attribute;
};

using Edit = std::function<void(Rewriter &)>;
/// One edit that makes them all.
Edit inSequence(std::vector<Edit> edits);

constexpr StringRef kCallsDiffer =
    "other calls of the function do not need the same change; inline them with --passes=inline-functions";

/// What makes two model-wide fixes the same one. By default, those of one rule are.
struct FixIdentity {
  /// Any object that lives as long as the findings, such as the plan that the fix applies.
  const void *subject = nullptr;
  int64_t variant = 0;

  bool operator==(const FixIdentity &) const = default;
};

/// A finding while it is being made, still tied to the IR.
struct Diagnostic {
  Finding finding;
  Anchor anchor;
  const Instance *instance = nullptr;
  /// Findings that share the object are all repaired by running it once.
  std::shared_ptr<const Edit> edit;
  FixPhase phase = FixPhase::Forms;
  /// The edit is alone in its round, so it may use analyses. It repairs every finding of the same identity.
  bool isModelWide = false;
  FixIdentity identity;

  Diagnostic &note(std::string text);
  Diagnostic &help(std::string text);
  Diagnostic &label(std::string text);
  Diagnostic &severity(Severity level);
  Diagnostic &concerns(const Target &target);
  /// The edit runs later, after others, unless one of them touched the anchor or erased a node that it reads. It must
  /// not use analyses.
  Diagnostic &fix(Safety safety, std::string title, Edit apply);
  Diagnostic &fixTogether(Safety safety, std::string title, std::shared_ptr<const Edit> shared);
  Diagnostic &fixModel(FixIdentity fixIdentity, Safety safety, std::string title, Edit apply);
  /// Makes a safe fix unsafe, and says why.
  Diagnostic &makeGuess(StringRef reason);
  Diagnostic &inPhase(FixPhase when);
  Diagnostic &noFix(std::string reason);
  bool hasFix() const { return finding.fix.has_value(); }
};

/// A rule's view of the model. Rules never edit.
class RuleContext {
public:
  RuleContext(AnalysisManager &analyses, std::deque<Diagnostic> &diagnostics);

  AnalysisManager &analyses;
  const Model &model;
  const Settings &settings;
  const ShapeAnalysis &shapes;
  const OperatorAnalysis &operators;

  template <class Analysis> const Analysis &get() const { return analyses.get<Analysis>(); }
  /// The instance being visited; in `onModel`, the main one.
  const Instance &instance() const { return *instance_; }
  const Fact &fact(const Value *value) const { return (*instance_)[value]; }
  const Fact &operandFact(const Node &node, size_t index) const { return fact(node.operand(index)); }

  template <class... Args> Diagnostic &report(const Anchor &anchor, const char *pattern, const Args &...args) {
    return add(anchor, str(pattern, args...));
  }
  /// Takes back the finding just reported.
  void withdrawLast() { diagnostics_.pop_back(); }
  /// Marks a finding as one that the target cannot run: an error if that was stated and measured, else a warning.
  Diagnostic &block(Diagnostic &diagnostic, const Target &target) const;
  /// Makes the finding a warning, and then blocks each target that refuses the oddity. A breach of the specification
  /// that the assumed target refuses is an error.
  Diagnostic &rate(Diagnostic &diagnostic, const Oddity &oddity) const;

private:
  friend class Linter;
  Diagnostic &add(const Anchor &anchor, std::string message);

  std::deque<Diagnostic> &diagnostics_;
  const Rule *rule_ = nullptr;
  const Instance *instance_;
};

/// `node "name"`, or its operator and first result if it has no name.
std::string describe(const Node &node);

} // namespace onnxlint
