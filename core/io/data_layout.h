#pragma once

#include "core/ir/model.h"
#include <map>

namespace onnxlint {

/// The content of a data file that is to be written, as ranges of other files, and where each tensor lies in it.
struct DataLayout {
  std::vector<Blob> pieces;
  /// One for each tensor, in the order given.
  std::vector<uint64_t> offsets;
  /// Where the tensors' prepacked buffers go, by the offset that each had.
  std::map<uint64_t, uint64_t> bufferOffsets;
  uint64_t size = 0;

  /// Lays the tensors end to end, each on a page.
  static DataLayout ofNewFile(ArrayRef<TensorSite> sites);
  /// The file that the tensors share, less the bytes that none of them uses.
  static DataLayout ofUsedParts(ArrayRef<TensorSite> sites);
};

} // namespace onnxlint
