#pragma once

#include "core/support/llvm.h"

namespace onnxlint {

/// What an input of a transformer is for, by the names that tokenizers and exporters agree on.
enum class InputRole : uint8_t { None, Tokens, Embeddings, Mask, Positions, TokenTypes, Cache };

struct NamedInput {
  InputRole role = InputRole::None;
  /// The part of the model that it feeds, such as `decoder_`; mostly empty.
  StringRef part;
};
NamedInput readInputName(StringRef name);
/// Of any model, not only a transformer.
bool isNamedAsMask(StringRef name);

} // namespace onnxlint
