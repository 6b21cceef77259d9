#include "core/ops/schema_table.h"

#include "core/support/embedded.h"
#include "core/support/table.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/JSON.h>

#include <map>
#include <mutex>

namespace onnxlint {

bool Schema::AttributeSpec::isDefault(const Attribute &attribute) const {
  if (attribute.stored != kind || !attribute.reference.empty())
    return false;
  if (kind == AttrKind::String)
    return defaultText == attribute.asString();
  if (kind == AttrKind::Float)
    return defaultNumber == attribute.asFloat();
  return kind == AttrKind::Int && defaultNumber == attribute.asInt();
}

const Schema::AttributeSpec *Schema::attribute(StringRef attributeName) const {
  for (const AttributeSpec &spec : attributes)
    if (spec.name == attributeName)
      return &spec;
  return nullptr;
}

std::optional<size_t> Schema::inputNamed(StringRef inputName) const {
  for (auto [index, parameter] : llvm::enumerate(inputs))
    if (parameter.name == inputName)
      return index;
  return std::nullopt;
}

namespace schemas {
namespace {

namespace json = llvm::json;
enum Column : uint8_t { kDomain, kName, kSince, kJson };

Table standardTable() { return Table(embedded::onnx_schemas_tsv); }

void addConstraint(Schema &schema, StringRef name, StringRef types) {
  schema.constraints.push_back(
      {name.str(), TypeSet::parse(types), types.contains('|') ? DataType{} : DataType::parse(types)});
}

std::vector<Schema::Parameter> parseParameters(const json::Array &list, Schema &schema) {
  std::vector<Schema::Parameter> parameters;
  for (const json::Value &item : list) {
    const json::Array &fields = *item.getAsArray();
    StringRef type = *fields[1].getAsString();
    auto index = llvm::find_if(schema.constraints, [&](const auto &known) { return known.name == type; }) -
                 schema.constraints.begin();
    // A parameter may name a type in place of a type variable.
    if (index == std::ssize(schema.constraints))
      addConstraint(schema, type, type);
    constexpr std::array<StringRef, 4> kArities{"single", "optional", "variadic", "mixed"};
    auto arity = static_cast<Schema::Arity>(llvm::find(kArities, *fields[2].getAsString()) - kArities.begin());
    parameters.push_back({fields[0].getAsString()->str(), static_cast<unsigned>(index), arity});
  }
  return parameters;
}

Schema parse(const Table::Row &row, StringRef provider) {
  json::Value document = llvm::cantFail(json::parse(row[kJson]));
  const json::Object &object = *document.getAsObject();
  Schema schema{.domain = row[kDomain], .name = row[kName], .since = cellNumber(row[kSince])};
  for (const json::Value &item : *object.getArray("types"))
    addConstraint(schema, *(*item.getAsArray())[0].getAsString(), *(*item.getAsArray())[1].getAsString());
  schema.inputs = parseParameters(*object.getArray("inputs"), schema);
  schema.outputs = parseParameters(*object.getArray("outputs"), schema);
  for (auto [count, item] :
       llvm::zip(std::array{&schema.minInputs, &schema.maxInputs, &schema.minOutputs, &schema.maxOutputs},
                 *object.getArray("counts")))
    *count = *item.getAsInteger();
  for (const json::Value &item : *object.getArray("attributes")) {
    const json::Array &fields = *item.getAsArray();
    Schema::AttributeSpec &spec = schema.attributes.emplace_back();
    spec = {fields[0].getAsString()->str(), static_cast<AttrKind>(*fields[1].getAsInteger()),
            *fields[2].getAsBoolean()};
    if (fields.size() > 3) {
      spec.defaultNumber = fields[3].getAsNumber();
      spec.defaultText = fields[3].getAsString();
    }
  }
  schema.deprecated = *object.getBoolean("deprecated");
  schema.hasBody = *object.getBoolean("body");
  schema.provider = provider;
  return schema;
}

const Schema *parsed(const Table::Row *row, StringRef provider) {
  static std::mutex mutex;
  static auto &cache = *new DenseMap<const char *, std::unique_ptr<Schema>>;
  if (!row)
    return nullptr;
  std::scoped_lock lock(mutex);
  std::unique_ptr<Schema> &schema = cache[(*row)[kJson].data()];
  if (!schema)
    schema = std::make_unique<Schema>(parse(*row, provider));
  return schema.get();
}

} // namespace

SmallVector<Table::Row, 0> rowsOf(Table table, StringRef domain, StringRef name) {
  SmallVector<Table::Row, 0> rows = table.rows((domain + "\t" + name + "\t").str());
  // A name from a model may itself hold tabs.
  llvm::erase_if(rows, [&](const Table::Row &row) { return row[kDomain] != domain || row[kName] != name; });
  return rows;
}

const Schema *select(ArrayRef<Table::Row> rows, int64_t opset, StringRef provider) {
  const Table::Row *best = nullptr;
  for (const Table::Row &row : rows)
    if (cellNumber(row[kSince]) <= opset && (!best || cellNumber(row[kSince]) > cellNumber((*best)[kSince])))
      best = &row;
  return parsed(best, provider);
}

const Schema *standard(StringRef domain, StringRef name, int64_t opset) {
  return select(rowsOf(standardTable(), domain, name), opset, "");
}

ArrayRef<const Schema *> standardHistory(StringRef domain, StringRef name) {
  // For each thread, so that a model with thousands of faults waits for no lock.
  thread_local std::map<std::pair<StringRef, StringRef>, std::vector<const Schema *>> histories;
  if (auto known = histories.find({domain, name}); known != histories.end())
    return known->second;
  std::vector<const Schema *> history;
  for (const Table::Row &row : rowsOf(standardTable(), domain, name))
    history.push_back(parsed(&row, ""));
  if (history.empty())
    return {};
  llvm::sort(history, [](const Schema *a, const Schema *b) { return a->since < b->since; });
  return histories.try_emplace({history.front()->domain, history.front()->name}, history).first->second;
}

const Schema *firstAccepting(const Schema &schema, size_t operand, DataType type) {
  for (const Schema *later : standardHistory(schema.domain, schema.name))
    if (later->since > schema.since && !later->deprecated && later->input(operand) &&
        later->allowed(*later->input(operand)).contains(type))
      return later;
  return nullptr;
}

std::optional<int> newestOpset(StringRef domain) {
  static const llvm::StringMap<int> kNewest = [] {
    llvm::StringMap<int> newest;
    for (const Table::Row &row : Table(embedded::onnx_domains_tsv).rows())
      newest[row[0]] = cellNumber(row[1]);
    return newest;
  }();
  auto found = kNewest.find(domain);
  return found == kNewest.end() ? std::nullopt : std::optional(found->second);
}

int irVersionFor(int64_t opset) {
  // The first opset of each IR version from 4, after the table in ONNX's docs/Versioning.md.
  constexpr std::array kFirstOpsets{9, 10, 11, 12, 15, 19, 21, 23, 24, 25, 28};
  return 3 + static_cast<int>(llvm::upper_bound(kFirstOpsets, opset) - kFirstOpsets.begin());
}

std::vector<StringRef> namesIn(Table table, StringRef domain) {
  std::vector<StringRef> found;
  for (const Table::Row &row : table.rows((domain + "\t").str()))
    if (found.empty() || found.back() != row[kName])
      found.push_back(row[kName]);
  return found;
}

std::vector<StringRef> names(StringRef domain) { return namesIn(standardTable(), domain); }

} // namespace schemas
} // namespace onnxlint
