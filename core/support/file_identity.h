#pragma once

#include "core/support/llvm.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FileSystem/UniqueID.h>

namespace onnxlint {

/// Equal for all spellings of a path, through links, `..` and mounts, whether or not the file exists yet. It changes
/// when the file, or a folder above it, is made or replaced.
struct FileIdentity {
  /// The file, or else the nearest folder above it that exists.
  llvm::sys::fs::UniqueID existing{0, 0};
  /// The path from that folder to the file.
  std::string missing;

  static FileIdentity of(StringRef path);
  bool exists() const { return missing.empty(); }
  bool operator==(const FileIdentity &) const = default;
  bool operator<(const FileIdentity &other) const {
    return std::tie(existing, missing) < std::tie(other.existing, other.missing);
  }
};

/// The absolute path, free of links, at which a file written to `path` would lie. Making its folders does not change
/// it.
std::string resolvedPath(StringRef path);
using ResolvedPaths = llvm::StringSet<>;

/// `.` for a bare name.
std::string folderOf(StringRef path);

} // namespace onnxlint
