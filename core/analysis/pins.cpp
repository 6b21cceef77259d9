#include "core/analysis/pins.h"

namespace onnxlint {

std::vector<std::pair<const Instance *, const Constraint *>> pinsOf(const ShapeAnalysis &shapes) {
  std::vector<std::pair<const Instance *, const Constraint *>> pins;
  for (const Instance &instance : shapes.instances())
    for (const Constraint &constraint : instance.constraints)
      if (constraint.verdict.kind == Verdict::Kind::Pinned)
        pins.emplace_back(&instance, &constraint);
  return pins;
}

std::pair<Dim, Dim> constantAndOther(const Requirement &requirement) {
  if (requirement.left.isConstant())
    return {requirement.left, requirement.right};
  return {requirement.right.isConstant() ? requirement.right : Dim(), requirement.left};
}

std::optional<Origin> staticInputBehind(const Origins &origins, const Requirement &pin) {
  auto [size, other] = constantAndOther(pin);
  Origin origin = origins.of(size);
  // A -1 that swallowed the axis makes its Reshape the cause.
  bool isCause = origin.kind == Origin::Kind::InputAxis && origins.of(other).kind != Origin::Kind::Remainder;
  return isCause ? std::optional(origin) : std::nullopt;
}

} // namespace onnxlint
