#include "cli/reports/report.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Unicode.h>

namespace onnxlint::cli {
namespace {

constexpr StringRef kBold = "1", kRed = "1;31", kGreen = "32", kYellow = "1;33", kBlue = "1;34", kCyan = "1;36";

class TextWriter {
public:
  TextWriter(raw_ostream &out, const Report &report, bool isFull) : out_(out), report_(report), isFull_(isFull) {}

  void write() {
    for (const FileReport &file : report_.files) {
      path_ = printable(file.path);
      out_ << file.printedIr;
      if (file.contract && report_.showsContracts)
        writeContract(*file.contract);
      writeDiff(file.diff);
      writeFindings(file);
      if (file.census)
        writeCensus(*file.census);
      writeOutcome(file);
    }
    writeClosing();
  }

private:
  std::string styled(StringRef style, StringRef text) const {
    return report_.colour ? str("\x1B[{0}m{1}\x1B[0m", style, text) : text.str();
  }
  static StringRef styleOf(Severity severity) {
    return std::array{kCyan, kYellow, kRed}[static_cast<size_t>(severity)];
  }
  std::string heading(const Finding &finding) const {
    return styled(styleOf(finding.severity), str("{0}[{1}]", severityName(finding.severity), finding.rule->name));
  }
  static std::string others(const Repeats &group) {
    StringRef op = group.first->location.op;
    return op.empty() ? str("and {0} more", group.count - 1)
                      : printable("and " + counted(group.count - 1, str("more {0} node", op)));
  }

  void writeContract(const Contract &contract) {
    out_ << styled(kBold, path_) << '\n';
    auto row = [&](StringRef title, const std::string &text) { out_ << str("  {0,-12}{1}\n", title, printable(text)); };
    if (!contract.producer.empty())
      row("producer", contract.producer);
    row("versions",
        str("IR {0}; {1}", contract.irVersion, joined(llvm::map_range(contract.opsets, [](const auto &import) {
              return str("{0} {1}", import.first, import.second);
            }))));
    row("size", str("{0}, {1} of weights", counted(contract.nodes, "node"), byteSize(contract.weightBytes)));
    auto wrapped = [&](StringRef title, ArrayRef<std::string> items) {
      constexpr size_t kWidth = 100;
      std::string line;
      for (const std::string &item : items) {
        if (!line.empty() && line.size() + item.size() > kWidth)
          row(std::exchange(title, ""), std::exchange(line, "") + ",");
        line += (line.empty() ? "" : ", ") + item;
      }
      if (!line.empty())
        row(title, line);
    };
    wrapped("weights", describeWeights(contract));
    wrapped("operators", describeOperators(contract));
    for (auto [title, entries] : {std::pair("inputs", &contract.inputs), {"outputs", &contract.outputs}})
      for (auto [index, entry] : llvm::enumerate(foldRepeats(*entries)))
        row(index == 0 ? title : "", str("{0}: {1}", entry.name, entry.type));
    for (auto [index, constraint] : llvm::enumerate(contract.constraints))
      row(index == 0 ? "requires" : "", constraint);
    for (auto [index, limit] : llvm::enumerate(contract.limits))
      row(index == 0 ? "values" : "", limit);
    out_ << '\n';
  }

  /// Lists the operators that changed.
  void writeCensus(const driver::Census &census) {
    auto line = [&](StringRef title, const driver::Census::Row &row) {
      out_ << str("  {0,-24}{1,7} -> {2,-7}{3,10} -> {4}\n", printable(title), row.before.nodes, row.after.nodes,
                  byteSize(row.before.bytes), byteSize(row.after.bytes));
    };
    out_ << styled(kBold, path_) << str("\n  {0,-24}{1,12}{2,21}\n", "operator", "nodes", "weights");
    for (const auto &[op, row] : census.operators)
      if (isFull_ && row.before != row.after)
        line(op, row);
    line("all", census.total);
  }

  void writeDiff(StringRef diff) {
    if (diff.empty())
      return;
    for (StringRef line : llvm::split(diff, '\n'))
      out_ << (line.starts_with("+")   ? styled(kGreen, line)
               : line.starts_with("-") ? styled("31", line)
                                       : line.str())
           << '\n';
  }

  void writeFindings(const FileReport &file) {
    constexpr size_t kShownPerRule = 5;
    llvm::MapVector<const Rule *, std::pair<size_t, size_t>> shownAndHidden;
    for (const Repeats &group :
         fold(file.findings, [](const Finding &finding) { return StringRef(finding.message); })) {
      auto &[shown, hidden] = shownAndHidden[group.first->rule];
      if (!isFull_)
        writeLine(group);
      else if (shown++ < kShownPerRule)
        writeBlock(group);
      else
        hidden += group.count;
    }
    for (const auto &[rule, counts] : shownAndHidden)
      if (counts.second > 0)
        out_ << str("{0}: and {1}; --output-format=concise lists them\n\n", path_,
                    counted(counts.second, str("more {0} finding", rule->name)));
  }

  void writeLine(const Repeats &group) {
    const Finding &finding = *group.first;
    std::string place = printable(describeLocation(finding.location));
    out_ << styled(kBold, path_) << ": " << heading(finding) << ": " << printable(finding.message);
    if (!place.empty() || group.count > 1)
      out_ << " (" << place << (place.empty() || group.count == 1 ? "" : " ") << (group.count > 1 ? others(group) : "")
           << ')';
    out_ << (!finding.fix ? "" : finding.fix->safety == Safety::Safe ? " [fix]" : " [unsafe fix]") << '\n';
  }

  void writeBlock(const Repeats &group) {
    const Finding &finding = *group.first;
    std::string place = printable(describeLocation(finding.location)), bar = styled(kBlue, "   |");
    out_ << heading(finding) << styled(kBold, ": " + printable(finding.message)) << '\n';
    out_ << styled(kBlue, "  -->") << ' ' << path_ << (place.empty() ? "" : ", ") << place << '\n';
    if (StringRef excerpt = finding.excerpt; !excerpt.empty()) {
      auto width = [](StringRef text) { return std::max(llvm::sys::unicode::columnWidthUTF8(text), 0); };
      out_ << bar << '\n' << bar << "  " << excerpt << '\n';
      std::string carets(width(excerpt.substr(finding.highlightStart, finding.highlightLength)), '^');
      if (!carets.empty() || !finding.label.empty())
        (out_ << bar).indent(2 + width(excerpt.take_front(finding.highlightStart)))
            << styled(styleOf(finding.severity), StringRef(carets + " " + printable(finding.label)).trim()) << '\n';
    }
    auto footer = [&](const std::string &title, StringRef text) {
      out_ << styled(kBlue, "   =") << ' ' << styled(kBold, title + ":") << ' ' << printable(text) << '\n';
    };
    if (group.count > 1)
      footer("note", others(group));
    for (const auto &[title, remark] : remarksOn(finding))
      footer(title, remark);
    out_ << '\n';
  }

  void writeOutcome(const FileReport &file) {
    constexpr size_t kShownFixes = 20;
    std::vector<Repeats> fixes =
        fold(file.applied, [](const Finding &finding) { return StringRef(finding.fix->title); });
    DenseMap<const Rule *, size_t> shown;
    size_t hidden = 0;
    for (const Repeats &group : fixes) {
      if (shown[group.first->rule]++ >= kShownFixes) {
        hidden += group.count;
        continue;
      }
      std::string place = describeLocation(group.first->location);
      out_ << path_ << ": " << styled(kGreen, str("fixed[{0}]", group.first->rule->name)) << ": "
           << printable(group.first->fix->title)
           << (group.count > 1 ? str(" ({0} findings)", group.count)
               : place.empty() ? ""
                               : printable(" (" + place + ")"))
           << '\n';
    }
    if (hidden > 0)
      out_ << str("{0}: and {1} more fixes; --output-format=json lists them\n", path_, hidden);
    for (const std::string &action : file.actions)
      out_ << path_ << ": " << printable(action) << '\n';
    if (!file.output.empty())
      out_ << path_ << ": "
           << (file.output == file.path ? "rewritten in place" : "written to " + printable(file.output)) << '\n';
    if (file.uncheckedNodes > 0 && !hasSeverity(file.findings, Severity::Error))
      out_ << str("{0}: the shapes of {1} of {2} could not be derived, and went unchecked\n", path_,
                  file.uncheckedNodes, counted(file.nodes, "node"));
  }

  void writeClosing() {
    std::array<size_t, 3> bySeverity{};
    std::array<size_t, 2> bySafety{};
    size_t fixed = 0;
    std::vector<const FileReport *> blocked;
    for (const FileReport &file : report_.files) {
      fixed += file.applied.size();
      for (const Finding &finding : file.findings) {
        ++bySeverity[static_cast<size_t>(finding.severity)];
        if (finding.fix)
          ++bySafety[static_cast<size_t>(finding.fix->safety)];
      }
      if (llvm::any_of(file.findings, [](const Finding &finding) { return finding.blocksRuntime; }))
        blocked.push_back(&file);
    }
    SmallVector<std::string> counts, sentences;
    for (auto [count, noun] :
         llvm::zip_equal(llvm::reverse(bySeverity), std::array{"error", "warning", "info message"}))
      if (count > 0)
        counts.push_back(counted(count, noun));
    size_t total = report_.files.size(),
           affected = llvm::count_if(report_.files, [](const FileReport &file) { return !file.findings.empty(); });
    std::string scope = total == 1
                            ? ""
                            : str(" in {0}{1}", affected % std::max<size_t>(total, 1) ? str("{0} of ", affected) : "",
                                  counted(total, "file"));
    if (fixed > 0)
      sentences.push_back(str("Fixed {0}.", counted(fixed, "finding")));
    if (!counts.empty())
      sentences.push_back(str(fixed > 0 ? "Left {0}{1}." : "Found {0}{1}.", joined(counts), scope));
    else if (report_.ranRules && llvm::none_of(report_.files, [](const FileReport &file) { return file.fails(); }))
      sentences.push_back(str(fixed > 0 ? "Nothing remains{0}." : "No findings{0}.", scope));
    if (bySafety[0] > 0)
      sentences.push_back(str("{0} can be fixed with --fix.", bySafety[0]));
    if (bySafety[1] > 0)
      sentences.push_back(
          str("{0}{1} can be fixed with --fix --unsafe-fixes.", bySafety[1], bySafety[0] > 0 ? " more" : ""));
    if (!sentences.empty())
      out_ << joined(sentences, " ") << '\n';
    for (const FileReport *file : blocked)
      out_ << styled(kYellow, str("{0} will not load or run in {1}.", printable(file->path), file->runtime)) << '\n';
  }

  raw_ostream &out_;
  const Report &report_;
  bool isFull_;
  std::string path_;
};

} // namespace

void writeFull(raw_ostream &out, const Report &report) { TextWriter(out, report, true).write(); }
void writeConcise(raw_ostream &out, const Report &report) { TextWriter(out, report, false).write(); }

} // namespace onnxlint::cli
