#pragma once

#include "driver/run.h"

namespace onnxlint::cli {

using driver::FileReport;

struct Report {
  std::vector<FileReport> files;
  /// Every rule of the program.
  ArrayRef<Rule> rules;
  /// False after --passes.
  bool ranRules = true;
  /// Whether --summary was given. Contracts are also there for a format that draws the graph.
  bool showsContracts = false;
  bool colour = false;
};

struct Format {
  StringRef name;
  /// What --report knows it by; empty if it has none.
  StringRef extension;
  void (*write)(raw_ostream &, const Report &);
  /// It shows each file's contract and each finding's neighbourhood.
  bool drawsGraph = false;
  /// It is for people, so graph text can go to the same stream.
  bool isText = false;
};

/// The default comes first.
ArrayRef<Format> formats();
const Format *formatForFile(StringRef path);

void writeFull(raw_ostream &out, const Report &report);
void writeConcise(raw_ostream &out, const Report &report);
void writeJson(raw_ostream &out, const Report &report);
void writeSarif(raw_ostream &out, const Report &report);
void writeGithub(raw_ostream &out, const Report &report);
void writeJunit(raw_ostream &out, const Report &report);
void writeHtml(raw_ostream &out, const Report &report);

/// Such as `graph "body", node "Min_14"`; empty for the file as a whole.
std::string describeLocation(const Location &location);
/// The notes, the help and the fix, each under its title. The text is raw.
SmallVector<std::pair<std::string, StringRef>> remarksOn(const Finding &finding);
/// The message with its location, then a line for each remark. Already printable.
std::string describeFinding(const Finding &finding);
/// Raw text made visible, and inert in XML and HTML.
inline std::string markup(StringRef text) { return markupEscaped(printable(text)); }
std::string percentEncoded(StringRef text, function_ref<bool(char)> isReserved);

/// Findings with one cause.
struct Repeats {
  const Finding *first;
  size_t count = 0;
};

template <class Key> std::vector<Repeats> fold(ArrayRef<Finding> findings, Key keyOf) {
  std::vector<Repeats> groups;
  DenseMap<std::pair<const Rule *, StringRef>, size_t> positions;
  for (const Finding &finding : findings) {
    auto [entry, isNew] = positions.try_emplace({finding.rule, keyOf(finding)}, groups.size());
    if (isNew)
      groups.push_back({&finding});
    ++groups[entry->second].count;
  }
  return groups;
}

/// As `int8 22.4 MB` and `48 MatMul`.
std::vector<std::string> describeWeights(const Contract &contract), describeOperators(const Contract &contract);

} // namespace onnxlint::cli
