#include "core/support/file_attributes.h"

#include "core/support/text.h"

#include <llvm/ADT/StringExtras.h>

#ifdef __linux__
#include <linux/limits.h>
#include <sys/xattr.h>
#endif

namespace onnxlint {
namespace {

namespace fs = llvm::sys::fs;

Error copyExtendedAttributes([[maybe_unused]] const std::string &path, [[maybe_unused]] int descriptor) {
#ifdef __linux__
  constexpr const char *kAcl = "system.posix_acl_access";
  // The folder's default ACL may admit people whom the old file did not.
  ::fremovexattr(descriptor, kAcl);
  std::string list(XATTR_LIST_MAX, '\0'), value(XATTR_SIZE_MAX, '\0');
  list.resize(std::max<ssize_t>(::listxattr(path.c_str(), list.data(), list.size()), 0));
  SmallVector<StringRef> names;
  StringRef(list).split(names, '\0', -1, false);
  // The ACL comes last, since it may take away the right to set the others.
  llvm::partition(names, [&](StringRef name) { return name != kAcl; });
  for (StringRef name : names) {
    // These two are the kernel's hashes of the old file.
    if (name == "security.ima" || name == "security.evm")
      continue;
    ssize_t size = ::getxattr(path.c_str(), name.str().c_str(), value.data(), value.size());
    if (size >= 0 && ::fsetxattr(descriptor, name.str().c_str(), value.data(), size, 0) == 0)
      continue;
    if (int code = errno; code != EPERM && code != EACCES && code != ENOTSUP)
      return failure(str("its attribute {0} cannot be kept: {1}", name, std::generic_category().message(code)));
  }
#endif
  return Error::success();
}

} // namespace

Error copyFileAttributes(const std::string &path, const fs::file_status &old, int descriptor) {
  // Apart, since any member may set the group, but only root may give a file away.
  constexpr uint32_t kUnchanged = -1;
  std::ignore = fs::changeFileOwnership(descriptor, kUnchanged, old.getGroup());
  std::ignore = fs::changeFileOwnership(descriptor, old.getUser(), kUnchanged);
  if (Error error = copyExtendedAttributes(path, descriptor))
    return error;
  unsigned mode = old.permissions();
  // Another group must not come into the rights of the old one: it keeps only those that everybody has.
  if (fs::file_status now; !fs::status(descriptor, now) && now.getGroup() != old.getGroup())
    mode &= ~unsigned{fs::group_all} | (mode & fs::others_all) << 3;
  std::ignore = fs::setPermissions(descriptor, static_cast<fs::perms>(mode));
  return Error::success();
}

} // namespace onnxlint
