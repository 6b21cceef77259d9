#pragma once

#include "core/support/llvm.h"

#include <map>

namespace onnxlint {

enum class Severity : uint8_t { Info, Warning, Error };
StringRef severityName(Severity severity);

enum class Safety : uint8_t { Safe, Unsafe };
inline StringRef safetyName(Safety safety) { return safety == Safety::Safe ? "safe" : "unsafe"; }
inline Safety safeIf(bool isSafe) { return isSafe ? Safety::Safe : Safety::Unsafe; }

struct Rule;

/// A part is empty if it is unknown or has no name.
struct Location {
  std::string graph, node, op, value;
  /// The graph is a subgraph or the body of a function.
  bool isNested = false;
};

/// What surrounds a finding in its graph, for drawing.
struct Neighbourhood {
  struct Link {
    /// The operator at the other end, or `input`, `initializer`, `output` or `undefined`.
    std::string op;
    std::string node, value, type;
    bool isAtFault = false;
  };
  /// The node in the middle; empty if that is a value with no producer.
  std::string op, node;
  std::vector<Link> sources, users;
  /// How many more there are than the lists show.
  size_t hiddenSources = 0, hiddenUsers = 0;
};

/// An input that shows a fault, for a run to confirm. Whatever it leaves open may be anything.
struct NamedFeed {
  struct Fill {
    std::string input;
    /// They alternate along every axis.
    double first, second;
  };
  std::vector<Fill> fills;
  std::map<std::string, int64_t, std::less<>> sizes;
  /// The run fails; otherwise an output holds NaN or infinity.
  bool fails = false;
};

/// One fault, as plain text that outlives the model. Names in it are raw, so every output format must escape them.
struct Finding {
  const Rule *rule = nullptr;
  Severity severity = Severity::Error;
  std::string message;
  Location location;
  std::vector<std::string> notes;
  std::string help;

  struct Fix {
    std::string title;
    Safety safety;
  };
  std::optional<Fix> fix;
  /// Why there is no fix.
  std::string whyNoFix;
  /// The names of the targets that it concerns; empty if it holds anywhere.
  std::vector<std::string> targets;
  /// No target was stated, and the model will not load or run in the assumed one.
  bool blocksRuntime = false;

  std::optional<NamedFeed> witness;

  /// The node or declaration as graph text, already printable, and the bytes of it that `label` is about.
  std::string excerpt;
  size_t highlightStart = 0, highlightLength = 0;
  std::string label;

  // Only with LintOptions::describeGraph.
  std::optional<Neighbourhood> neighbourhood;
  /// For an applied fix: the lines of graph text that it added or changed.
  std::vector<std::string> afterFix;
};

inline bool hasSeverity(ArrayRef<Finding> findings, Severity lowest) {
  return llvm::any_of(findings, [&](const Finding &finding) { return finding.severity >= lowest; });
}

} // namespace onnxlint
