#include "cli/driver.h"
#include "cli/reports/graph_svg.h"
#include "cli/reports/report.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Base64.h>
#include <llvm/Support/SHA256.h>

#include <map>

namespace onnxlint::embedded {
extern const std::string_view html_report_css, html_report_js;
} // namespace onnxlint::embedded

namespace onnxlint::cli {
namespace {

/// What the page filters by: the severities, then applied fixes.
constexpr std::array<StringRef, 4> kHtmlKinds{"error", "warning", "info", "fixed"};

/// The page holds everything as markup, so it reads without a script. html_report.js only hides and shows.
class HtmlWriter {
public:
  HtmlWriter(raw_ostream &out, const Report &report) : out_(out) {
    for (const FileReport &file : report.files) {
      files_.push_back(&file);
      countKinds(file, totals_);
      for (const Finding &finding : llvm::concat<const Finding>(file.findings, file.applied))
        ++rules_.try_emplace(finding.rule->name, finding.rule, 0).first->second.second;
    }
    llvm::stable_sort(files_, [](const FileReport *a, const FileReport *b) { return urgency(*a) > urgency(*b); });
  }

  void write() {
    writeHead();
    writeBanner();
    writeFilters();
    out_ << "<main>\n";
    for (const FileReport *file : files_)
      writeFile(*file);
    out_ << R"(<p id="pager"><span id="status" role="status"></span> <button id="more">Show more</button></p>)";
    writeRules();
    out_ << str("</main><footer>onnx-lint {0}</footer></body></html>\n", version());
  }

private:
  using Counts = std::map<StringRef, size_t>;

  static int urgency(const FileReport &file) {
    return file.fails() ? 2 : file.findings.empty() && file.applied.empty() ? 0 : 1;
  }

  static void countKinds(const FileReport &file, Counts &counts) {
    for (const Finding &finding : file.findings)
      ++counts[severityName(finding.severity)];
    counts["fixed"] += file.applied.size();
  }

  static std::string tally(StringRef kind, size_t count) {
    return kind == "error" || kind == "warning" ? counted(count, kind) : str("{0} {1}", count, kind);
  }

  static std::string hashSource(StringRef text) {
    return str("'sha256-{0}'", llvm::encodeBase64(llvm::SHA256::hash(llvm::arrayRefFromStringRef(text))));
  }

  void writeHead() {
    out_ << "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
         << R"(<meta name="viewport" content="width=device-width, initial-scale=1">)"
         << str(R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src {0}; )"
                R"(script-src {1}">)",
                hashSource(embedded::html_report_css), hashSource(embedded::html_report_js))
         << str("\n<title>onnx-lint: {0}</title>\n",
                files_.size() == 1 ? markup(files_.front()->path) : counted(files_.size(), "file"))
         << "<style>" << embedded::html_report_css << "</style>\n<script>" << embedded::html_report_js
         << "</script></head>\n<body>";
  }

  void writeBanner() {
    size_t failing = llvm::count_if(files_, [](const FileReport *file) { return file->fails(); });
    out_ << "<header><p>onnx-lint report</p><h1>";
    if (files_.size() == 1)
      out_ << (failing > 0 ? "The model fails" : "The model passes");
    else if (files_.empty())
      out_ << "No file was checked";
    else if (failing > 0)
      out_ << str("{0} of {1} files {2}", failing, files_.size(), failing == 1 ? "fails" : "fail");
    else
      out_ << str("All {0} files pass", files_.size());
    out_ << "</h1></header>\n";
  }

  void writeFilters() {
    out_ << R"(<nav id="filters" aria-label="Filters">)";
    for (StringRef kind : kHtmlKinds)
      if (totals_[kind] > 0)
        out_ << str(R"(<label class="tag {0}"><input type="checkbox" id="{0}" checked>{1}</label>)", kind,
                    tally(kind, totals_[kind]));
    out_ << R"(<select id="rule" aria-label="Rule"><option value="">All rules</option>)";
    for (const auto &[name, entry] : rules_)
      out_ << str(R"(<option value="{0}">{0} ({1})</option>)", markup(name), entry.second);
    out_ << R"(</select><select id="file" aria-label="File"><option value="">All files</option>)";
    for (auto [index, file] : llvm::enumerate(files_))
      out_ << str(R"(<option value="{0}">{1}</option>)", index, markup(file->path));
    out_ << R"(</select><input id="text" type="search" aria-label="Search" placeholder="Search"></nav>)" << '\n';
  }

  void writeFile(const FileReport &file) {
    out_ << str(R"(<section class="file"><div class="title"><h2>{0}</h2>)", markup(file.path));
    Counts counts;
    countKinds(file, counts);
    for (StringRef kind : kHtmlKinds)
      if (counts[kind] > 0)
        out_ << str(R"(<span class="tag {0}">{1}</span>)", kind, tally(kind, counts[kind]));
    out_ << (file.fails() ? R"(<b class="error">fails</b></div>)" : R"(<b class="fixed">passes</b></div>)");
    writeOutcome(file);
    if (file.contract)
      writeContract(*file.contract);
    if (!file.diff.empty())
      out_ << str(R"(<details><summary>What would change</summary><pre>{0}</pre></details>)", markupEscaped(file.diff));
    for (const Finding &finding : file.findings)
      writeFinding(finding, false);
    for (const Finding &finding : file.applied)
      writeFinding(finding, true);
    out_ << "</section>\n";
  }

  void writeOutcome(const FileReport &file) {
    auto line = [&](StringRef kind, StringRef text) {
      out_ << str(R"(<p class="outcome {0}">{1}</p>)", kind, markup(text));
    };
    if (!file.failure.empty())
      line("error", file.failure);
    if (llvm::any_of(file.findings, [](const Finding &finding) { return finding.blocksRuntime; }))
      line("warning", "will not load or run in " + file.runtime);
    for (const std::string &action : file.actions)
      line("fixed", action);
    if (!file.output.empty())
      line("fixed", file.output == file.path ? "rewritten in place" : "written to " + file.output);
    if (file.uncheckedNodes > 0 && !hasSeverity(file.findings, Severity::Error))
      line("info", str("the shapes of {0} of {1} could not be derived, and went unchecked", file.uncheckedNodes,
                       counted(file.nodes, "node")));
  }

  void writeContract(const Contract &contract) {
    constexpr size_t kFewFiles = 3, kFewValues = 16;
    SmallVector<std::string> facts{counted(contract.nodes, "node"), byteSize(contract.weightBytes) + " of weights",
                                   str("IR {0}", contract.irVersion)};
    for (const auto &[domain, version] : contract.opsets)
      facts.push_back(str("{0} {1}", domain, version));
    if (!contract.producer.empty())
      facts.push_back(contract.producer);
    bool isOpen = files_.size() <= kFewFiles && contract.inputs.size() + contract.outputs.size() <= kFewValues;
    out_ << str(R"(<details class="contract"{0}><summary><b>Contract</b> {1}</summary><div>)", isOpen ? " open" : "",
                markup(joined(facts, " · ")));
    for (auto [title, entries] : {std::pair("Inputs", &contract.inputs), {"Outputs", &contract.outputs}}) {
      out_ << str("<table><caption>{0}</caption>", title);
      for (const Contract::Entry &entry : foldRepeats(*entries))
        out_ << str("<tr><th>{0}</th><td>{1}</td></tr>", markup(entry.name), markup(entry.type));
      out_ << "</table>";
    }
    out_ << str("<table><caption>Holds</caption><tr><th>weights</th><td>{0}</td></tr><tr><th>operators</th><td>{1}</"
                "td></tr></table>",
                markup(joined(describeWeights(contract))), markup(joined(describeOperators(contract))));
    if (!contract.constraints.empty() || !contract.limits.empty()) {
      out_ << "<table><caption>Requires</caption>";
      for (const std::string &constraint : llvm::concat<const std::string>(contract.constraints, contract.limits))
        out_ << str("<tr><td>{0}</td></tr>", markup(constraint));
      out_ << "</table>";
    }
    out_ << "</div></details>\n";
  }

  void writePlace(const Finding &finding) {
    if (StringRef text = finding.excerpt; !text.empty()) {
      std::string highlight = markupEscaped(text.substr(finding.highlightStart, finding.highlightLength));
      out_ << str("<pre>{0}<mark>{1}</mark>{2}", markupEscaped(text.take_front(finding.highlightStart)), highlight,
                  markupEscaped(text.substr(finding.highlightStart + finding.highlightLength)));
      if (!finding.label.empty())
        out_ << str("\n<i>{0}{1}{2}</i>", highlight, highlight.empty() ? "" : ": ", markup(finding.label));
      out_ << "</pre>";
    }
    if (finding.neighbourhood)
      drawNeighbourhood(out_, finding.location, *finding.neighbourhood);
  }

  void writeFinding(const Finding &finding, bool isApplied) {
    constexpr size_t kShownOpen = 5;
    StringRef kind = isApplied ? "fixed" : severityName(finding.severity);
    std::string rule = markup(finding.rule->name);
    out_ << str(R"(<details class="finding {0}" data-kind="{0}" data-rule="{1}"{2}>)", kind, rule,
                written_++ < kShownOpen ? " open" : "")
         << str(R"(<summary><span class="tag">{0}</span> <span class="message">{1}</span> <small>{2} )", kind,
                markup(finding.message), rule)
         << str("<span>{0}</span>", markup(describeLocation(finding.location)));
    if (finding.fix && !isApplied)
      out_ << str(R"( <b class="{0}">{1} fix</b>)", finding.fix->safety == Safety::Safe ? "fixed" : "warning",
                  safetyName(finding.fix->safety));
    out_ << "</small></summary><div>";
    if (isApplied)
      writeChange(finding);
    else
      writePlace(finding);
    out_ << "<dl>";
    for (const auto &[title, remark] : remarksOn(finding))
      out_ << str("<dt>{0}</dt><dd>{1}</dd>", title, markup(remark));
    out_ << str(R"(<dt>rule</dt><dd><a href="#rule-{0}">{0}</a></dd></dl></div></details>)", rule) << '\n';
  }

  /// Words stand in where there is no line of graph text, as after a removal.
  void writeChange(const Finding &finding) {
    out_ << R"(<dl class="change"><dt>before</dt><dd class="before">)";
    if (finding.excerpt.empty())
      out_ << str("<pre><i>{0}</i></pre>", markup(finding.message));
    writePlace(finding);
    out_ << str(R"(</dd><dt>after</dt><dd class="after"><pre>{0}</pre></dd></dl>)",
                finding.afterFix.empty() ? str("<i>{0}</i>", markup(finding.fix->title))
                                         : markupEscaped(joined(finding.afterFix, "\n")));
  }

  /// Rule pages use little of Markdown: paragraphs, lists and code spans.
  void writeMarkdown(StringRef text) {
    for (StringRef paragraph : llvm::split(text.trim(), "\n\n"))
      for (StringRef item : llvm::split(paragraph, "\n- ")) {
        bool isItem = item.consume_front("- ") || item.begin() != paragraph.begin(), isCode = false;
        out_ << (isItem ? "<p>• " : "<p>");
        for (StringRef piece : llvm::split(item, '`'))
          out_ << str(std::exchange(isCode, !isCode) ? "<code>{0}</code>" : "{0}", markupEscaped(piece));
        out_ << "</p>";
      }
  }

  void writeRules() {
    if (rules_.empty())
      return;
    out_ << R"(<section id="rules"><h2>The rules in this report</h2>)";
    for (const auto &[name, entry] : rules_) {
      out_ << str(R"(<article id="rule-{0}"><h3>{0}</h3>)", markup(name));
      writeMarkdown(entry.first->summary);
      writeMarkdown(entry.first->doc);
      out_ << "</article>\n";
    }
    out_ << "</section>";
  }

  raw_ostream &out_;
  /// Those that need attention come first.
  std::vector<const FileReport *> files_;
  /// Each rule with its number of findings, by name.
  std::map<StringRef, std::pair<const Rule *, size_t>> rules_;
  Counts totals_;
  size_t written_ = 0;
};

} // namespace

void writeHtml(raw_ostream &out, const Report &report) { HtmlWriter(out, report).write(); }

} // namespace onnxlint::cli
