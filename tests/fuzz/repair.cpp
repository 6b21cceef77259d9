// Any model can be linted, fixed and put through every pass. The verifier holds throughout, a fix that fails is
// withdrawn, and what is written reads back and needs no further fix.

#include "core/analysis/contract.h"
#include "core/io/reader.h"
#include "core/io/writer.h"
#include "core/lint/fixer.h"
#include "driver/run.h"
#include "tests/fuzz/mutations.h"

#include <llvm/Support/xxhash.h>

namespace onnxlint::fuzz {
namespace {

std::string bytesOf(const Model &model) { return llvm::cantFail(EncodedModel(model).bytes()); }

void fail(const llvm::Twine &message) { llvm::report_fatal_error(message); }

struct Repaired {
  std::string bytes;
  std::vector<Finding> applied;
};

Repaired repair(StringRef bytes, const driver::Request &request, Safety safety) {
  Withdrawals withdrawals;
  LintOptions options = request.lint;
  options.withdrawals = &withdrawals;
  while (true) {
    std::unique_ptr<Model> model = llvm::cantFail(readModelBytes(bytes.str()));
    AnalysisManager analyses(*model, request.settings);
    Fixer fixer(options, safety);
    PassManager passes;
    passes.add(fixer.pass());
    Error error = passes.run(*model, analyses).takeError();
    if (!error)
      return {bytesOf(*model), std::move(fixer.applied)};
    Setback setback = fixer.setbackFor(std::move(error));
    // The product survives these too, but they are faults of a fix.
    if (StringRef(setback.reason).contains("IR is inconsistent") ||
        StringRef(setback.reason).contains("node that is gone"))
      fail(setback.reason);
    withdrawals.learn(setback);
  }
}

/// Nothing if the model is refused.
std::optional<std::string> simplified(StringRef bytes, const driver::Request &request) {
  std::unique_ptr<Model> model = llvm::cantFail(readModelBytes(bytes.str()));
  AnalysisManager analyses(*model, request.settings);
  PassManager passes = llvm::cantFail(PassManager::parse(std::string("simplify"), request.catalogue->passes));
  std::string problem = toString(passes.run(*model, analyses).takeError());
  if (StringRef(problem).contains("IR is inconsistent"))
    fail(problem);
  return problem.empty() ? std::optional(bytesOf(*model)) : std::nullopt;
}

void exercise(StringRef bytes) {
  static const driver::Catalogue kCatalogue = driver::Catalogue::builtin();
  std::unique_ptr<Model> model;
  if (llvm::errorToBool(readModelBytes(bytes.str()).moveInto(model)))
    return;
  // The options follow from the input, so that a saved input repeats its run.
  std::mt19937 random(llvm::xxh3_64bits(bytes));
  driver::Request request(kCatalogue);
  Settings &settings = request.settings;
  for (unsigned count = random() % 3; count > 0; --count)
    llvm::cantFail(settings.targets.add(
        std::array{"onnxruntime@1.26", "onnxruntime@1.16", "onnx", "tensorrt"}[random() % 4], kCatalogue.targets));
  if (random() % 4 == 0)
    settings.feed = {{"input_ids"}, {"x", ElemType::Double}};
  request.lint.describeGraph = random() % 4 == 0;

  if (random() % 3 == 0) {
    if (std::optional<std::string> once = simplified(bytes, request); once && simplified(*once, request) != once)
      fail("a second run simplified more");
    return;
  }
  if (random() % 4 == 0) {
    settings.cut = {.after = {"y"}, .before = {"a"}};
    settings.opset = 7 + random() % 23;
    settings.dims = {{"n", 3}};
    AnalysisManager analyses(*model, settings);
    describeContract(analyses);
    PassManager passes;
    passes.add(kCatalogue.passes[random() % kCatalogue.passes.size()]);
    if (std::string problem = toString(passes.run(*model, analyses).takeError());
        StringRef(problem).contains("IR is inconsistent"))
      fail(problem);
    return;
  }
  Safety safety = safeIf(random() % 2 == 0);
  Repaired first = repair(bytes, request, safety);
  if (first.applied.empty())
    return;
  Repaired second = repair(first.bytes, request, safety);
  if (!second.applied.empty())
    fail("a second run applied the fix for " + second.applied.front().rule->name);
}

} // namespace
} // namespace onnxlint::fuzz

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(char *data, size_t size, size_t maxSize);

extern "C" size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t maxSize, unsigned seed) {
  using namespace onnxlint;
  std::mt19937 random(seed);
  std::unique_ptr<Model> model;
  if (random() % 8 == 0 || llvm::errorToBool(readModelBytes({data, size}).moveInto(model)))
    return LLVMFuzzerMutate(data, size, maxSize);
  Rewriter rewriter(*model);
  fuzz::mutate(rewriter, random);
  rewriter.commit();
  std::string bytes = fuzz::bytesOf(*model);
  return bytes.size() > maxSize ? size : llvm::copy(bytes, data) - data;
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  onnxlint::fuzz::exercise({data, size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
