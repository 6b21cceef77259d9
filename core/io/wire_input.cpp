#include "core/io/wire_input.h"

#include <sys/mman.h>

namespace onnxlint::wire {
namespace {

constexpr size_t kPage = 4096;
constexpr size_t kLongestReadAhead = 64;
constexpr size_t kLargestLoadedPayload = 1024;

} // namespace

Input::Input(const InputFile &file)
    : file_(&file), size_(file.size()), loadedPages_(static_cast<unsigned>(llvm::divideCeil(size_, kPage))) {
  size_t reserved = size_ + 1;
  void *image = ::mmap(nullptr, reserved, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (image == MAP_FAILED)
    throw DecodeError{.kind = DecodeError::Kind::Unreadable, .reason = llvm::errnoAsErrorCode().message()};
#ifdef MADV_NOHUGEPAGE
  // A huge page around each tensor's header would make memory grow with the weights.
  ::madvise(image, reserved, MADV_NOHUGEPAGE);
#endif
  image_.reset(image, [reserved](void *address) { ::munmap(address, reserved); });
  base_ = static_cast<char *>(image);
}

Input::Input(std::string bytes) : size_(bytes.size()), window_(whole()) {
  auto owner = std::make_shared<std::string>(std::move(bytes));
  base_ = owner->data();
  image_ = std::move(owner);
}

void Input::loadPages(Span span) {
  if (span.size() == 0)
    return;
  size_t first = span.begin / kPage, last = llvm::divideCeil(span.end, kPage), pageCount = loadedPages_.size();
  for (size_t page = first; page < last; ++page) {
    if (loadedPages_.test(page))
      continue;
    readAhead_ = page == nextPage_ ? std::min(readAhead_ * 2, kLongestReadAhead) : 1;
    size_t end = page + 1;
    while (end < std::min(std::max(last, page + readAhead_), pageCount) && !loadedPages_.test(end))
      ++end;
    size_t offset = page * kPage;
    if (Error error = file_->read(offset, {base_ + offset, std::min(end * kPage, size_) - offset}))
      throw DecodeError{.kind = DecodeError::Kind::Unreadable, .reason = toString(std::move(error))};
    loadedPages_.set(page, end);
    nextPage_ = end;
  }
  size_t wanted = last;
  while (last < std::min(pageCount, wanted + kLongestReadAhead) && loadedPages_.test(last))
    ++last;
  window_ = {first * kPage, std::min(last * kPage, size_)};
}

Blob Input::blob(Span span) {
  if (!file_ || span.size() <= kLargestLoadedPayload)
    return Blob::of(text(span));
  return {.file = file_, .offset = span.begin, .size = span.size()};
}

void Input::fail(DecodeError::Kind kind, size_t offset, Span message, uint64_t claimedEnd) const {
  throw DecodeError{kind, offset, claimedEnd, message.begin == 0};
}

uint64_t Input::readLongVarint(size_t &at, Span message) const {
  constexpr size_t kLongestVarint = 10;
  const auto *bytes = reinterpret_cast<const uint8_t *>(base_);
  size_t end = std::min(at + kLongestVarint, message.end);
  unsigned length = 0;
  const char *error = nullptr;
  uint64_t value = llvm::decodeULEB128(bytes + at, &length, bytes + end, &error);
  if (error)
    fail(end == message.end ? DecodeError::Kind::Overrun : DecodeError::Kind::BadField, at, message, end + 1);
  at += length;
  return value;
}

KeyValue readEntry(Input &input, Span span) {
  KeyValue result;
  input.forEachField(span, [&](const Field &field) {
    if (field.tag == entry::kKey || field.tag == entry::kValue)
      (field.tag == entry::kKey ? result.key : result.value) = input.text(field.body);
  });
  return result;
}

} // namespace onnxlint::wire
