#include "targets/onnx/specification.h"

namespace onnxlint::targets::specification {

namespace {

/// It has no limit of its own.
class Specification final : public Target {
public:
  Specification() : Target({.name = "onnx", .title = "the ONNX specification"}) {}
  bool refuses(const Oddity &oddity, const Operator * /*op*/) const override { return oddity.breaksSpecification; }
};

} // namespace

TargetKind kind() {
  return {"onnx", "The specification alone", {}, [](StringRef) -> std::shared_ptr<const Target> {
            return std::make_shared<Specification>();
          }};
}

} // namespace onnxlint::targets::specification
