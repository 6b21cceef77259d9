#pragma once

#include "core/ir/rewriter.h"
#include "core/support/file_identity.h"
#include "core/support/folder_lock.h"
#include "core/support/output_file.h"

namespace onnxlint {

/// A model written out in full, with the external data that it needs, but not yet under its name. Dropping it leaves
/// the folder as it was.
///
/// No existing data file is ever changed: data that differs gets a new name. So renaming the model is the one step
/// that switches from wholly old to wholly new.
class StagedModel {
public:
  /// May move weights to external data, and rewrites the locations of data that needs another name. No data file
  /// takes a name that is `reserved` for another output.
  static Expected<std::unique_ptr<StagedModel>> write(Model &model, StringRef destination,
                                                      const ResolvedPaths &reserved = {});

  const std::string &temporaryPath() const { return modelFile_->path(); }
  /// Fails if the model's source changed since it was read.
  Error commit();

private:
  StagedModel(Model &model, StringRef destination) : model_(model), destination_(destination) {}
  Error lockFolder();
  bool dataStaysInPlace(StringRef location) const;
  Error placeExternalData(Rewriter &rewriter);
  Error copyDataFile(Rewriter &rewriter, StringRef location, ArrayRef<TensorSite> sites);
  Error copyDataFileUnchanged(StringRef location);
  Error writePlannedData(Rewriter &rewriter, ArrayRef<TensorSite> sites);
  Expected<std::string> placeDataFile(StringRef location, ArrayRef<Blob> content);

  Model &model_;
  std::string destination_;
  /// Only while `write` runs.
  const ResolvedPaths *reserved_ = nullptr;
  /// Comes before the files, so that it is held until they are removed.
  std::unique_ptr<FolderLock> lock_;
  llvm::SetVector<const InputFile *> sources_;
  std::vector<std::unique_ptr<OutputFile>> dataFiles_;
  std::unique_ptr<OutputFile> modelFile_;
};

/// Fails if some external data cannot be read.
Error checkExternalData(const Model &model);
/// Marks the large tensors inside the model for a data file of their own, which saving writes.
void planExternalData(Rewriter &rewriter);
/// The same for one tensor, if it is large.
void planExternalData(Rewriter &rewriter, const TensorSite &site);
/// Makes an external tensor part of the model file.
void inlineTensor(Rewriter &rewriter, const TensorSite &site);

} // namespace onnxlint
