#include "cli/reports/report.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

namespace onnxlint::cli {

ArrayRef<Format> formats() {
  static constexpr Format kFormats[] = {
      {.name = "full", .extension = ".txt", .write = writeFull, .isText = true},
      {.name = "concise", .write = writeConcise, .isText = true},
      {.name = "json", .extension = ".json", .write = writeJson},
      {.name = "sarif", .extension = ".sarif", .write = writeSarif},
      {.name = "github", .write = writeGithub},
      {.name = "junit", .extension = ".xml", .write = writeJunit},
      {.name = "html", .extension = ".html", .write = writeHtml, .drawsGraph = true},
  };
  return kFormats;
}

const Format *formatForFile(StringRef path) {
  for (const Format &format : formats())
    if (!format.extension.empty() && path.ends_with_insensitive(format.extension))
      return &format;
  return nullptr;
}

std::string describeLocation(const Location &location) {
  SmallVector<std::string, 2> parts;
  if (location.isNested)
    parts.push_back(str("graph \"{0}\"", location.graph));
  if (!location.node.empty())
    parts.push_back(str("node \"{0}\"", location.node));
  else if (!location.value.empty())
    parts.push_back(str("value \"{0}\"", location.value));
  return joined(parts);
}

SmallVector<std::pair<std::string, StringRef>> remarksOn(const Finding &finding) {
  SmallVector<std::pair<std::string, StringRef>> remarks;
  for (const std::string &note : finding.notes)
    remarks.emplace_back("note", note);
  if (!finding.help.empty())
    remarks.emplace_back("help", finding.help);
  if (finding.fix)
    remarks.emplace_back(str("fix ({0})", safetyName(finding.fix->safety)), finding.fix->title);
  if (!finding.whyNoFix.empty())
    remarks.emplace_back("no fix", finding.whyNoFix);
  return remarks;
}

std::string describeFinding(const Finding &finding) {
  std::string place = describeLocation(finding.location);
  std::string text = printable(place.empty() ? finding.message : str("{0} ({1})", finding.message, place));
  for (const auto &[title, remark] : remarksOn(finding))
    text += str("\n{0}: {1}", title, printable(remark));
  return text;
}

std::string percentEncoded(StringRef text, function_ref<bool(char)> isReserved) {
  std::string result;
  for (char byte : text)
    if (isReserved(byte))
      result += "%" + llvm::toHex(StringRef(&byte, 1));
    else
      result += byte;
  return result;
}

std::vector<std::string> describeWeights(const Contract &contract) {
  std::vector<std::string> texts;
  for (const auto &[type, bytes] : contract.weights)
    texts.insert(texts.end(), bytes > 0 ? 1 : 0, type + " " + byteSize(bytes));
  return texts;
}

std::vector<std::string> describeOperators(const Contract &contract) {
  auto texts =
      llvm::map_range(contract.operators, [](const auto &entry) { return str("{1} {0}", entry.first, entry.second); });
  return {texts.begin(), texts.end()};
}

} // namespace onnxlint::cli
