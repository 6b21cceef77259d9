#include "targets/onnxruntime/onnxruntime.h"
#include "core/ops/schema_table.h"
#include "targets/onnxruntime/kernels.h"
#include "targets/onnxruntime/restrictions.h"

#include <llvm/ADT/StringExtras.h>

namespace onnxlint::embedded {
extern const std::string_view onnxruntime_kernels_tsv, onnxruntime_releases_tsv, onnxruntime_schemas_tsv,
    onnxruntime_witnesses_tsv;
}

namespace onnxlint::targets::onnxruntime {

namespace {

/// Every table ends in the first and last release that a row is true of.
bool isTrueOf(const Table::Row &row, int minor) {
  return cellNumber(row[row.size() - 2]) <= minor && minor <= cellNumber(row.back());
}

/// The rows of the witnesses for an operator, or of those for no operator in particular.
SmallVector<Table::Row, 0> witnessesOf(const Operator *op) {
  return schemas::rowsOf(Table(embedded::onnxruntime_witnesses_tsv), op ? canonicalDomain(op->domain) : "",
                         op ? op->name : "*");
}

Release::Outcome outcomeIn(const Table::Row &row) {
  constexpr std::array<StringRef, 4> kNames{"runs", "fails optimised", "fails", "unloadable"};
  return static_cast<Release::Outcome>(llvm::find(kNames, row[3]) - kNames.begin());
}

} // namespace

Release::Release(int minor)
    : Target({.name = "onnxruntime", .title = str("ONNX Runtime 1.{0}", minor)}), minor_(minor) {
  for (const Table::Row &row : Table(embedded::onnxruntime_releases_tsv).rows())
    if (isTrueOf(row, minor))
      std::tie(highestIrVersion_, opsetLimits_) = std::pair(cellNumber(row[0]), row[1]);
  assert(highestIrVersion_ > 0);
}

std::optional<int> Release::highestOpset(StringRef domain) const {
  for (StringRef limit : llvm::split(opsetLimits_, ' '))
    if (auto [name, version] = limit.split('='); name == domain)
      return cellNumber(version);
  return std::nullopt;
}

const Schema *Release::ownSchema(StringRef domain, StringRef name, int64_t opset) const {
  // These are outdated stubs of TensorRT's plugins, with no kernel.
  if (name.ends_with("_TRT"))
    return nullptr;
  SmallVector<Table::Row, 0> rows = schemas::rowsOf(Table(embedded::onnxruntime_schemas_tsv), domain, name);
  llvm::erase_if(rows, [&](const Table::Row &row) { return !isTrueOf(row, minor_); });
  return schemas::select(rows, opset, "ONNX Runtime");
}

std::vector<StringRef> Release::ownOperators(StringRef domain) const {
  return schemas::namesIn(Table(embedded::onnxruntime_schemas_tsv), domain);
}

ArrayRef<StringRef> Release::ownDomains() const {
  static constexpr std::array<StringRef, 2> kDomains{kMicrosoftDomain, "com.microsoft.nchwc"};
  return kDomains;
}

std::unique_ptr<Judge> Release::makeJudge(const Settings &settings) const {
  return std::make_unique<Kernels>(*this, settings);
}

std::optional<Release::Outcome> Release::outcomeOf(StringRef witness, const Operator *op) const {
  for (const Table::Row &row : witnessesOf(op))
    if (row[2] == witness && isTrueOf(row, minor_))
      return outcomeIn(row);
  return op ? outcomeOf(witness, nullptr) : std::nullopt;
}

bool Release::refuses(const Oddity &oddity, const Operator *op) const {
  return outcomeOf(oddity.name, op).value_or(Outcome::Fails) >= Outcome::Fails;
}

std::vector<Restriction> Release::restrictionsOn(const Operator &op) const {
  std::vector<Restriction> found;
  for (const Table::Row &row : witnessesOf(&op))
    for (const NamedRestriction &restriction :
         llvm::concat<const NamedRestriction>(standardRestrictions(), fusedRestrictions()))
      if (restriction.name == row[2] && isTrueOf(row, minor_) && outcomeIn(row) >= Outcome::Fails)
        found.push_back({restriction.check, outcomeIn(row) == Outcome::Unloadable});
  return found;
}

std::vector<Release::Kernel> Release::kernels(const Schema &schema) const {
  enum Column : uint8_t { kFirstOpset = 2, kLastOpset, kTypes };
  std::vector<Kernel> found;
  for (const Table::Row &row :
       Table(embedded::onnxruntime_kernels_tsv).rows((schema.domain + "\t" + schema.name + "\t").str())) {
    int first = cellNumber(row[kFirstOpset]), last = cellNumber(row[kLastOpset]);
    // A kernel with no last opset serves only the version that it was written for.
    bool fitsVersion = first == schema.since || (first < schema.since && last != INT32_MAX && schema.since <= last);
    if (!fitsVersion || !isTrueOf(row, minor_))
      continue;
    Kernel &kernel = found.emplace_back();
    for (StringRef entry : llvm::split(row[kTypes], ' ')) {
      auto [name, types] = entry.split('=');
      // A kernel may name a parameter in place of its type variable.
      for (auto [index, constraint] : llvm::enumerate(schema.constraints))
        if (constraint.name == name ||
            (schema.inputNamed(name) && schema.inputs[*schema.inputNamed(name)].constraint == index))
          kernel.emplace_back(index, TypeSet::parse(types));
    }
  }
  return found;
}

TargetKind kind() {
  int oldest = INT32_MAX, newest = 0;
  for (const Table::Row &row : Table(embedded::onnxruntime_releases_tsv).rows()) {
    oldest = std::min(oldest, cellNumber(row[2]));
    newest = std::max(newest, cellNumber(row[3]));
  }
  TargetKind result{
      "onnxruntime", "ONNX Runtime's CPU provider", {}, [](StringRef release) -> std::shared_ptr<const Target> {
        return std::make_shared<Release>(cellNumber(release.split('.').second));
      }};
  for (int minor = oldest; minor <= newest; ++minor)
    result.releases.push_back("1." + std::to_string(minor));
  return result;
}

} // namespace onnxlint::targets::onnxruntime
