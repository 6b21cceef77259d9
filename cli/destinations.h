#pragma once

#include "cli/discovery.h"
#include "core/support/file_identity.h"

namespace onnxlint::cli {

/// All that `-o` and `--report` will write. Fails if one of them would land on an input, on another of them, or on the
/// external data of a model in the run or beside it. `flags` are the options from the command line.
Expected<ResolvedPaths> checkDestinations(ArrayRef<Job> jobs, const Configurations &configurations,
                                          const Options &flags);

} // namespace onnxlint::cli
