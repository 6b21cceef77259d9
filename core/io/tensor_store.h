#pragma once

#include "core/ir/rewriter.h"

namespace onnxlint {

/// Holds computed tensors for as long as the model lives: the first few in memory, and the rest in a temporary file.
class TensorStore {
public:
  explicit TensorStore(Rewriter &rewriter) : rewriter_(rewriter) {}
  Expected<const Tensor *> add(ElemType elem, ArrayRef<int64_t> dims, StringRef bytes);

private:
  Rewriter &rewriter_;
  uint64_t bytesInMemory_ = 0;
  std::shared_ptr<InputFile> file_;
};

} // namespace onnxlint
