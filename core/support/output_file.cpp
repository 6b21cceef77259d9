#include "core/support/output_file.h"

#include "core/support/file_attributes.h"
#include "core/support/file_identity.h"
#include "core/support/text.h"

#include <llvm/ADT/ScopeExit.h>

#include <csignal>
#include <unistd.h>

namespace onnxlint {
namespace {

namespace fs = llvm::sys::fs;

Error writePieces(int descriptor, ArrayRef<Blob> pieces) {
  // Below this, a system call for each piece costs more than copying it.
  constexpr uint64_t kSmallestKernelCopy = uint64_t{64} * 1024;
  llvm::raw_fd_ostream out(descriptor, false);
  out.SetBufferSize(Blob::kPiece);
  auto finish = [&](Error error) {
    out.flush();
    std::error_code code = out.error();
    out.clear_error();
    return llvm::joinErrors(std::move(error), llvm::errorCodeToError(code));
  };
  for (const Blob &piece : pieces) {
    bool inKernel = !piece.data && piece.size >= kSmallestKernelCopy;
    if (inKernel)
      out.flush();
    Error error = inKernel ? piece.file->copyTo(descriptor, piece.offset, piece.size)
                           : piece.stream([&](StringRef part) { out << part; });
    if (error || out.has_error())
      return finish(std::move(error));
  }
  return finish(Error::success());
}

} // namespace

Expected<std::unique_ptr<OutputFile>> OutputFile::write(StringRef destination, ArrayRef<Blob> pieces,
                                                        fs::perms permissions) {
  auto cannotWrite = [&](const std::string &reason) {
    return failure(str("cannot write {0}: {1}", destination, reason));
  };
  std::string folder = folderOf(destination);
  if (std::error_code code = fs::create_directories(folder, true, fs::all_all))
    return cannotWrite(code.message());
  fs::file_status old;
  bool replaces = !fs::status(destination, old);
  if (replaces && !fs::is_regular_file(old))
    return cannotWrite("it is not a regular file");
  if (replaces && !fs::is_symlink_file(destination) && !fs::can_write(destination))
    return cannotWrite("it is read-only");

  std::unique_ptr<OutputFile> file(new OutputFile);
  file->destination_ = destination;
  llvm::SmallString<32> name;
  fs::createUniquePath(".onnx-lint-%%%%%%%%%%%%.tmp", name, false);
  std::string path = folder + "/" + name.c_str();
  // A file size limit should be a write error like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  int descriptor = -1;
  {
    InterruptGuard guard;
    if (std::error_code code = fs::openFileForWrite(path, descriptor, fs::CD_CreateNew, fs::OF_None,
                                                    replaces ? fs::owner_read | fs::owner_write : permissions))
      return cannotWrite(code.message());
    guard.removeOnInterrupt(path);
  }
  file->path_ = path;
  auto closeIt = llvm::make_scope_exit([&] { ::close(descriptor); });
  Error error = writePieces(descriptor, pieces);
  if (!error && replaces)
    error = copyFileAttributes(file->destination_, old, descriptor);
  if (!error && ::fsync(descriptor) != 0)
    error = llvm::errorCodeToError(llvm::errnoAsErrorCode());
  if (error)
    return cannotWrite(toString(std::move(error)));
  return file;
}

OutputFile::~OutputFile() {
  if (path_.empty() || kept_)
    return;
  InterruptGuard guard;
  std::ignore = fs::remove(path_);
  guard.keepOnInterrupt(path_);
}

Error OutputFile::rename(const InterruptGuard &guard) {
  if (std::error_code code = fs::rename(path_, destination_))
    return failure(str("cannot write {0}: {1}", destination_, code.message()));
  guard.keepOnInterrupt(std::exchange(path_, destination_));
  return Error::success();
}

Error OutputFile::moveIntoPlace() {
  InterruptGuard guard;
  if (Error error = rename(guard))
    return error;
  guard.removeOnInterrupt(path_);
  return Error::success();
}

Error OutputFile::commit(ArrayRef<std::unique_ptr<OutputFile>> needs) {
  InterruptGuard guard;
  if (Error error = rename(guard))
    return error;
  kept_ = true;
  for (const std::unique_ptr<OutputFile> &file : needs) {
    assert(file->path_ == file->destination_);
    file->kept_ = true;
    guard.keepOnInterrupt(file->path_);
  }
  return Error::success();
}

Error writeWholeFile(StringRef path, StringRef content) {
  Expected<std::unique_ptr<OutputFile>> file = OutputFile::write(path, Blob::of(content));
  return file ? (*file)->commit() : file.takeError();
}

} // namespace onnxlint
