#pragma once

#include "core/ops/schema.h"
#include "core/support/table.h"

/// Operator schemas, generated from ONNX's registry. Each is parsed when first asked for and then lives for good.
/// Domains are canonical. Safe to call from any thread.
namespace onnxlint::schemas {

/// The version that an opset selects, deprecated or not.
const Schema *standard(StringRef domain, StringRef name, int64_t opset);
/// Oldest first.
ArrayRef<const Schema *> standardHistory(StringRef domain, StringRef name);
/// The first later version that takes this type for an operand; null if none does.
const Schema *firstAccepting(const Schema &schema, size_t operand, DataType type);

/// Nothing for a domain that the specification lacks.
std::optional<int> newestOpset(StringRef domain = "");
/// The IR version that was current when this opset of the default domain was released.
int irVersionFor(int64_t opset);
constexpr int kNewestIrVersion = 14;
/// Every standard operator of a domain.
std::vector<StringRef> names(StringRef domain);

// For a runtime's table in the same format. Its rows start with the domain, name, first opset and schema.
SmallVector<Table::Row, 0> rowsOf(Table table, StringRef domain, StringRef name);
/// The version that an opset selects among the rows of one operator; null if there is none.
const Schema *select(ArrayRef<Table::Row> rows, int64_t opset, StringRef provider);
std::vector<StringRef> namesIn(Table table, StringRef domain);

} // namespace onnxlint::schemas
