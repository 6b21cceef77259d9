#include "core/support/input_file.h"

#include "core/support/interrupts.h"
#include "core/support/text.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/ConvertUTF.h>

#include <fcntl.h>
#include <unistd.h>

namespace onnxlint {
namespace {

Error lastSystemError() { return failure(llvm::errnoAsErrorCode().message()); }

Expected<int> openRegularFile(const std::string &path, llvm::sys::fs::file_status &status) {
  // Looking first keeps devices unopened; O_NONBLOCK covers a pipe swapped in meanwhile.
  if (std::error_code code = llvm::sys::fs::status(path, status))
    return failure(code.message());
  if (!llvm::sys::fs::is_regular_file(status))
    return failure(llvm::sys::fs::is_directory(status) ? "it is a folder" : "it is a pipe or device, not a file");
  int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0)
    return lastSystemError();
  if (std::error_code code = llvm::sys::fs::status(descriptor, status)) {
    ::close(descriptor);
    return failure(code.message());
  }
  return descriptor;
}

} // namespace

Expected<std::unique_ptr<InputFile>> InputFile::open(StringRef path, Handle handle) {
  std::unique_ptr<InputFile> file(new InputFile);
  file->path_ = path;
  Expected<int> descriptor = openRegularFile(file->path_, file->status_);
  if (!descriptor)
    return descriptor.takeError();
  if (handle == Handle::Kept)
    file->descriptor_ = *descriptor;
  else
    ::close(*descriptor);
  return file;
}

Expected<std::unique_ptr<InputFile>> InputFile::createScratch() {
  std::unique_ptr<InputFile> file(new InputFile);
  llvm::SmallString<128> path;
  InterruptGuard guard;
  if (std::error_code code = llvm::sys::fs::createTemporaryFile("onnx-lint", "", file->descriptor_, path))
    return failure("cannot make a temporary file (see TMPDIR): " + code.message());
  std::ignore = llvm::sys::fs::remove(path);
  return file;
}

Expected<Blob> InputFile::append(StringRef bytes) {
  assert(isScratch());
  Blob stored{.file = this, .offset = size(), .size = bytes.size()};
  llvm::raw_fd_ostream out(descriptor_, false, true);
  std::error_code code = (out << bytes, out.error());
  out.clear_error();
  if (!code)
    code = llvm::sys::fs::status(descriptor_, status_);
  if (code)
    return failure("cannot write a temporary file (see TMPDIR): " + code.message());
  return stored;
}

InputFile::~InputFile() {
  if (descriptor_ >= 0)
    ::close(descriptor_);
}

Error InputFile::checkSame(const llvm::sys::fs::file_status &now) const {
  if (now.getUniqueID() == status_.getUniqueID() && now.getSize() == size() &&
      now.getLastModificationTime() == status_.getLastModificationTime())
    return Error::success();
  return failure(str("{0} changed while it was being checked", path_));
}

Error InputFile::checkUnchanged() const {
  if (isScratch())
    return Error::success();
  llvm::sys::fs::file_status now;
  if (std::error_code code = llvm::sys::fs::status(path_, now))
    return failure(str("{0}: {1}", path_, code.message()));
  return checkSame(now);
}

Error InputFile::withDescriptor(function_ref<Error(int)> use) const {
  if (descriptor_ >= 0)
    return use(descriptor_);
  llvm::sys::fs::file_status now;
  Expected<int> descriptor = openRegularFile(path_, now);
  if (!descriptor)
    return descriptor.takeError();
  auto closeIt = llvm::make_scope_exit([&] { ::close(*descriptor); });
  if (Error error = checkSame(now))
    return error;
  return use(*descriptor);
}

Error InputFile::read(uint64_t offset, MutableArrayRef<char> into) const {
  return withDescriptor([&](int descriptor) -> Error {
    while (!into.empty()) {
      Expected<size_t> count = llvm::sys::fs::readNativeFileSlice(descriptor, into, offset);
      if (!count)
        return count.takeError();
      if (*count == 0)
        return failure(str("{0} shrank while it was being read", path_));
      into = into.drop_front(*count);
      offset += *count;
    }
    return Error::success();
  });
}

Expected<std::string> InputFile::readText() const {
  std::string bytes(size(), '\0'), text;
  MutableArrayRef<char> buffer(bytes.data(), bytes.size());
  if (Error error = read(0, buffer))
    return error;
  if (llvm::hasUTF16ByteOrderMark(buffer) && llvm::convertUTF16ToUTF8String(buffer, text))
    return text;
  return bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

Error InputFile::copyTo(int destination, uint64_t offset, uint64_t size) const {
#ifdef __linux__
  if (Error error = withDescriptor([&](int descriptor) {
        for (ssize_t count = 1; size > 0 && count > 0;) {
          auto position = static_cast<off_t>(offset);
          count = ::copy_file_range(descriptor, &position, destination, nullptr, size, 0);
          offset += std::max<ssize_t>(count, 0);
          size -= std::max<ssize_t>(count, 0);
        }
        return Error::success();
      }))
    return error;
#endif
  // The kernel does not copy between file systems; a real fault recurs here and is reported.
  llvm::raw_fd_ostream out(destination, false, true);
  Error error = Blob{.file = this, .offset = offset, .size = size}.stream([&](StringRef piece) { out << piece; });
  std::error_code code = out.error();
  out.clear_error();
  return llvm::joinErrors(std::move(error), llvm::errorCodeToError(code));
}

Error Blob::stream(function_ref<void(StringRef)> consume) const {
  SmallVector<char, 0> buffer;
  for (uint64_t done = 0; done < size; done += kPiece) {
    size_t length = std::min(kPiece, size - done);
    if (data) {
      consume({data + done, length});
      continue;
    }
    buffer.resize_for_overwrite(length);
    if (Error error = file->read(offset + done, buffer))
      return error;
    consume({buffer.data(), length});
  }
  return Error::success();
}

} // namespace onnxlint
