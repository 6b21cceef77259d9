#include "core/analysis/input_roles.h"

namespace onnxlint {

NamedInput readInputName(StringRef name) {
  using enum InputRole;
  constexpr std::pair<StringRef, InputRole> kNames[] = {
      {"input_ids", Tokens},          {"input_word_ids", Tokens},     {"inputs_embeds", Embeddings},
      {"attention_mask", Mask},       {"input_mask", Mask},           {"position_ids", Positions},
      {"token_type_ids", TokenTypes}, {"input_type_ids", TokenTypes}, {"segment_ids", TokenTypes}};
  // TensorFlow numbers the results of a node.
  name.consume_back(":0");
  for (auto [ending, role] : kNames)
    if (StringRef part = name; part.consume_back(ending) && (part.empty() || part.ends_with("_")))
      return {role, part};
  return {name.starts_with("past") ? Cache : None};
}

/// `mask_index` and `masked_positions` hold places.
bool isNamedAsMask(StringRef name) {
  size_t start = name.rfind_insensitive("mask");
  return start != StringRef::npos && llvm::none_of(std::array{"id", "ind", "pos", "len", "tok"}, [&](StringRef word) {
           return name.substr(start).contains_insensitive(word);
         });
}

} // namespace onnxlint
