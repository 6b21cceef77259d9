#pragma once

#include "core/ir/model.h"

#include <set>

namespace onnxlint {

// These search the encoded bytes for external tensors and build no IR, which is many times quicker than reading.

/// The locations of all external data that a model file names, as far as the file can be read.
std::set<std::string> dataLocationsInFile(StringRef path);
/// Those named where the IR only carries bytes along: in training graphs and the defaults of functions' attributes.
std::set<std::string> dataLocationsOutsideIr(const Model &model);
/// Whether a file's outermost fields are those of a binary model.
bool looksLikeModel(StringRef path);

} // namespace onnxlint
