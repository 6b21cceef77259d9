#pragma once

#include "driver/catalogue.h"

namespace onnxlint::cli {

using driver::Catalogue;

/// The whole command. A program with rules, passes or targets of its own adds them to the built-in catalogue.
int run(int argc, char **argv, const Catalogue &catalogue = Catalogue::builtin());

StringRef version();

} // namespace onnxlint::cli
