#pragma once

#include "core/support/llvm.h"

#include <llvm/Support/FileSystem.h>

namespace onnxlint {

/// Gives an open file the owner, group, mode and extended attributes, ACL included, of the file at `path`, whose
/// status is `old`. What the user's rights or the file system do not allow is left out.
Error copyFileAttributes(const std::string &path, const llvm::sys::fs::file_status &old, int descriptor);

} // namespace onnxlint
