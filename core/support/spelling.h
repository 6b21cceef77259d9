#pragma once

#include "core/support/text.h"

#include <llvm/ADT/StringMap.h>

namespace onnxlint {

/// Whether two names differ only in letter case, white space around them or an exporter's suffix (`.1`, `:0`).
bool isRespelling(StringRef a, StringRef b);

/// Narrows down which of many names a misspelt one may mean, so that thousands of searches take linear time.
///
/// A few searches see every name. When there are many, the misspelling is systematic, as `layer7_outpt` for
/// `layer7_output`, and each search sees only the names with the same numbers in them.
class NameIndex {
public:
  NameIndex(ArrayRef<StringRef> names, size_t searches);

  /// Positions in `names`, in order.
  ArrayRef<size_t> candidatesFor(StringRef wanted) const;

private:
  std::vector<size_t> all_;
  llvm::StringMap<SmallVector<size_t, 1>> byNumbers_;
  mutable size_t fullSearches_ = 0;
};

} // namespace onnxlint
