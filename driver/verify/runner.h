#pragma once

#include "core/support/llvm.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/JSON.h>

#include <deque>

namespace onnxlint::driver {

/// Gone when the object goes, or on an interrupt.
class ScratchFile {
public:
  explicit ScratchFile(StringRef content);
  ScratchFile(const ScratchFile &) = delete;
  ScratchFile &operator=(const ScratchFile &) = delete;
  ~ScratchFile();
  StringRef path() const { return path_; }

private:
  llvm::SmallString<128> path_;
};

/// The path of a model in binary form. A text model is converted into one of `scratch`.
Expected<std::string> binaryPathOf(StringRef path, std::deque<ScratchFile> &scratch);

/// Carries out a plan in the user's Python, and returns its report. If ONNX Runtime crashes, that has `crash`.
Expected<llvm::json::Object> runInPython(llvm::json::Object plan, double seconds);

} // namespace onnxlint::driver
