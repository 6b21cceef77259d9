#pragma once

#include "core/support/input_file.h"
#include "core/support/interrupts.h"

namespace onnxlint {

/// A file written under a temporary name beside its destination. It disappears, on an interrupt too, unless committed.
class OutputFile {
public:
  /// The file takes the attributes of one that it replaces; a new one gets `permissions`, less the umask.
  static Expected<std::unique_ptr<OutputFile>> write(StringRef destination, ArrayRef<Blob> pieces,
                                                     llvm::sys::fs::perms permissions = llvm::sys::fs::perms(0666));
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  /// Where the file is now.
  const std::string &path() const { return path_; }
  /// Renames it to the destination, from which it still disappears. A link there is replaced, not followed.
  Error moveIntoPlace();
  /// Renames it to the destination for good, and keeps with it the files that it `needs`, which are in place already.
  /// An interrupt finds all of this done or none of it.
  Error commit(ArrayRef<std::unique_ptr<OutputFile>> needs = {});

private:
  OutputFile() = default;
  Error rename(const InterruptGuard &guard);

  std::string path_, destination_;
  bool kept_ = false;
};

/// Replaces a file by a complete new one.
Error writeWholeFile(StringRef path, StringRef content);

} // namespace onnxlint
