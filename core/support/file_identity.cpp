#include "core/support/file_identity.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <filesystem>

namespace onnxlint {
namespace {

using Path = std::filesystem::path;

/// Where `path` leads from `folder` once its missing folders are made, as writing to it does. So `new/../link/a` leads
/// through the link although `new` does not exist, which no library call allows for.
Path follow(Path folder, const Path &path, unsigned &linksLeft) {
  for (const Path &part : path) {
    if (part.empty() || part == ".")
      continue;
    std::error_code isNoLink;
    Path next = part == ".." ? folder.parent_path() : folder / part, target = read_symlink(next, isNoLink);
    folder = isNoLink || linksLeft == 0 ? next : follow(folder, target, --linksLeft);
  }
  return folder;
}

} // namespace

std::string resolvedPath(StringRef path) {
  // As many as Linux follows.
  unsigned linksLeft = 40;
  std::error_code ignored;
  return follow(std::filesystem::current_path(ignored), path.str(), linksLeft).string();
}

FileIdentity FileIdentity::of(StringRef path) {
  FileIdentity identity;
  if (!llvm::sys::fs::getUniqueID(path, identity.existing))
    return identity;
  Path at = resolvedPath(path);
  for (; llvm::sys::fs::getUniqueID(at.string(), identity.existing) && at.has_relative_path(); at = at.parent_path())
    identity.missing.insert(0, "/" + at.filename().string());
  return identity;
}

std::string folderOf(StringRef path) {
  StringRef parent = llvm::sys::path::parent_path(path);
  return parent.empty() ? "." : parent.str();
}

} // namespace onnxlint
