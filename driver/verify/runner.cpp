#include "driver/verify/runner.h"

#include "core/io/text_format.h"
#include "core/support/input_file.h"
#include "core/support/interrupts.h"
#include "core/support/text.h"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

#include <chrono>
#include <csignal>

namespace onnxlint::embedded {
extern const std::string_view verify_py;
}

namespace onnxlint::driver {
namespace {

/// The stated one, else that of the environment which this program is installed in, else the one on the path.
std::string findPython() {
  if (std::optional<std::string> stated = llvm::sys::Process::GetEnv("ONNX_LINT_PYTHON"))
    return llvm::sys::findProgramByName(*stated) ? *llvm::sys::findProgramByName(*stated) : *stated;
  std::string program = llvm::sys::fs::getMainExecutable(nullptr, nullptr);
  StringRef folder = llvm::sys::path::parent_path(program);
  llvm::ErrorOr<std::string> python = llvm::sys::findProgramByName("python3", folder);
  if (!python || !llvm::sys::fs::exists(folder + "/../pyvenv.cfg"))
    python = llvm::sys::findProgramByName("python3");
  return python ? *python : "python3";
}

} // namespace

ScratchFile::ScratchFile(StringRef content) {
  int descriptor = -1;
  InterruptGuard guard;
  if (llvm::sys::fs::createTemporaryFile("onnx-lint", "", descriptor, path_))
    return;
  guard.removeOnInterrupt(path_);
  llvm::raw_fd_ostream out(descriptor, true);
  (out << content).flush();
  out.clear_error();
}

ScratchFile::~ScratchFile() {
  InterruptGuard guard;
  std::ignore = llvm::sys::fs::remove(path_);
  guard.keepOnInterrupt(path_);
}

Expected<std::string> binaryPathOf(StringRef path, std::deque<ScratchFile> &scratch) {
  if (!isTextModelPath(path))
    return path.str();
  Expected<std::unique_ptr<InputFile>> file = InputFile::open(path);
  Expected<std::string> text = file ? (*file)->readText() : file.takeError();
  Expected<std::string> bytes = text ? textToBinary(*text) : text.takeError();
  return bytes ? Expected<std::string>(scratch.emplace_back(*bytes).path().str()) : bytes.takeError();
}

Expected<llvm::json::Object> runInPython(llvm::json::Object plan, double seconds) {
  plan["seconds"] = seconds;
  ScratchFile orders(str("{0}", llvm::json::Value(std::move(plan)))), verdict("");
  auto start = std::chrono::steady_clock::now();

  // Python would look for modules in the working folder first, where a stranger's files may be.
  std::string script = "import sys; sys.path = [entry for entry in sys.path if entry]; exec(sys.argv.pop(1))";
  std::string python = findPython(), problem;
  // Where this signal is ignored, the system throws the exit code away.
  std::signal(SIGCHLD, SIG_DFL);
  int code = llvm::sys::ExecuteAndWait(python, {python, "-c", script, embedded::verify_py, orders.path()}, std::nullopt,
                                       {StringRef(""), verdict.path(), StringRef("")}, 0, 0, &problem);
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> output = llvm::MemoryBuffer::getFile(verdict.path());
  StringRef lines = output ? (*output)->getBuffer().rtrim() : "", last = lines.substr(lines.rfind('\n') + 1);
  if (std::optional<llvm::json::Value> report = llvm::expectedToOptional(llvm::json::parse(last));
      report && report->getAsObject())
    return std::move(*report->getAsObject());
  if (seconds > 0 && std::chrono::steady_clock::now() - start >= std::chrono::duration<double>(seconds))
    return failure(str("the run did not end within {0} seconds; if the model is merely slow, raise --verify-timeout",
                       number(seconds)));
  if (code == -2 && StringRef(problem).contains_insensitive("fault"))
    return llvm::json::Object{{"crash", problem}};
  if (code == -1)
    return failure(
        str("{0} cannot be run; install Python and ONNX Runtime (pip install onnxruntime), or set ONNX_LINT_PYTHON",
            python));
  return failure(code > 0 && !last.empty() ? last.str()
                                           : str("ONNX Runtime stopped without a verdict: {0}",
                                                 problem.empty() ? str("exit code {0}", code) : problem));
}

} // namespace onnxlint::driver
