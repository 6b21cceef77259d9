#pragma once

#include "cli/discovery.h"
#include "cli/reports/report.h"
#include "core/support/file_identity.h"

namespace onnxlint::cli {

/// Reads one model, checks or changes it as its options say, and writes it. Freeing a huge model takes time, so the
/// last job of a run may ask to `leak` it. `destinations` are all that the run writes.
FileReport checkFile(const Job &job, const ResolvedPaths &destinations, bool leak);

} // namespace onnxlint::cli
