#include "targets/registry.h"
#include "targets/onnx/specification.h"
#include "targets/onnxruntime/onnxruntime.h"
#include "targets/tensorrt/tensorrt.h"

namespace onnxlint::targets {

std::vector<TargetKind> builtin() { return {specification::kind(), onnxruntime::kind(), tensorrt::kind()}; }

std::vector<Rule> rules() {
  std::vector<Rule> all{onnxruntime::movedInt8Data(), onnxruntime::needsLocale(), onnxruntime::redundantFloat16Cast(),
                        tensorrt::dynamicShape(), tensorrt::unsupported()};
  for (Rule &rule : all)
    rule.group = "targets";
  return all;
}

} // namespace onnxlint::targets
