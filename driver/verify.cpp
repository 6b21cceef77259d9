#include "driver/verify.h"

#include "core/analysis/shape_analysis.h"
#include "core/io/text_format.h"
#include "core/support/interrupts.h"
#include "core/support/text.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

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

/// Gone when the object goes, or on an interrupt.
class ScratchFile {
public:
  explicit ScratchFile(StringRef content) {
    int descriptor = -1;
    InterruptGuard guard;
    if (llvm::sys::fs::createTemporaryFile("onnx-lint", "", descriptor, path_))
      return;
    guard.removeOnInterrupt(path_);
    llvm::raw_fd_ostream out(descriptor, true);
    (out << content).flush();
    out.clear_error();
  }
  ScratchFile(const ScratchFile &) = delete;
  ScratchFile &operator=(const ScratchFile &) = delete;
  ~ScratchFile() {
    InterruptGuard guard;
    std::ignore = llvm::sys::fs::remove(path_);
    guard.keepOnInterrupt(path_);
  }
  StringRef path() const { return path_; }

private:
  llvm::SmallString<128> path_;
};

Expected<std::string> binaryOfText(StringRef path) {
  Expected<std::unique_ptr<InputFile>> file = InputFile::open(path);
  Expected<std::string> text = file ? (*file)->readText() : file.takeError();
  return text ? textToBinary(*text) : text.takeError();
}

} // namespace

Expected<Verification> Verification::plan(AnalysisManager &analyses) {
  const auto &shapes = analyses.get<ShapeAnalysis>();
  std::vector<Requirement> requirements = shapes.requirements();
  Verification result;
  for (unsigned variant : {0, 1}) {
    std::optional<AxisSizes> sizes = findSizes(shapes.inputAxes(), requirements, variant);
    if (!sizes)
      return failure("no input sizes were found that meet the model's constraints; state them with --dim");
    std::vector<Input> &feed = result.feeds_.emplace_back();
    for (const Declaration *input : analyses.model().graph().inputs) {
      const Fact &fact = shapes.main()[input->value];
      if (input->value->initializer)
        continue;
      if (!fact.type.isTensor() || !fact.ranked)
        return failure(str("no value can be made up for the input \"{0}\", which is {1}", input->value->name, fact));
      feed.push_back({validUtf8(input->value->name), str("{0}", fact.elem())});
      for (Dim size : fact.shape)
        feed.back().shape.push_back(evaluate(size, [&](const Atom &axis) { return sizes->lookup(&axis); }).value_or(1));
    }
  }
  forEachDefinition(analyses.model().graph(), [&](const Value &value) {
    result.values_.insert(value.name);
    if (value.isOutput() || (value.isInterface() && !value.initializer))
      result.interface_.push_back(value.name.str());
  });
  return result;
}

Expected<std::string> Verification::run(StringRef originalPath, StringRef resultPath, bool mustMatch,
                                        const std::optional<Verification> &uncut) const {
  std::optional<ScratchFile> binary;
  if (isTextModelPath(originalPath)) {
    Expected<std::string> bytes = binaryOfText(originalPath);
    if (!bytes)
      return bytes.takeError();
    originalPath = binary.emplace(*bytes).path();
  }
  auto feedsOf = [](const Verification &verification) {
    llvm::json::Array feeds;
    for (const std::vector<Input> &feed : verification.feeds_)
      feeds.emplace_back(llvm::json::Array(llvm::map_range(
          feed, [](const Input &input) { return llvm::json::Value{input.name, input.elem, input.shape}; })));
    return feeds;
  };
  llvm::json::Object orders{{"feeds", feedsOf(*this)}, {"must_match", mustMatch}};
  if (uncut) {
    llvm::json::Array tapped;
    llvm::StringSet<> known(uncut->interface_);
    for (const std::string &name : interface_)
      if (uncut->values_.contains(name) && !known.contains(name))
        tapped.emplace_back(validUtf8(name));
    orders["uncut"] = llvm::json::Object{{"feeds", feedsOf(*uncut)}, {"tapped", std::move(tapped)}};
  }
  ScratchFile plan(str("{0}", llvm::json::Value(std::move(orders))));
  ScratchFile verdict("");

  // Python would look for modules in the working folder first, where a stranger's files may be.
  std::string script = "import sys; sys.path = [entry for entry in sys.path if entry]; exec(sys.argv.pop(1))";
  std::string python = findPython(), problem;
  // Where this signal is ignored, the system throws the exit code away.
  std::signal(SIGCHLD, SIG_DFL);
  int code = llvm::sys::ExecuteAndWait(
      python, {python, "-c", script, embedded::verify_py, plan.path(), originalPath, resultPath}, std::nullopt,
      {StringRef(""), verdict.path(), StringRef("")}, 0, 0, &problem);
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> output = llvm::MemoryBuffer::getFile(verdict.path());
  StringRef lines = output ? (*output)->getBuffer().rtrim() : "", last = lines.substr(lines.rfind('\n') + 1);
  if (code == 0 && !last.empty())
    return last.str();
  if (code == -1)
    return failure(
        str("{0} cannot be run; install Python and ONNX Runtime (pip install onnxruntime), or set ONNX_LINT_PYTHON",
            python));
  return failure(code > 0 && !last.empty() ? last.str()
                                           : str("ONNX Runtime stopped without a verdict: {0}",
                                                 problem.empty() ? str("exit code {0}", code) : problem));
}

} // namespace onnxlint::driver
