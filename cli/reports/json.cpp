#include "cli/reports/report.h"

#include <llvm/Support/JSON.h>

namespace onnxlint::cli {
namespace {

class JsonWriter {
public:
  explicit JsonWriter(raw_ostream &out) : json_(out) {}

  void write(const Report &report) {
    json_.object([&] {
      json_.attribute("version", 1);
      list("files", report.files, [&](const FileReport &file) { writeFile(file); });
    });
  }

private:
  /// Empty text is null.
  void text(StringRef value) {
    if (value.empty())
      json_.value(nullptr);
    else if (llvm::json::isUTF8(value))
      json_.value(value);
    else
      json_.value(validUtf8(value));
  }

  void text(StringRef key, StringRef value) {
    json_.attributeBegin(key);
    text(value);
    json_.attributeEnd();
  }

  template <class Range, class Write> void list(StringRef key, const Range &items, Write writeItem) {
    json_.attributeArray(key, [&] { llvm::for_each(items, writeItem); });
  }

  void texts(StringRef key, ArrayRef<std::string> items) {
    list(key, items, [&](StringRef item) { text(item); });
  }

  void writeFile(const FileReport &file) {
    json_.object([&] {
      text("path", file.path);
      list("findings", file.findings, [&](const Finding &finding) { writeFinding(finding); });
      list("applied", file.applied, [&](const Finding &finding) { writeFinding(finding); });
      text("output", file.output);
      texts("actions", file.actions);
      text("failure", file.failure);
      json_.attribute("passed", !file.fails());
      json_.attribute("nodes", file.nodes);
      json_.attribute("unchecked_nodes", file.uncheckedNodes);
      if (!file.diff.empty())
        text("diff", file.diff);
      if (file.census)
        list("operators", file.census->operators, [&](const auto &entry) { writeRow(entry.first, entry.second); });
      if (file.contract)
        json_.attributeObject("summary", [&] { writeContract(*file.contract); });
    });
  }

  void writeFinding(const Finding &finding) {
    json_.object([&] {
      text("rule", finding.rule->name);
      text("severity", severityName(finding.severity));
      text("message", finding.message);
      json_.attributeObject("location", [&] {
        text("graph", finding.location.graph);
        text("node", finding.location.node);
        text("op", finding.location.op);
        text("value", finding.location.value);
      });
      texts("targets", finding.targets);
      texts("notes", finding.notes);
      text("help", finding.help);
      if (finding.fix)
        json_.attributeObject("fix", [&] {
          text("title", finding.fix->title);
          text("safety", safetyName(finding.fix->safety));
        });
      else
        json_.attribute("fix", nullptr);
      text("why_no_fix", finding.whyNoFix);
    });
  }

  void writeRow(StringRef op, const driver::Census::Row &row) {
    json_.object([&] {
      text("op", op);
      json_.attribute("nodes_before", row.before.nodes);
      json_.attribute("nodes_after", row.after.nodes);
      json_.attribute("bytes_before", row.before.bytes);
      json_.attribute("bytes_after", row.after.bytes);
    });
  }

  void writeContract(const Contract &contract) {
    text("producer", contract.producer);
    json_.attribute("ir_version", contract.irVersion);
    list("opsets", contract.opsets, [&](const auto &import) {
      json_.object([&] {
        text("domain", import.first);
        json_.attribute("version", import.second);
      });
    });
    json_.attribute("weight_bytes", contract.weightBytes);
    for (auto [key, name, amount, entries] : {std::tuple("weights", "type", "bytes", &contract.weights),
                                              {"operator_counts", "op", "nodes", &contract.operators}})
      list(key, *entries, [&, name = name, amount = amount](const auto &entry) {
        json_.object([&] {
          text(name, entry.first);
          json_.attribute(amount, entry.second);
        });
      });
    for (auto [key, entries] : {std::pair("inputs", &contract.inputs), {"outputs", &contract.outputs}})
      list(key, *entries, [&](const Contract::Entry &entry) {
        json_.object([&] {
          text("name", entry.name);
          text("type", entry.type);
        });
      });
    texts("constraints", contract.constraints);
    texts("limits", contract.limits);
  }

  llvm::json::OStream json_;
};

} // namespace

void writeJson(raw_ostream &out, const Report &report) {
  JsonWriter(out).write(report);
  out << '\n';
}

} // namespace onnxlint::cli
