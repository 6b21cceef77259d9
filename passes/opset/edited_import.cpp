#include "passes/opset/edited_import.h"

#include "core/analysis/shapes/conformance.h"
#include "core/ops/schema_table.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SmallString.h>

#include <bit>

namespace onnxlint::opset {
namespace {

/// Bit N stands for opset N.
using Opsets = uint64_t;

Opsets only(int64_t opset) { return Opsets{1} << opset; }
Opsets between(int64_t first, int64_t last) { return first > last ? 0 : (only(last) << 1) - only(first); }
int64_t oldestOf(Opsets opsets) { return std::countr_zero(opsets); }
int64_t newestOf(Opsets opsets) { return std::bit_width(opsets) - 1; }

/// The members, nearest to `opset` first.
SmallVector<int64_t> byDistance(Opsets opsets, int64_t opset) {
  SmallVector<int64_t> members;
  llvm::copy_if(llvm::seq<int64_t>(0, 64), std::back_inserter(members),
                [&](int64_t member) { return (opsets & only(member)) != 0; });
  llvm::stable_sort(members, [&](int64_t a, int64_t b) { return std::abs(a - opset) < std::abs(b - opset); });
  return members;
}

/// What a version of an operator demands of a node beyond its schema's data.
bool meetsConditions(const Node &node, const Schema &schema) {
  if (node.is("Resize") && schema.since >= 13)
    return node.operand(2) || node.operand(3);
  if (node.is("Split") && schema.since >= 18)
    return (node.operand(1) != nullptr) != (node.attribute("num_outputs") != nullptr);
  StringRef mode = node.is("GridSample") ? node.stringAttribute("mode", "nearest") : "nearest";
  return mode == "nearest" || mode.starts_with("bi") == (schema.since < 20);
}

class Fit {
public:
  explicit Fit(const ShapeAnalysis &shapes) : shapes_(shapes) {}

  /// The opsets that take the node's operands and attributes.
  Opsets ofForm(const Node &node) { return of(node).forms; }

  /// Those that take its types too. What no opset takes is a fault of another kind, and excludes none.
  Opsets ofFormAndTypes(const Node &node) {
    auto [forms, types] = of(node);
    return (forms & types) != 0 ? forms & types : forms != 0 ? forms : ~Opsets{0};
  }

private:
  struct Fitting {
    Opsets forms = 0, types = 0;
  };

  Fitting of(const Node &node) {
    // Runtimes still run the GroupNormalization that opset 21 replaced.
    auto takesForm = [&](const Schema &schema) {
      return (!schema.deprecated || node.is("GroupNormalization")) && fitsForm(node, schema) &&
             meetsConditions(node, schema);
    };
    auto [entry, isNew] = known_.try_emplace(signatureOf(node));
    if (isNew)
      entry->second = {where(node, takesForm),
                       where(node, [&](const Schema &schema) { return takesTypes(schema, node); })};
    return entry->second;
  }

  /// All that a fit depends on. A large model has few.
  llvm::SmallString<64> signatureOf(const Node &node) const {
    llvm::SmallString<64> key;
    llvm::raw_svector_ostream out(key);
    out << node.op->id << ' ' << node.operands.size() << ' ';
    SmallVector<const Value *> operands = node.operandValues();
    for (const Value *value : llvm::concat<const Value *const>(operands, node.results)) {
      DataType type = value ? shapes_.commonFact(*value).type : DataType{};
      out << (value ? '+' : '-') << static_cast<char>(type.container) << static_cast<char>(type.elem);
    }
    for (const Attribute &entry : node.attributes)
      out << entry.name << ' ' << static_cast<char>(entry.stored) << static_cast<char>(entry.declared)
          << entry.hasSurplusValue << (entry.count == 0) << entry.asString() << '\0';
    return key;
  }

  bool takesTypes(const Schema &schema, const Node &node) const {
    auto takes = [&](const Schema::Parameter *parameter, const Value *value) {
      DataType type = value ? shapes_.commonFact(*value).type : DataType{};
      return !parameter || !type.known() || schema.allowed(*parameter).contains(type);
    };
    return llvm::all_of(node.operands, [&](const Use &use) { return takes(schema.input(use.index()), use.value); }) &&
           (node.is("Constant") || takes(schema.output(0), node.result()));
  }

  static Opsets where(const Node &node, function_ref<bool(const Schema &)> fits) {
    Opsets opsets = 0;
    int64_t last = schemas::newestOpset().value_or(0);
    for (const Schema *schema : llvm::reverse(schemas::standardHistory("", node.op->name))) {
      opsets |= fits(*schema) ? between(schema->since, last) : 0;
      last = schema->since - 1;
    }
    return opsets;
  }

  const ShapeAnalysis &shapes_;
  llvm::StringMap<Fitting> known_;
};

bool isStandard(const Node &node, const Resolution &resolution) {
  return node.op->inDefaultDomain && resolution.schema && resolution.schema->isStandard();
}

const Node *findNodeReadTwoWays(AnalysisManager &analyses, int64_t imported) {
  const Node *found = nullptr;
  for (const Function *function : analyses.model().localFunctions())
    if (int64_t own = function->opset().value_or(imported); own != imported)
      forEachNode(*function->body, [&](const Node &node) {
        if (!found && isStandard(node, analyses.get<OperatorAnalysis>().resolve(node)) &&
            analyses.get<Conversions>().changesMeaning(node, std::min(own, imported), std::max(own, imported)))
          found = &node;
      });
  return found;
}

} // namespace

// Each node fits a set of opsets. If the import is not in all of them, the model may have been written for any opset
// that is, or the odd nodes, each of its nearest opset, may have been added to a model written for the import. With an
// import of 13, an Unsqueeze whose axes are an attribute (up to 12) and a Clip whose bounds are operands (from 11)
// leave 11, 12 and 13. A Softmax over an inner axis means one thing at 11 and another at 13, so it is ambiguous.
EditedImport::EditedImport(AnalysisManager &analyses) {
  const Model &model = analyses.model();
  const auto &operators = analyses.get<OperatorAnalysis>();
  const auto &shapes = analyses.get<ShapeAnalysis>();
  int64_t imported = model.main().opset().value_or(0), newest = schemas::newestOpset().value_or(0);
  assert(newest < 63);
  if (imported < 1 || imported > newest)
    return;
  inFunction_ = findNodeReadTwoWays(analyses, imported);

  DenseSet<const Node *> faulty;
  for (const Instance &instance : shapes.instances())
    for (const Fault &fault : instance.faults)
      faulty.insert(fault.node);
  auto forEachSubject = [&](auto visit) {
    forEachNode(model, [&](const Node &node) {
      if (const Resolution &resolution = operators.resolve(node);
          isStandard(node, resolution) && resolution.opset == imported)
        visit(node, resolution);
    });
  };
  Fit fit(shapes);
  Opsets nearestFits = 0;
  bool formsDiffer = false;
  forEachSubject([&](const Node &node, const Resolution &resolution) {
    if (resolution.status == Resolution::Status::Standard && !faulty.contains(&node))
      return;
    if (Opsets fitting = fit.ofFormAndTypes(node); (fitting & only(imported)) == 0) {
      evidence_ = evidence_ ? evidence_ : &node;
      nearestFits |= only(byDistance(fitting, imported).front());
      formsDiffer |= (fit.ofForm(node) & only(imported)) == 0;
    }
  });
  if (!evidence_)
    return;

  const auto &conversions = analyses.get<Conversions>();
  std::vector<const Node *> candidates;
  forEachSubject([&](const Node &node, const Resolution &) {
    if (conversions.mayChangeMeaning(node))
      candidates.push_back(&node);
  });
  if (candidates.empty())
    return;
  // Nothing runs an opset before 7, so it is taken into account only if the nodes leave no other.
  Opsets possible = between(std::min<int64_t>(7, oldestOf(nearestFits)), newest);
  forEachSubject([&](const Node &node, const Resolution &) { possible &= fit.ofFormAndTypes(node); });
  Opsets suspects = possible | nearestFits | only(imported);
  for (const Node *node : candidates)
    if (Opsets own = suspects & fit.ofForm(*node);
        own != 0 && conversions.changesMeaning(*node, oldestOf(own), newestOf(own)))
      ambiguities_.push_back({node, oldestOf(own), newestOf(own)});
  if (possible == 0 || ambiguities_.empty())
    return;

  // Exporters write types that their opset lacks, but no forms. Whoever edits the number seldom edits the IR version,
  // which then dates the model.
  SmallVector<int64_t> nearestFirst = byDistance(possible, imported);
  Opsets ofItsAge = 0;
  for (int64_t opset : nearestFirst)
    ofItsAge |= schemas::irVersionFor(opset) <= model.irVersion ? only(opset) : 0;
  int64_t dated = formsDiffer && ofItsAge != 0 ? newestOf(ofItsAge) : nearestFirst.front();
  likeliest_ = *llvm::find_if(nearestFirst, [&](int64_t opset) {
    return llvm::none_of(ambiguities_, [&](const Ambiguity &entry) {
      return conversions.changesMeaning(*entry.node, std::min(opset, dated), std::max(opset, dated));
    });
  });
}

} // namespace onnxlint::opset
