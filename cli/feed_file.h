#pragma once

#include "core/pass/settings.h"

namespace onnxlint::cli {

/// Reads what `numpy.savez` or `savez_compressed` wrote. The arrays are streamed, and nothing is unpickled.
Expected<FeedFile> readFeedFile(const std::string &path);

} // namespace onnxlint::cli
