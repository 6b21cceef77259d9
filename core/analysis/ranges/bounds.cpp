#include "core/analysis/ranges/bounds.h"

#include "core/analysis/ranges/witness.h"
#include "core/families/operator_info.h"

#include <llvm/Support/SaveAndRestore.h>

namespace onnxlint {

namespace {

/// A sum of products has no useful bounds, and calibration makes those of a quantised tensor its type's.
bool endsSearch(const Node &node, const Fact &result) {
  return hasTrait(node, Trait::Contracts) || (node.op->name == "QuantizeLinear" && result.elementCount() != 1);
}

} // namespace

const Range &Bounds::LazyTable::rangeOf(const Value *value) {
  constexpr unsigned kDeepest = 32;
  if (!value || !value->graph->function->isMain)
    return RangeTable::rangeOf(nullptr);
  if (value->kind == Value::Kind::Input && value->graph->isMain() && !factOf(value).constant && !find(value)) {
    // One feed shows numbers that do occur, and rules none out.
    auto stated = analyses_.settings().ranges.find(value->name);
    bool isOfFeed = stated != analyses_.settings().ranges.end() && stated->second.isOfFeed;
    return store(*value, isOfFeed ? Range() : fedRange(*value, factOf(value), analyses_.settings()));
  }
  const Node *producer = value->producer;
  if (producer && !factOf(value).constant && !endsSearch(*producer, factOf(value)) && depth_ < kDeepest &&
      visited_.insert(producer).second) {
    llvm::SaveAndRestore deeper(depth_, depth_ + 1);
    derive(*producer);
  }
  return RangeTable::rangeOf(value);
}

} // namespace onnxlint
