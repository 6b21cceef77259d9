#include "core/support/folder_lock.h"

#include "core/support/file_identity.h"
#include "core/support/limits.h"
#include "core/support/text.h"

#include <llvm/Support/FileSystem.h>

#include <atomic>
#include <fcntl.h>
#include <map>
#include <sys/file.h>
#include <thread>
#include <unistd.h>

namespace onnxlint {
namespace {

std::mutex &mutexOf(StringRef folder) {
  static std::mutex tableMutex;
  static std::map<FileIdentity, std::mutex> table;
  std::lock_guard lock(tableMutex);
  return table[FileIdentity::of(folder)];
}

/// False if the lock stays with someone else. A file system that has no locks is no reason to refuse.
bool waitForLock(int descriptor) {
  // Only the first wait is sat out, so that a thousand models get their answer as soon as one.
  static std::atomic<bool> hasGivenUp = false;
  auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(limits::kLockSeconds);
  while (::flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (hasGivenUp || std::chrono::steady_clock::now() > deadline) {
      hasGivenUp = true;
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

} // namespace

Expected<std::unique_ptr<FolderLock>> FolderLock::acquire(StringRef fileInFolder) {
  std::string folder = folderOf(fileInFolder);
  std::ignore = llvm::sys::fs::create_directories(folder, true, llvm::sys::fs::all_all);
  std::unique_ptr<FolderLock> lock(new FolderLock);
  // A thread of our own is waited for without a limit: it may be copying large weights, but it will finish.
  lock->amongThreads_ = std::unique_lock(mutexOf(folder));
  lock->descriptor_ = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (!waitForLock(lock->descriptor_))
    return failure(str("cannot write {0}: another process keeps its folder locked", fileInFolder));
  return lock;
}

FolderLock::~FolderLock() { ::close(descriptor_); }

} // namespace onnxlint
