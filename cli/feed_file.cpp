#include "cli/feed_file.h"

#include "core/ir/element_bits.h"
#include "core/ir/tensor.h"
#include "core/support/limits.h"
#include "core/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <minizip/unzip.h>

namespace onnxlint::cli {
namespace {

struct ArrayHeader {
  ElemType elem;
  std::vector<std::string> shape;
  uint64_t count = 1;
};

Error readExactly(unzFile archive, MutableArrayRef<char> into) {
  return unzReadCurrentFile(archive, into.data(), into.size()) == std::ssize(into)
             ? Error::success()
             : failure("it is cut short or damaged");
}

/// From NumPy's code for a type, such as `<f4`.
Expected<ElemType> elemOfCode(StringRef code) {
  unsigned bytes = 0;
  char kind = code.size() > 1 ? code[1] : '?';
  if (kind == 'O')
    return failure("it holds Python objects, which are never unpickled; save text with dtype=str");
  if (kind == 'U' || kind == 'S')
    return ElemType::String;
  if (code.starts_with(">"))
    return failure("it is big-endian; convert it with astype before saving");
  StringRef family = kind == 'f' ? "float" : kind == 'i' ? "int" : kind == 'u' ? "uint" : kind == 'c' ? "complex" : "";
  std::optional<ElemType> elem = kind == 'b' ? ElemType::Bool
                                 : code.substr(2).getAsInteger(10, bytes)
                                     ? std::nullopt
                                     : parseElemType(str("{0}{1}", family, 8 * bytes));
  return elem ? Expected<ElemType>(*elem) : failure(str("its type \"{0}\" is none of ONNX's", code));
}

/// After a signature and a length comes `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
Expected<ArrayHeader> readHeader(unzFile archive) {
  std::array<char, 8> signature{};
  std::array<char, 4> length{};
  if (llvm::errorToBool(readExactly(archive, signature)) ||
      !StringRef(signature.data(), signature.size()).starts_with("\x93NUMPY"))
    return failure("it is no NumPy array");
  if (Error error = readExactly(archive, MutableArrayRef<char>(length).take_front(signature[6] == 1 ? 2 : 4)))
    return error;
  SmallVector<char> text(std::min<uint64_t>(loadBits(length.data(), length.size()), UINT16_MAX));
  if (Error error = readExactly(archive, text))
    return error;
  auto field = [&](StringRef opening, char closing) {
    return StringRef(text.data(), text.size()).split(opening).second.split(closing).first;
  };
  ArrayHeader header{};
  if (Error error = elemOfCode(field("'descr': '", '\'')).moveInto(header.elem))
    return error;
  for (StringRef entry : llvm::split(field("'shape': (", ')'), ',')) {
    uint64_t size = 0;
    if (entry.trim().empty())
      continue;
    if (entry.trim().getAsInteger(10, size))
      return failure("its shape cannot be read");
    header.shape.push_back(std::to_string(size));
    header.count = llvm::SaturatingMultiply(header.count, size);
  }
  return header;
}

Error readArray(unzFile archive, const std::string &name, FeedFile &feed) {
  Expected<ArrayHeader> header = readHeader(archive);
  if (!header)
    return header.takeError();
  feed.inputs.push_back({name, header->elem, header->shape});
  if (!isPlainNumber(header->elem))
    return Error::success();
  unsigned width = traits(header->elem).bits / 8;
  uint64_t left = llvm::SaturatingMultiply<uint64_t>(header->count, width);
  if (left > limits::kFedArrayBytes)
    return failure(str("it is larger than {0}", byteSize(limits::kFedArrayBytes)));
  StatedRange range{INFINITY, -INFINITY};
  for (std::vector<char> piece; left > 0; left -= piece.size()) {
    piece.resize(std::min(left, Blob::kPiece));
    if (Error error = readExactly(archive, piece))
      return error;
    for (size_t at = 0; at < piece.size(); at += width)
      if (double number = decodeNumber(header->elem, loadBits(piece.data() + at, width)); std::isfinite(number))
        range = {std::min(range.low, number), std::max(range.high, number)};
  }
  if (range.low <= range.high)
    feed.ranges[name] = range;
  return Error::success();
}

/// The checksum is tested only at the end of an entry.
Error finishEntry(unzFile archive) {
  std::vector<char> rest(Blob::kPiece);
  uint64_t total = 0;
  int count = 0;
  do {
    count = unzReadCurrentFile(archive, rest.data(), rest.size());
    total += rest.size();
  } while (count > 0 && total < limits::kFedArrayBytes);
  return count == 0 && unzCloseCurrentFile(archive) == UNZ_OK ? Error::success() : failure("it is damaged");
}

} // namespace

Expected<FeedFile> readFeedFile(const std::string &path) {
  // This names the cause for what is missing, or no regular file.
  if (Error error = InputFile::open(path).takeError())
    return failure(str("cannot read {0}: {1}", path, toString(std::move(error))));
  std::unique_ptr<void, int (*)(unzFile)> archive(unzOpen64(path.c_str()), unzClose);
  if (!archive)
    return failure(str("{0} is no .npz file; write one with numpy.savez(path, **feed)", path));
  FeedFile feed{.path = path};
  for (int status = unzGoToFirstFile(archive.get()); status == UNZ_OK; status = unzGoToNextFile(archive.get())) {
    std::string entry(UINT16_MAX, '\0');
    unz_file_info64 info{};
    bool opens =
        unzGetCurrentFileInfo64(archive.get(), &info, entry.data(), entry.size(), nullptr, 0, nullptr, 0) == UNZ_OK &&
        unzOpenCurrentFile(archive.get()) == UNZ_OK;
    StringRef name = StringRef(entry).take_front(info.size_filename);
    name.consume_back(".npy");
    Error error = opens ? readArray(archive.get(), name.str(), feed) : failure("it is damaged");
    if (!error)
      error = finishEntry(archive.get());
    if (error)
      return failure(str("cannot read \"{0}\" in {1}: {2}", name, path, toString(std::move(error))));
  }
  if (feed.inputs.empty())
    return failure(str("{0} holds no array", path));
  return feed;
}

} // namespace onnxlint::cli
