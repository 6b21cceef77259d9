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

} // namespace onnxlint
