// Each stage alone, on a transformer-like graph of growing size. The BigO rows show how the time grows.

#include "core/analysis/weight_scan.h"
#include "core/io/reader.h"
#include "core/io/writer.h"
#include "core/ir/printer.h"
#include "core/ir/verifier.h"
#include "core/lint/fixer.h"
#include "driver/diff.h"
#include "driver/run.h"
#include "passes/opset/conversion.h"

#include <benchmark/benchmark.h>

namespace onnxlint {
namespace {

/// Ten nodes for each layer, at opset 9. The Min is on int64, so each layer has one finding.
std::string modelBytes(int64_t nodes) {
  std::string text =
      R"(<ir_version: 4, opset_import: ["" : 9]> g (float[batch, length, 2] x0) => (float[batch, length, 2] y)
      <float[2, 2] w = {1, 0, 0, 1}, int64 one = {1}, int64 limit = {512}, int64[1] keep = {0}, int64[1] rest = {-1}> {)";
  for (int64_t layer = 0; layer < nodes / 10; ++layer)
    text +=
        str("a{0} = MatMul(x{0}, w) s{0} = Shape(a{0}) n{0} = Gather(s{0}, one) m{0} = Min(n{0}, limit) "
            "u{0} = Unsqueeze<axes = [0]>(m{0}) t{0} = Concat<axis = 0>(keep, u{0}, rest) r{0} = Reshape(a{0}, t{0}) "
            "p{0} = Softmax<axis = 2>(r{0}) e{0} = Erf(p{0}) x{1} = Add(e{0}, x{0})\n",
            layer, layer + 1);
  return llvm::cantFail(
      EncodedModel(*llvm::cantFail(readModelText(text + str("y = Relu(x{0}) }", nodes / 10)))).bytes());
}

const driver::Catalogue &catalogue() {
  static const driver::Catalogue kCatalogue = driver::Catalogue::builtin();
  return kCatalogue;
}

struct Subject {
  std::string bytes;
  std::unique_ptr<Model> model = llvm::cantFail(readModelBytes(bytes));
  Settings settings = driver::Request(catalogue()).settings;
  AnalysisManager analyses{*model, settings};
};

const LintOptions &everyRule() {
  static const LintOptions kOptions = driver::Request(catalogue()).lint;
  return kOptions;
}

void stage(benchmark::State &state, void (*work)(Subject &)) {
  std::string bytes = modelBytes(state.range());
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    auto subject = std::make_unique<Subject>(bytes);
    state.ResumeTiming();
    work(*subject);
    state.PauseTiming();
    subject.reset();
    state.ResumeTiming();
  }
  state.SetItemsProcessed(state.iterations() * state.range());
  state.SetComplexityN(state.range());
}

std::string textOf(const Model &model) {
  std::string text;
  llvm::raw_string_ostream out(text);
  printModel(out, model);
  return text;
}

void convert(Subject &subject) {
  Rewriter rewriter(*subject.model);
  subject.analyses.get<opset::Conversions>().toOpset(18).apply(rewriter);
}

void fix(Subject &subject) {
  Fixer fixer(everyRule(), Safety::Safe);
  PassManager manager;
  manager.add(fixer.pass());
  llvm::cantFail(manager.run(*subject.model, subject.analyses));
}

void diff(Subject &subject) {
  std::string before = textOf(*subject.model);
  convert(subject);
  benchmark::DoNotOptimize(driver::unifiedDiff("model", before, textOf(*subject.model)));
}

void scanWeights(benchmark::State &state) {
  Subject subject{modelBytes(10)};
  const Tensor *tensor =
      makeRawTensor(subject.model->arena, ElemType::Float, state.range() / 4, std::string(state.range(), '\1'));
  for ([[maybe_unused]] auto iteration : state)
    WeightScan(subject.analyses).scan(TensorSite{tensor, nullptr, nullptr});
  state.SetBytesProcessed(state.iterations() * state.range());
}

[[maybe_unused]] const bool kRegistered = [] {
  using Work = void (*)(Subject &);
  for (auto [name, work] : std::initializer_list<std::pair<const char *, Work>>{
           {"read", [](Subject &subject) { llvm::cantFail(readModelBytes(subject.bytes)); }},
           {"verify", [](Subject &subject) { llvm::cantFail(verify(*subject.model)); }},
           {"shapes", [](Subject &subject) { subject.analyses.get<ShapeAnalysis>(); }},
           {"lint",
            [](Subject &subject) {
              benchmark::DoNotOptimize(Linter(subject.analyses, everyRule()).diagnostics.size());
            }},
           {"convert", convert},
           {"fix", fix},
           {"diff", diff},
           {"write", [](Subject &subject) { benchmark::DoNotOptimize(EncodedModel(*subject.model).size()); }}})
    benchmark::RegisterBenchmark(name, stage, work)
        ->RangeMultiplier(10)
        ->Range(1000, 100'000)
        ->Unit(benchmark::kMillisecond)
        ->Complexity();
  benchmark::RegisterBenchmark("scan-weights", scanWeights)
      ->Arg(256 << 20)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
  return true;
}();

} // namespace
} // namespace onnxlint
