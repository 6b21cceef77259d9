#pragma once

#include "core/support/pattern.h"

namespace onnxlint::cli {

/// As in .gitignore: a pattern with no slash matches a name at any depth, and one that matches a folder matches all
/// that is in it.
class PathPattern {
public:
  static Expected<PathPattern> parse(StringRef text, StringRef folder);
  bool matches(StringRef absolutePath) const;

private:
  bool matchesRelative(StringRef path) const;

  Pattern pattern_;
  std::string folder_;
  bool isAnchored_ = false;
  /// A leading slash stands for the pattern's folder, or for the root.
  bool mayBeAbsolute_ = false;
};

/// Without `.` and `..`, but with links left as they are.
std::string absolutePath(StringRef path);
/// Relative to the working folder, if it is under that.
std::string shortestPath(StringRef path);

} // namespace onnxlint::cli
