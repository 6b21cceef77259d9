#pragma once

#include "core/support/llvm.h"

namespace onnxlint {

/// Something in a model that some runtimes take and others refuse. Each target says which it refuses.
enum class Oddity : uint8_t {
  // Breaches of the specification.
  /// A bias or weight has more elements than its operator reads.
  OversizedParameter,
  KeepdimsOutOfRange,
  /// A computed vector of one element stands where a scalar must.
  VectorForScalar,
  /// An experimental operator, or a deprecated version, for which a kernel may remain.
  WithdrawnOperator,
  OwnOperatorInStandardDomain,
  /// A runtime's own domain is used but not imported.
  OwnDomainNotImported,

  // The specification allows these.
  UnknownOperatorInOtherDomain,
  LoopInputWithoutShape,
  AnnotationWithoutType,
  /// A function calls one of a domain that the model itself does not import.
  NestedCallNotImported,
};

inline bool breaksSpecification(Oddity oddity) { return oddity <= Oddity::OwnDomainNotImported; }

} // namespace onnxlint
