#include "targets/onnx/specification.h"

namespace onnxlint::targets::specification {

namespace {

/// It has no limit of its own.
class Specification final : public Target {
public:
  Specification() : Target({.name = "onnx", .title = "the ONNX specification"}) {}
  /// ONNX's own definition of AffineGrid passes vectors to Range.
  bool refuses(Oddity oddity) const override {
    return breaksSpecification(oddity) && oddity != Oddity::VectorForScalar;
  }
};

} // namespace

TargetKind kind() {
  return {"onnx", "The specification alone", {}, [](StringRef) -> std::shared_ptr<const Target> {
            return std::make_shared<Specification>();
          }};
}

} // namespace onnxlint::targets::specification
