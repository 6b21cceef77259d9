#include "core/io/save.h"

#include "core/families/operator_info.h"
#include "core/io/data_layout.h"
#include "core/io/data_references.h"
#include "core/io/external_data.h"
#include "core/io/prepacked.h"
#include "core/io/writer.h"
#include "core/support/limits.h"
#include "core/support/text.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Support/Path.h>

namespace onnxlint {
namespace {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

void setExternal(Rewriter &rewriter, const TensorSite &site, const ExternalData &data) {
  Tensor tensor = *site.tensor;
  tensor.payloads = {};
  tensor.external = rewriter.arena().make(data);
  rewriter.replaceTensor(site, *rewriter.arena().make(tensor));
}

/// An entry that the tensor lacks is not added.
void setEntry(Rewriter &rewriter, ExternalData &data, StringRef key, StringRef value) {
  if (data.entry(key).empty() || data.entry(key) == value)
    return;
  MutableArrayRef<KeyValue> entries = rewriter.arena().copy(data.entries);
  for (KeyValue &entry : entries)
    if (entry.key == key)
      entry.value = rewriter.arena().save(value);
  data.entries = entries;
}

bool holdsExactly(StringRef filePath, ArrayRef<Blob> content) {
  std::unique_ptr<InputFile> file;
  if (llvm::errorToBool(InputFile::open(filePath).moveInto(file)))
    return false;
  if (content.size() == 1 && content[0].file && content[0].size == file->size() &&
      content[0].file->status().getUniqueID() == file->status().getUniqueID())
    return true;
  uint64_t total = 0, offset = 0;
  for (const Blob &piece : content)
    total += piece.size;
  bool isSame = total == file->size();
  SmallVector<char, 0> theirs;
  auto compare = [&](StringRef ours) {
    theirs.resize_for_overwrite(ours.size());
    isSame =
        isSame && !llvm::errorToBool(file->read(offset, theirs)) && ours == StringRef(theirs.data(), theirs.size());
    offset += ours.size();
  };
  for (const Blob &piece : content)
    for (uint64_t done = 0; isSame && done < piece.size; done += Blob::kPiece)
      if (llvm::errorToBool(piece.slice(done, std::min(Blob::kPiece, piece.size - done)).stream(compare)))
        return false;
  return isSame;
}

bool isTaken(StringRef filePath) {
  fs::file_status status;
  return !fs::status(filePath, status, false);
}

/// A subfolder that is a link could lead the new file anywhere.
bool staysInFolder(StringRef destination, StringRef location) {
  for (StringRef parent = path::parent_path(location); !parent.empty(); parent = path::parent_path(parent))
    if (parent != "." && isTaken(besideModel(destination, parent)) && !resolvesBesideModel(destination, parent))
      return false;
  return true;
}

fs::perms permissionsLike(const InputFile *source) {
  return source ? (source->status().permissions() & (fs::all_read | fs::all_write)) | fs::owner_write
                : fs::all_read | fs::all_write;
}

/// Computed weights may be read by those who could read all that they may come from.
fs::perms permissionsFor(ArrayRef<Blob> content, const Model &model) {
  const InputFile *source = content.back().file;
  if (source && !source->isScratch())
    return permissionsLike(source);
  fs::perms allowed = permissionsLike(model.file.get());
  for (const auto &entry : model.dataFiles)
    allowed &= permissionsLike(entry.second.get());
  return allowed;
}

} // namespace

Error checkExternalData(const Model &model) {
  StringRef problem;
  forEachTensor(model, [&](const TensorSite &site) {
    if (problem.empty() && site.tensor->external)
      problem = site.tensor->external->explanation;
  });
  return problem.empty() ? Error::success() : failure(problem);
}

void planExternalData(Rewriter &rewriter, const TensorSite &site) {
  // Shape inference must be able to read small constants, and those that decide a shape, while the model loads.
  constexpr uint64_t kSmallestExternal = 1024;
  Payload payload = site.tensor->data();
  bool isRawLayout =
      payload.field == DataField::Raw || payload.field == DataField::Floats || payload.field == DataField::Doubles;
  if (!site.tensor->external && !site.tensor->sparse && site.tensor->payloads.size() == 1 && isRawLayout &&
      payload.bytes.size > kSmallestExternal && !(site.value && llvm::any_of(site.value->uses(), decidesShape)))
    setExternal(rewriter, site, {.bytes = payload.bytes, .isPlanned = true});
}

void planExternalData(Rewriter &rewriter) {
  forEachTensor(rewriter.model(), [&](const TensorSite &site) { planExternalData(rewriter, site); });
}

void inlineTensor(Rewriter &rewriter, const TensorSite &site) {
  Tensor tensor = *site.tensor;
  tensor.payloads = *rewriter.arena().make(tensor.data());
  tensor.external = nullptr;
  rewriter.replaceTensor(site, *rewriter.arena().make(tensor));
}

Error StagedModel::lockFolder() { return lock_ ? Error::success() : FolderLock::acquire(destination_).moveInto(lock_); }

/// A model that is a link may have its data beside the file that it links to, where the new model could not reach it.
bool StagedModel::dataStaysInPlace(StringRef location) const {
  return destination_ == model_.path && resolvesBesideModel(destination_, location);
}

Expected<std::string> StagedModel::placeDataFile(StringRef location, ArrayRef<Blob> content) {
  if (Error error = lockFolder())
    return error;
  if (!staysInFolder(destination_, location))
    location = path::filename(location);
  StringRef extension = path::extension(location), stem = location.drop_back(extension.size());
  for (unsigned attempt = 0;; ++attempt) {
    std::string name = attempt ? str("{0}-{1}{2}", stem, attempt, extension) : location.str();
    std::string target = besideModel(destination_, name);
    if (std::string place = resolvedPath(target); place == resolvedPath(destination_) || reserved_->contains(place))
      continue;
    if (isTaken(target)) {
      if (resolvesBesideModel(destination_, name) && holdsExactly(target, content))
        return name;
      continue;
    }
    if (Error error =
            OutputFile::write(target, content, permissionsFor(content, model_)).moveInto(dataFiles_.emplace_back()))
      return error;
    if (Error error = dataFiles_.back()->moveIntoPlace())
      return error;
    return name;
  }
}

Error StagedModel::copyDataFile(Rewriter &rewriter, StringRef location, ArrayRef<TensorSite> sites) {
  const InputFile *source = sites.front().tensor->external->bytes.file;
  DataLayout layout = DataLayout::ofUsedParts(sites);
  Expected<std::string> name = placeDataFile(location, layout.pieces);
  if (!name)
    return name.takeError();
  auto statesChecksum = [](const TensorSite &site) { return !site.tensor->external->entry("checksum").empty(); };
  std::string oldChecksum, newChecksum;
  if ((layout.pieces.size() > 1 || layout.size != source->size()) && llvm::any_of(sites, statesChecksum)) {
    oldChecksum = checksumOf(Blob{.file = source, .size = source->size()});
    newChecksum = checksumOf(layout.pieces);
  }
  for (auto [site, offset] : llvm::zip_equal(sites, layout.offsets)) {
    ExternalData data = *site.tensor->external;
    setEntry(rewriter, data, "location", *name);
    if (offset != data.bytes.offset)
      setEntry(rewriter, data, "offset", std::to_string(offset));
    for (auto &[key, packed] : PrepackedBuffers::of(data)) {
      for (PrepackedBuffers::Buffer &buffer : packed.buffers)
        buffer.offset = layout.bufferOffsets.at(buffer.offset);
      setEntry(rewriter, data, key, packed.text());
    }
    // A checksum that was wrong stays wrong, and one of the tensor's own bytes stays right.
    if (data.entry("checksum").equals_insensitive(oldChecksum))
      setEntry(rewriter, data, "checksum", newChecksum);
    if (data.entries.data() != site.tensor->external->entries.data())
      setExternal(rewriter, site, data);
  }
  return Error::success();
}

/// For a file that tensors outside the IR refer to, since their locations and offsets cannot be rewritten.
Error StagedModel::copyDataFileUnchanged(StringRef location) {
  const ExternalData *data =
      DataFolder(model_).locate(*model_.arena.make(KeyValue{"location", model_.arena.save(location)}), 0);
  const InputFile *source = data->bytes.file;
  if (!source)
    return failure(str("cannot write {0}: {1}", destination_, data->explanation));
  sources_.insert(source);
  Expected<std::string> name = placeDataFile(location, Blob{.file = source, .size = source->size()});
  if (name && *name != location)
    return failure(
        str("cannot write {0}: its data must keep the name \"{1}\", which is taken", destination_, location));
  return name.takeError();
}

Error StagedModel::writePlannedData(Rewriter &rewriter, ArrayRef<TensorSite> sites) {
  DataLayout layout = DataLayout::ofNewFile(sites);
  Expected<std::string> name = placeDataFile((path::filename(destination_) + ".data").str(), layout.pieces);
  if (!name)
    return name.takeError();
  Arena &arena = rewriter.arena();
  for (auto [site, offset] : llvm::zip_equal(sites, layout.offsets)) {
    Blob bytes = site.tensor->external->bytes;
    std::array entries{KeyValue{"location", arena.save(*name)}, KeyValue{"offset", arena.save(std::to_string(offset))},
                       KeyValue{"length", arena.save(std::to_string(bytes.size))}};
    setExternal(rewriter, site, {.entries = arena.copy(entries), .bytes = bytes, .isPlanned = true});
  }
  return Error::success();
}

Error StagedModel::placeExternalData(Rewriter &rewriter) {
  llvm::MapVector<StringRef, std::vector<TensorSite>> byLocation;
  std::vector<TensorSite> planned;
  if (Error error = checkExternalData(model_))
    return error;
  forEachTensor(model_, [&](const TensorSite &site) {
    const ExternalData *data = site.tensor->external;
    if (const InputFile *source = site.tensor->data().bytes.file)
      sources_.insert(source);
    if (data)
      (data->isPlanned ? planned : byLocation[data->entry("location")]).push_back(site);
  });
  for (const InputFile *source : sources_)
    if (source != model_.file.get() && !fs::is_symlink_file(destination_) &&
        fs::equivalent(source->path(), destination_))
      return failure(str("cannot write {0}: it holds the model's external data", destination_));

  std::set<std::string> unchanged = dataLocationsOutsideIr(model_);
  for (const std::string &location : unchanged)
    if (!dataStaysInPlace(location))
      if (Error error = copyDataFileUnchanged(location))
        return error;
  for (const auto &[location, sites] : byLocation)
    if (!dataStaysInPlace(location) && !unchanged.contains(location.str()))
      if (Error error = copyDataFile(rewriter, location, sites))
        return error;
  return planned.empty() ? Error::success() : writePlannedData(rewriter, planned);
}

Expected<std::unique_ptr<StagedModel>> StagedModel::write(Model &model, StringRef destination,
                                                          const ResolvedPaths &reserved) {
  std::unique_ptr<StagedModel> staged(new StagedModel(model, destination));
  staged->reserved_ = &reserved;
  Rewriter rewriter(model);
  // The margin is for the entries that external tensors are yet to get.
  constexpr uint64_t kMargin = uint64_t{16} << 20;
  std::optional<EncodedModel> encoded(model);
  if (encoded->size() > limits::kModelBytes - kMargin)
    planExternalData(rewriter);
  if (Error error = staged->placeExternalData(rewriter))
    return error;
  if (rewriter.changed())
    encoded.emplace(model);
  if (encoded->size() > limits::kModelBytes)
    return failure(str("cannot write {0}: even without its weights the model is over protobuf's 2 GiB", destination));
  if (Error error = OutputFile::write(destination, encoded->pieces(), permissionsLike(model.file.get()))
                        .moveInto(staged->modelFile_))
    return error;
  return staged;
}

Error StagedModel::commit() {
  if (Error error = lockFolder())
    return error;
  if (model_.file)
    sources_.insert(model_.file.get());
  for (const InputFile *source : sources_)
    if (Error error = source->checkUnchanged())
      return failure(str("{0}, so nothing was written", toString(std::move(error))));
  return modelFile_->commit(dataFiles_);
}

} // namespace onnxlint
