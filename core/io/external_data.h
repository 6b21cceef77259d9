#pragma once

#include "core/ir/model.h"

namespace onnxlint {

/// The folder that a model's external data may come from. Every data file is opened through here.
///
/// As in ONNX Runtime, a location must resolve under the folder of the model as given, or under that of the file it
/// links to. The second admits a Hugging Face cache, where model and data both link into `blobs/`.
class DataFolder {
public:
  explicit DataFolder(Model &model) : model_(model) {}

  /// `entries` must live as long as the model. `rawSize` stands in for a missing length.
  const ExternalData *locate(ArrayRef<KeyValue> entries, std::optional<uint64_t> rawSize);

private:
  struct Found {
    const InputFile *file = nullptr;
    ExternalData::Problem problem = ExternalData::Problem::None;
    std::string explanation;
  };
  Found open(StringRef location);
  Found findBytes(ExternalData &data, std::optional<uint64_t> rawSize);

  Model &model_;
  llvm::StringMap<Found> opened_;
};

/// The path of `location` for a model at `modelPath`.
std::string besideModel(StringRef modelPath, StringRef location);
/// Whether that path exists and, with all links followed, is under the folder that `modelPath` is in.
bool resolvesBesideModel(StringRef modelPath, StringRef location);
/// The SHA-1 of the pieces laid end to end, in hexadecimal; empty if they cannot be read.
std::string checksumOf(ArrayRef<Blob> pieces);

} // namespace onnxlint
