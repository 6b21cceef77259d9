#include "core/analysis/data_dependence.h"

#include "core/families/operator_info.h"

#include <llvm/ADT/SetVector.h>

namespace onnxlint {

bool dependsOnData(const Value *value, bool otherwise) {
  constexpr size_t kSearchLimit = 200;
  llvm::SmallSetVector<const Value *, 16> pending;
  pending.insert(value);
  for (size_t next = 0; next < pending.size(); ++next) {
    const Node *producer = pending[next] ? pending[next]->producer : nullptr;
    if (pending[next] && pending[next]->kind == Value::Kind::Input)
      return true;
    if (next == kSearchLimit)
      return otherwise;
    if (producer && !hasTrait(*producer, Trait::ReadsShapeOnly))
      for (const Use &use : producer->operands.take_front(kSearchLimit))
        pending.insert(use.value);
  }
  return false;
}

} // namespace onnxlint
