#include "core/support/pattern.h"

#include "core/support/text.h"

namespace onnxlint {

Expected<Pattern> Pattern::parse(StringRef text) {
  constexpr size_t kMostAlternatives = 256;
  Pattern pattern;
  pattern.text_ = std::make_shared<std::string>(text);
  if (Error error = llvm::GlobPattern::create(*pattern.text_, kMostAlternatives).moveInto(pattern.glob_))
    return failure(str("\"{0}\" is no pattern: {1}", text, toString(std::move(error))));
  return pattern;
}

} // namespace onnxlint
