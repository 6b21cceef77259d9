#pragma once

#include "core/support/llvm.h"

#include <memory>
#include <mutex>

namespace onnxlint {

/// Keeps other runs, and this run's other threads, from changing a folder's models while it lives.
class FolderLock {
public:
  /// Makes the folder if need be. Fails if another process holds it for longer than limits::kLockSeconds.
  static Expected<std::unique_ptr<FolderLock>> acquire(StringRef fileInFolder);
  FolderLock(const FolderLock &) = delete;
  FolderLock &operator=(const FolderLock &) = delete;
  ~FolderLock();

private:
  FolderLock() = default;

  std::unique_lock<std::mutex> amongThreads_;
  int descriptor_ = -1;
};

} // namespace onnxlint
