#include "cli/patterns.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace onnxlint::cli {

Expected<PathPattern> PathPattern::parse(StringRef text, StringRef folder) {
  PathPattern result;
  std::string portable = llvm::sys::path::convert_to_slash(text.trim(), llvm::sys::path::Style::windows);
  text = StringRef(portable).rtrim('/');
  bool atAnyDepth = text.consume_front("**/");
  result.isAnchored_ = text.contains('/');
  text.consume_front("./");
  while (text.consume_front("../"))
    folder = llvm::sys::path::parent_path(folder);
  result.folder_ = folder.rtrim('/').str() + "/";
  result.mayBeAbsolute_ = !text.consume_front(result.folder_) && text.consume_front("/");
  // `**/` may stand for no folder at all.
  std::string glob = (atAnyDepth && result.isAnchored_ ? "{,*/}" : "") + text.str();
  for (size_t at = glob.find("/**/"); at != std::string::npos; at = glob.find("/**/"))
    glob.replace(at, 4, "/{,*/}");
  if (Error error = Pattern::parse(glob).moveInto(result.pattern_))
    return error;
  return result;
}

bool PathPattern::matches(StringRef path) const {
  if (mayBeAbsolute_ && matchesRelative(path.ltrim('/')))
    return true;
  if (path.consume_front(folder_))
    return matchesRelative(path);
  return !isAnchored_ && pattern_.matches(llvm::sys::path::filename(path));
}

bool PathPattern::matchesRelative(StringRef path) const {
  for (; !path.empty(); path = llvm::sys::path::parent_path(path))
    if (pattern_.matches(isAnchored_ ? path : llvm::sys::path::filename(path)))
      return true;
  return false;
}

std::string absolutePath(StringRef path) {
  llvm::SmallString<256> result = path;
  std::ignore = llvm::sys::fs::make_absolute(result);
  llvm::sys::path::remove_dots(result, true);
  return result.str().str();
}

std::string shortestPath(StringRef path) {
  std::string absolute = absolutePath(path);
  StringRef relative = absolute;
  relative.consume_front(absolutePath(".") + "/");
  return relative.str();
}

} // namespace onnxlint::cli
