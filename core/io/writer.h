#pragma once

#include "core/ir/model.h"

namespace onnxlint {

/// A model as a serialised ModelProto whose large payloads are still ranges of their files. The same IR always gives
/// the same bytes.
class EncodedModel {
public:
  explicit EncodedModel(const Model &model);
  /// Only a local function, as a FunctionProto.
  explicit EncodedModel(const Function &function);

  uint64_t size() const { return size_; }
  /// In order. Valid while this object and the model live.
  std::vector<Blob> pieces() const;
  /// Loads the payloads too.
  Expected<std::string> bytes() const;

private:
  friend class Encoder;
  struct Splice {
    size_t position;
    Blob payload;
  };

  SmallVector<char, 0> skeleton_;
  std::vector<Splice> splices_;
  uint64_t size_ = 0;
};

} // namespace onnxlint
