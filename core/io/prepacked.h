#pragma once

#include "core/ir/tensor.h"

namespace onnxlint {

/// The value of a `prepacked_N` key: `KERNEL|OFFSET;LENGTH;CHECKSUM|...`, with one entry for each packed buffer.
struct PrepackedBuffers {
  struct Buffer {
    uint64_t offset = 0, length = 0;
    StringRef checksum;
  };
  StringRef kernel;
  SmallVector<Buffer, 2> buffers;

  /// Nothing unless it is well formed, and every buffer lies within a file of this size.
  static std::optional<PrepackedBuffers> parse(StringRef value, uint64_t fileSize);
  /// Those of data that was found, by their keys.
  static std::vector<std::pair<StringRef, PrepackedBuffers>> of(const ExternalData &data);
  std::string text() const;
};

} // namespace onnxlint
