// Any model can be linted, fixed and put through every pass. The verifier holds throughout, the fixes settle, and
// what is written reads back and needs no further fix.

#include "cli/driver.h"
#include "core/analysis/contract.h"
#include "core/io/reader.h"
#include "core/io/writer.h"
#include "core/lint/fix_loop.h"
#include "tests/fuzz/mutations.h"

#include <llvm/Support/xxhash.h>

namespace onnxlint::fuzz {
namespace {

std::string bytesOf(const Model &model) { return llvm::cantFail(EncodedModel(model).bytes()); }

void fail(const llvm::Twine &message) { llvm::report_fatal_error(message); }

/// False if the fixes were rightly refused.
bool repair(Model &model, const Settings &settings, const LintOptions &options, Safety safety, FixResult &result) {
  AnalysisManager analyses(model, settings);
  std::string problem = toString(fixUntilStable(model, analyses, options, safety, result));
  // A guess may turn out wrong, and the loop then refuses it.
  if (!problem.empty() && (safety == Safety::Safe || !(StringRef(problem).contains("would bring in a fault") ||
                                                       StringRef(problem).contains("do not settle"))))
    fail(problem);
  return problem.empty();
}

void exercise(StringRef bytes) {
  static const cli::Catalogue kCatalogue = cli::Catalogue::builtin();
  std::unique_ptr<Model> model;
  if (llvm::errorToBool(readModelBytes(bytes.str()).moveInto(model)))
    return;
  // The options follow from the input, so that a saved input repeats its run.
  std::mt19937 random(llvm::xxh3_64bits(bytes));
  Settings settings{.target = llvm::cantFail(Target::parse(
                        std::array{"onnxruntime@1.26", "onnxruntime@1.16", "onnx", "tensorrt"}[random() % 4]))};
  if (random() % 4 == 0)
    settings.feed = {{"input_ids"}, {"x", ElemType::Double}};
  LintOptions options;
  options.describeGraph = random() % 4 == 0;
  llvm::append_range(options.rules, llvm::make_pointer_range(kCatalogue.rules));

  if (random() % 4 == 0) {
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
  FixResult first, second;
  if (!repair(*model, settings, options, safety, first) || first.applied.empty())
    return;
  repair(*llvm::cantFail(readModelBytes(bytesOf(*model))), settings, options, safety, second);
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
