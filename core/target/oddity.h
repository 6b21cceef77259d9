#pragma once

#include "core/support/llvm.h"

namespace onnxlint {

/// Something in a model that some runtimes take and others refuse. Each target says which it refuses.
struct Oddity {
  /// How a target's tables refer to it.
  StringRef name;
  bool breaksSpecification = true;
};

namespace oddity {

// In a node's operands and attributes.
/// A bias or weight has more elements than its operator reads.
inline constexpr Oddity kOversizedParameter{"oversized-parameter"};
/// An operand has the right number of elements, in another shape.
inline constexpr Oddity kOperandInOtherShape{"operand-in-other-shape"};
/// An operand that must broadcast to the first is the larger of the two.
inline constexpr Oddity kWideningOperand{"widening-operand"};
/// ONNX's inference refuses it, but only where it knows the shapes, and no kernel minds.
inline constexpr Oddity kHiddenFromInference{"hidden-from-inference"};
/// An attribute has a value that a kernel may read as another.
inline constexpr Oddity kMisreadAttribute{"misread-attribute"};
inline constexpr Oddity kRankOfLaterOpset{"rank-of-later-opset"};
inline constexpr Oddity kOverhangingWindow{"overhanging-window"};
inline constexpr Oddity kInt32ZeroPoint{"int32-zero-point"};
inline constexpr Oddity kStrayAttributeReference{"stray-attribute-reference"};

// In operators and imports.
/// An experimental operator, or a deprecated version, for which a kernel may remain.
inline constexpr Oddity kWithdrawnOperator{"withdrawn-operator"};
inline constexpr Oddity kOwnOperatorInStandardDomain{"own-operator-in-standard-domain"};
inline constexpr Oddity kUnknownOperatorInStandardDomain{"unknown-operator-in-standard-domain"};
/// A runtime's own domain is used but not imported.
inline constexpr Oddity kOwnDomainNotImported{"own-domain-not-imported"};
inline constexpr Oddity kDomainSpeltOut{"domain-spelt-out"};

// In the structure.
inline constexpr Oddity kUnsortedNodes{"unsorted-nodes"};
inline constexpr Oddity kConstantSharesNodeName{"constant-shares-node-name"};
inline constexpr Oddity kRepeatedInitializer{"repeated-initializer"};
inline constexpr Oddity kRepeatedMetadataKey{"repeated-metadata-key"};
inline constexpr Oddity kRepeatedFunction{"repeated-function"};
inline constexpr Oddity kRepeatedFunctionAttribute{"repeated-function-attribute"};
inline constexpr Oddity kFaultInUncalledFunction{"fault-in-uncalled-function"};
inline constexpr Oddity kShadowedName{"shadowed-name"};
inline constexpr Oddity kUnnamedGraph{"unnamed-graph"};
/// IR version 3 wants every initializer among the inputs.
inline constexpr Oddity kUnlistedInitializer{"unlisted-initializer"};
inline constexpr Oddity kWrongChecksum{"wrong-checksum"};
/// External data has a key under which ONNX Runtime keeps weights that it packed for its kernels.
inline constexpr Oddity kPrepackedData{"prepacked-data"};

// In declarations.
inline constexpr Oddity kStaleShape{"stale-shape"};
/// An input of a subgraph is declared with another shape than the one that its operand is declared with.
inline constexpr Oddity kStaleSubgraphInput{"stale-subgraph-input"};
/// A constant or an input, which has a type of its own, is declared again with another.
inline constexpr Oddity kStaleTypeOfSource{"stale-type-of-source"};
inline constexpr Oddity kOutputWithoutType{"output-without-type"};
inline constexpr Oddity kInterfaceWithoutShape{"interface-without-shape"};

// The specification allows these. ONNX's own definition of AffineGrid passes vectors of one element to Range.
inline constexpr Oddity kVectorForScalar{"vector-for-scalar", false};
inline constexpr Oddity kUnknownOperatorInOtherDomain{"unknown-operator-in-other-domain", false};
inline constexpr Oddity kLoopInputWithoutShape{"loop-input-without-shape", false};
inline constexpr Oddity kAnnotationWithoutType{"annotation-without-type", false};
/// A function calls one of a domain that the model itself does not import.
inline constexpr Oddity kNestedCallNotImported{"nested-call-not-imported", false};

} // namespace oddity

} // namespace onnxlint
