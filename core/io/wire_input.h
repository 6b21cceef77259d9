#pragma once

#include "core/io/wire_format.h"
#include "core/ir/tensor.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/Support/LEB128.h>

namespace onnxlint::wire {

struct Span {
  size_t begin = 0, end = 0;
  size_t size() const { return end - begin; }
};

struct Field {
  Tag tag = 0;
  /// Where its tag starts.
  size_t start = 0;
  Span body;
  uint64_t varint = 0;
};

/// Thrown while decoding, and caught before leaving core/io.
struct DecodeError {
  enum class Kind : uint8_t { Overrun, BadField, TooDeep, Unreadable };
  Kind kind;
  size_t offset = 0;
  /// For an overrun: where the field claims to end.
  uint64_t claimedEnd = 0;
  /// Whether the field belongs to the outermost message.
  bool outermost = false;
  std::string reason;
};

/// Walks protobuf fields. A file's pages are read on first touch into an image of the file's size, so a payload that
/// is stepped over costs neither time nor memory, and text needs no copy.
class Input {
public:
  explicit Input(const InputFile &file);
  explicit Input(std::string bytes);

  Span whole() const { return {0, size_}; }
  /// Keeps every StringRef from this input alive.
  std::shared_ptr<const void> image() const { return image_; }

  template <class Visit> void forEachField(Span message, Visit visit) {
    for (size_t at = message.begin; at < message.end;) {
      Field field = readField(at, message);
      at = field.body.end;
      visit(field);
    }
  }

  /// A message that is given in several parts is the same as their fields in a row.
  template <class Visit> void forEachField(ArrayRef<Span> parts, Visit visit) {
    for (Span part : parts)
      forEachField(part, visit);
  }
  /// Visits one varint, or each of a packed list.
  template <class Visit> void forEachVarint(const Field &field, Visit visit) {
    load(field.body);
    for (size_t at = field.body.begin; at < field.body.end;)
      visit(static_cast<int64_t>(readVarint(at, field.body)));
  }

  StringRef text(Span span) {
    load(span);
    return {base_ + span.begin, span.size()};
  }
  StringRef encoded(const Field &field) { return text({field.start, field.body.end}); }
  /// Leaves a large span in the file.
  Blob blob(Span span);

private:
  void load(Span span) {
    if (span.begin < window_.begin || span.end > window_.end)
      loadPages(span);
  }
  void loadPages(Span span);
  [[noreturn]] void fail(DecodeError::Kind kind, size_t offset, Span message, uint64_t claimedEnd = 0) const;
  uint64_t readLongVarint(size_t &at, Span message) const;

  uint64_t readVarint(size_t &at, Span message) const {
    if (at < message.end && static_cast<uint8_t>(base_[at]) < 0x80)
      return static_cast<uint8_t>(base_[at++]);
    return readLongVarint(at, message);
  }

  LLVM_ATTRIBUTE_ALWAYS_INLINE Field readField(size_t at, Span message) {
    constexpr size_t kLongestHeader = 20;
    load({at, std::min(at + kLongestHeader, message.end)});
    Field field{.start = at};
    uint64_t fieldTag = readVarint(at, message), length = 0;
    if (fieldTag < 8 || fieldTag > UINT32_MAX)
      fail(DecodeError::Kind::BadField, field.start, message);
    field.tag = static_cast<Tag>(fieldTag);
    Encoding encoding = encodingOf(field.tag);
    if (encoding == Delimited) {
      length = readVarint(at, message);
    } else if (encoding == Varint) {
      size_t end = at;
      field.varint = readVarint(end, message);
      length = end - at;
    } else if (encoding == Fixed32 || encoding == Fixed64) {
      length = encoding == Fixed32 ? 4 : 8;
    } else {
      fail(DecodeError::Kind::BadField, field.start, message);
    }
    if (length > message.end - at)
      fail(DecodeError::Kind::Overrun, field.start, message, at + length);
    field.body = {at, at + length};
    return field;
  }

  const InputFile *file_ = nullptr;
  std::shared_ptr<void> image_;
  char *base_ = nullptr;
  size_t size_ = 0;
  /// A span known to be loaded.
  Span window_;
  llvm::BitVector loadedPages_;
  size_t nextPage_ = 0, readAhead_ = 1;
};

KeyValue readEntry(Input &input, Span span);

} // namespace onnxlint::wire
