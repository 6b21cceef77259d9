#include "core/lint/excerpt.h"

#include "core/ir/printer.h"

namespace onnxlint {
namespace {

constexpr size_t kShownLinks = 5;

std::string typeLabel(const Fact &fact) { return fact.type.known() || fact.ranked ? str("{0}", fact) : ""; }

std::string declarationText(const Declaration &declaration) {
  constexpr std::array<StringRef, 3> kKeywords{"input", "output", "value_info"};
  return printable(str("{0} %{1}{2}", kKeywords[static_cast<size_t>(declaration.role)], declaration.value->name,
                       declaration.type ? str(": {0}", *declaration.type) : ""));
}

Neighbourhood neighbourhoodOf(const Anchor &anchor, const Instance &facts, UseCounts &useCounts) {
  Neighbourhood result;
  auto link = [&](const Value &value, const Node *other, StringRef otherwise) {
    return Neighbourhood::Link{other ? str("{0}", *other->op) : otherwise.str(), other ? other->name.str() : "",
                               value.name.str(), typeLabel(facts[&value]), &value == anchor.value};
  };
  const Node *centre = anchor.node ? anchor.node : anchor.value->producer;
  if (centre)
    std::tie(result.op, result.node) = std::pair(centre->op->name, centre->name);
  constexpr std::array<StringRef, 3> kSources{"undefined", "input", "initializer"};
  for (const Use &use : centre ? centre->operands.take_front(kShownLinks) : ArrayRef<Use>())
    if (use.value)
      result.sources.push_back(link(*use.value, use.value->producer,
                                    use.value->producer ? "" : kSources[static_cast<size_t>(use.value->kind)]));
  result.hiddenSources = centre ? centre->operands.size() - std::min(centre->operands.size(), kShownLinks) : 0;
  // A node with thousands of results may have a finding for each.
  ArrayRef<const Value *> results = centre ? centre->results : ArrayRef(anchor.value);
  if (results.size() > kShownLinks) {
    result.hiddenUsers = results.size();
    results =
        anchor.value && anchor.value->producer == centre ? ArrayRef(anchor.value) : results.take_front(kShownLinks);
    result.hiddenUsers -= results.size();
  }
  for (const Value *value : results) {
    if (!value)
      continue;
    if (value->isOutput())
      result.users.push_back(link(*value, nullptr, "output"));
    auto [count, isNew] = useCounts.try_emplace(value);
    if (isNew)
      count->second = std::distance(value->uses().begin(), value->uses().end());
    result.hiddenUsers += count->second;
    for (const Use *use = value->firstUse; use && result.users.size() < kShownLinks;
         use = use->next, --result.hiddenUsers)
      result.users.push_back(link(*value, use->user, ""));
  }
  return result;
}

} // namespace

void describeAnchor(Diagnostic &diagnostic, const ShapeAnalysis &shapes, UseCounts *useCounts) {
  const Anchor &anchor = diagnostic.anchor;
  Finding &finding = diagnostic.finding;
  if (!anchor.graph)
    return;
  // A rule on the whole model may point into any function.
  static const Instance kNoFacts;
  const Instance *instance = diagnostic.instance;
  if (instance->function != anchor.graph->function) {
    ArrayRef<const Instance *> instances = shapes.instancesOf(*anchor.graph->function);
    instance = instances.empty() ? &kNoFacts : instances.front();
  }
  finding.location.graph = anchor.graph->name;
  finding.location.isNested = !anchor.graph->isMain();
  if (const Value *value = anchor.value ? anchor.value : anchor.node ? anchor.node->result() : nullptr)
    finding.location.value = value->name;
  if (anchor.node) {
    finding.location.node = anchor.node->name;
    finding.location.op = anchor.node->op->name;
    NodeExcerpt excerpt = printNode(
        *anchor.node, [&](const Value &value) { return typeLabel((*instance)[&value]); }, anchor.operand,
        anchor.attribute);
    finding.excerpt = std::move(excerpt.text);
    finding.highlightStart = excerpt.highlightStart;
    finding.highlightLength = excerpt.highlightLength;
    if (finding.label.empty() && anchor.operand)
      finding.label = typeLabel((*instance)[anchor.value]);
  } else if (const Declaration *declared = anchor.declaration || !anchor.value
                                               ? anchor.declaration
                                               : anchor.value->declaration(Declaration::Role::Input)) {
    finding.excerpt = declarationText(*declared);
  } else if (anchor.value && anchor.value->initializer) {
    finding.excerpt = printable(str("initializer %{0} = {1}", anchor.value->name, *anchor.value->initializer));
  }
  if (useCounts && (anchor.node || anchor.value))
    finding.neighbourhood = neighbourhoodOf(anchor, *instance, *useCounts);
}

std::vector<std::string> describeEdit(const Model &model, const Rewriter::Journal &journal) {
  constexpr size_t kShownLines = 12;
  std::vector<const Node *> nodes;
  llvm::copy_if(journal.nodes, std::back_inserter(nodes), [](const Node *node) { return node->graph != nullptr; });
  std::vector<std::string> lines;
  for (const Node *node : ArrayRef(nodes).take_front(kShownLines))
    lines.push_back(printNode(*node, nullptr).text);
  size_t total = nodes.size();
  for (const Declaration *declaration : journal.declarations)
    if (declaration->value && total++ < kShownLines)
      lines.push_back(declarationText(*declaration));
  if (total > lines.size())
    lines.push_back(str("... and {0} more", total - lines.size()));
  if (journal.touchedVersions)
    lines.insert(lines.begin(), printable(describeVersions(model)));
  return lines;
}

} // namespace onnxlint
