#pragma once

#include "core/support/llvm.h"

#include <llvm/Support/FileSystem.h>

#include <memory>

namespace onnxlint {

struct Blob;

/// A regular file as it was when opened. It is read with pread and never mapped, so a file that shrinks is an error
/// rather than a SIGBUS, and what was read does not stay resident.
class InputFile {
public:
  /// A model may have one data file per weight, more than a process can keep open.
  enum class Handle : uint8_t { Kept, ReopenedOnDemand };

  static Expected<std::unique_ptr<InputFile>> open(StringRef path, Handle handle = Handle::Kept);
  /// An empty temporary file that has no name, and so goes with this object however the program ends.
  static Expected<std::unique_ptr<InputFile>> createScratch();
  InputFile(const InputFile &) = delete;
  InputFile &operator=(const InputFile &) = delete;
  ~InputFile();

  const std::string &path() const { return path_; }
  uint64_t size() const { return status_.getSize(); }
  const llvm::sys::fs::file_status &status() const { return status_; }

  Error read(uint64_t offset, MutableArrayRef<char> into) const;
  /// The whole file as UTF-8, less any byte-order mark.
  Expected<std::string> readText() const;
  /// Appends a range to an open file, inside the kernel where it can.
  Error copyTo(int destination, uint64_t offset, uint64_t size) const;
  /// Only for a scratch file.
  Expected<Blob> append(StringRef bytes);
  bool isScratch() const { return path_.empty(); }
  /// Fails if the path no longer names the file as it was opened.
  Error checkUnchanged() const;

private:
  InputFile() = default;
  Error withDescriptor(function_ref<Error(int)> use) const;
  Error checkSame(const llvm::sys::fs::file_status &now) const;

  std::string path_;
  llvm::sys::fs::file_status status_;
  int descriptor_ = -1;
};

/// Bytes that are in memory or still in a file.
struct Blob {
  const char *data = nullptr;
  const InputFile *file = nullptr;
  uint64_t offset = 0;
  uint64_t size = 0;

  static Blob of(StringRef bytes) { return {.data = bytes.data(), .size = bytes.size()}; }
  Blob slice(uint64_t start, uint64_t length) const {
    return {data ? data + start : nullptr, file, offset + start, length};
  }
  /// Passes the bytes on in pieces of at most kPiece bytes.
  Error stream(function_ref<void(StringRef)> consume) const;

  /// A multiple of every element size, and small enough to stay in the cache.
  static constexpr uint64_t kPiece = uint64_t{192} * 1024;
};

} // namespace onnxlint
