#include "core/io/external_data.h"

#include "core/io/file_kind.h"
#include "core/io/prepacked.h"
#include "core/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SHA1.h>

namespace onnxlint {
namespace {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;
using Problem = ExternalData::Problem;

std::string resolved(StringRef name) {
  llvm::SmallString<256> real;
  return fs::real_path(name.empty() ? "." : name, real) ? std::string() : real.str().str();
}

bool isInside(StringRef file, StringRef folder) {
  return !folder.empty() && file.consume_front(folder) && (file.starts_with("/") || folder == "/");
}

bool climbs(StringRef location) {
  return llvm::is_contained(llvm::make_range(path::begin(location), path::end(location)), "..");
}

} // namespace

std::string besideModel(StringRef modelPath, StringRef location) {
  llvm::SmallString<256> result = path::parent_path(modelPath);
  path::append(result, location);
  return result.str().str();
}

bool resolvesBesideModel(StringRef modelPath, StringRef location) {
  return isInside(resolved(besideModel(modelPath, location)), resolved(path::parent_path(modelPath)));
}

std::string checksumOf(ArrayRef<Blob> pieces) {
  llvm::SHA1 hash;
  for (const Blob &piece : pieces)
    if (llvm::errorToBool(piece.stream([&](StringRef part) { hash.update(part); })))
      return "";
  return llvm::toHex(hash.final(), true);
}

DataFolder::Found DataFolder::open(StringRef location) {
  auto refuse = [&](Problem problem, const std::string &reason) {
    return Found{nullptr, problem, str("the data file \"{0}\" {1}", location, reason)};
  };
  if (location.empty() || location.contains('\0'))
    return {nullptr, Problem::Malformed, "the external data has no usable location"};
  if (path::is_absolute(location) || path::is_absolute(location, path::Style::windows))
    return refuse(Problem::Outside, "is an absolute path, but must be relative to the model's folder");
  if (climbs(location))
    return refuse(Problem::Outside, "leaves the model's folder");
  if (model_.path.empty())
    return refuse(Problem::Unreadable, "cannot be found, since the model is not a file");
  std::string real = resolved(besideModel(model_.path, location));
  if (real.empty())
    return refuse(Problem::Unreadable, "is missing");
  if (!resolvesBesideModel(model_.path, location) && !isInside(real, path::parent_path(resolved(model_.path))))
    return refuse(Problem::Outside, "is a link that leaves the model's folder");

  std::unique_ptr<InputFile> &file = model_.dataFiles[real];
  if (!file) {
    constexpr size_t kMostKeptOpen = 8;
    auto handle =
        model_.dataFiles.size() <= kMostKeptOpen ? InputFile::Handle::Kept : InputFile::Handle::ReopenedOnDemand;
    if (Error error = InputFile::open(real, handle).moveInto(file)) {
      model_.dataFiles.erase(real);
      return refuse(Problem::Unreadable, "cannot be read: " + toString(std::move(error)));
    }
  }
  if (isLfsPointer(*file))
    return refuse(Problem::LfsPointer, "is a Git LFS pointer, not the data");
  return {file.get()};
}

DataFolder::Found DataFolder::findBytes(ExternalData &data, std::optional<uint64_t> rawSize) {
  uint64_t offset = 0, length = rawSize.value_or(0);
  for (const auto &[key, value] : data.entries) {
    if (!llvm::is_contained({"location", "offset", "length", "checksum"}, key) && !ExternalData::isPrepackedKey(key))
      return {nullptr, Problem::Malformed, str("the external data has the unknown key \"{0}\"", key)};
    if ((key == "offset" || key == "length") && !value.empty() &&
        value.getAsInteger(10, key == "offset" ? offset : length))
      return {nullptr, Problem::Malformed, str("the external data's {0} \"{1}\" is not a count of bytes", key, value)};
  }
  // ONNX Runtime reads a length of 0 as "not stated".
  if (length == 0)
    length = rawSize.value_or(0);
  StringRef location = data.entry("location");
  auto [known, isNew] = opened_.try_emplace(location);
  if (isNew)
    known->second = open(location);
  const InputFile *file = known->second.file;
  if (!file)
    return known->second;
  if (offset > file->size() || length > file->size() - offset)
    return {nullptr, Problem::TooShort,
            str("the data file \"{0}\" has {1} bytes, too few for {2} at offset {3}", location, file->size(), length,
                offset)};
  for (const auto &[key, value] : data.entries)
    if (ExternalData::isPrepackedKey(key) && !PrepackedBuffers::parse(value, file->size()))
      return {nullptr, Problem::Malformed, str("the external data's \"{0}\" names no part of \"{1}\"", key, location)};
  data.bytes = {.file = file, .offset = offset, .size = length};
  return {file};
}

const ExternalData *DataFolder::locate(ArrayRef<KeyValue> entries, std::optional<uint64_t> rawSize) {
  ExternalData data{.entries = entries};
  Found found = findBytes(data, rawSize);
  data.problem = found.problem;
  data.explanation = model_.arena.save(found.explanation);
  return model_.arena.make(data);
}

} // namespace onnxlint
