// Adds a target, and repairs a model for it with no command line of onnx-lint's.
// Usage: repair-for-npu MODEL OUTPUT

#include "driver/run.h"

using namespace onnxlint;

namespace {

class NpuJudge final : public Judge {
public:
  Legality ofForm(const Form &form) const override {
    if (form.schema->name == "Max" && isInteger(form.types.front().elem))
      return Legality::illegal("the NPU has no Max on integers");
    if (llvm::is_contained(form.types, DataType::tensor(ElemType::Double)))
      return Legality::illegal("the NPU has no double");
    return {};
  }
};

class Npu final : public Target {
public:
  Npu() : Target({.name = "npu", .title = "the NPU"}) {}

  std::optional<int> highestOpset(StringRef domain) const override {
    return domain.empty() ? std::optional(13) : std::nullopt;
  }
  std::unique_ptr<Judge> makeJudge(const Settings & /*settings*/) const override {
    return std::make_unique<NpuJudge>();
  }
};

} // namespace

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  driver::Catalogue catalogue = driver::Catalogue::builtin();
  catalogue.targets.push_back({"npu", "Our accelerator", {}, [](StringRef) -> std::shared_ptr<const Target> {
                                 return std::make_shared<Npu>();
                               }});

  driver::Request request(catalogue);
  llvm::cantFail(request.settings.targets.add("npu", catalogue.targets));
  request.fix = true;
  driver::FileReport report = driver::run(request, {.path = argv[1], .destination = argv[2]});

  for (const Finding &finding : report.applied)
    llvm::outs() << printable(finding.message) << ": " << printable(finding.fix ? finding.fix->title : "") << '\n';
  for (const Finding &finding : report.findings)
    llvm::outs() << "left: " << printable(finding.message) << '\n';
  if (!report.failure.empty())
    llvm::errs() << printable(report.failure) << '\n';
  return report.fails() ? 1 : 0;
}
