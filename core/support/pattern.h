#pragma once

#include "core/support/llvm.h"

#include <llvm/Support/GlobPattern.h>

#include <memory>

namespace onnxlint {

/// A glob with `*`, `?`, `[a-z]` and `{a,b}`. A `*` also matches `/`.
class Pattern {
public:
  static Expected<Pattern> parse(StringRef text);
  /// A name that is the pattern's own text matches, whatever brackets it holds.
  bool matches(StringRef name) const { return name == *text_ || glob_.match(name); }

private:
  /// The glob points into it.
  std::shared_ptr<const std::string> text_;
  llvm::GlobPattern glob_;
};

} // namespace onnxlint
