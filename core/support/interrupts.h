#pragma once

#include "core/support/llvm.h"

namespace onnxlint {

/// While it lives, a signal that would end the process waits, so that a change to the file system and the matching
/// change to the list of files to remove are one step. One thread holds it at a time, and it does not nest.
///
/// LLVM's RemoveFileOnSignal will not do: it also removes the files on a signal that the process ignores and survives.
class InterruptGuard {
public:
  InterruptGuard();
  InterruptGuard(const InterruptGuard &) = delete;
  InterruptGuard &operator=(const InterruptGuard &) = delete;
  ~InterruptGuard();

  /// The file is removed if a signal ends the process, and only then.
  void removeOnInterrupt(StringRef path) const;
  void keepOnInterrupt(StringRef path) const;
};

} // namespace onnxlint
