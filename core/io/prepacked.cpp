#include "core/io/prepacked.h"
#include "core/support/text.h"

#include <llvm/ADT/StringExtras.h>

namespace onnxlint {

std::optional<PrepackedBuffers> PrepackedBuffers::parse(StringRef value, uint64_t fileSize) {
  auto [kernel, list] = value.split('|');
  PrepackedBuffers result{kernel};
  for (StringRef entry : llvm::split(list, '|')) {
    Buffer &buffer = result.buffers.emplace_back();
    if (entry.consumeInteger(10, buffer.offset) || !entry.consume_front(";") ||
        entry.consumeInteger(10, buffer.length) || !entry.consume_front(";") || buffer.offset > fileSize ||
        buffer.length > fileSize - buffer.offset)
      return std::nullopt;
    buffer.checksum = entry;
  }
  return result;
}

std::vector<std::pair<StringRef, PrepackedBuffers>> PrepackedBuffers::of(const ExternalData &data) {
  std::vector<std::pair<StringRef, PrepackedBuffers>> all;
  for (const auto &[key, value] : data.entries)
    if (auto packed = ExternalData::isPrepackedKey(key) ? parse(value, data.bytes.file->size()) : std::nullopt)
      all.emplace_back(key, std::move(*packed));
  return all;
}

std::string PrepackedBuffers::text() const {
  std::string value = kernel.str();
  for (const Buffer &buffer : buffers)
    value += str("|{0};{1};{2}", buffer.offset, buffer.length, buffer.checksum);
  return value;
}

} // namespace onnxlint
