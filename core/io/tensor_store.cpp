#include "core/io/tensor_store.h"

#include "core/support/limits.h"

namespace onnxlint {

Expected<const Tensor *> TensorStore::add(ElemType elem, ArrayRef<int64_t> dims, StringRef bytes) {
  constexpr uint64_t kMostInMemory = uint64_t{4} << 20;
  Arena &arena = rewriter_.arena();
  if (bytes.size() <= limits::kSmallConstantBytes || bytesInMemory_ + bytes.size() <= kMostInMemory) {
    bytesInMemory_ += bytes.size();
    return makeRawTensor(arena, elem, dims, bytes);
  }
  if (!file_) {
    if (Error error = InputFile::createScratch().moveInto(file_))
      return error;
    rewriter_.retain(file_);
  }
  Expected<Blob> stored = file_->append(bytes);
  if (!stored)
    return stored.takeError();
  const Payload *payload = arena.make(Payload{DataField::Raw, *stored});
  return arena.make(Tensor{.elem = elem, .dims = arena.copy(dims), .payloads = ArrayRef(*payload)});
}

} // namespace onnxlint
