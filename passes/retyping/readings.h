#pragma once

// ONNX never promotes types, so a node whose types clash has no meaning. A reading is one answer to what it meant.

#include "passes/retyping/operations.h"

namespace onnxlint::retyping {

/// In order of preference.
enum class Reading : uint8_t {
  /// A single number adopts the type of the tensor that it meets, unless it is of a higher kind.
  PyTorch,
  /// The same, but a single number keeps its type like any tensor.
  PyTorchTensors,
  NumPy,
  NumPyArrays,
  /// PyTorch, where And, Or, Xor and Not stand for `&`, `|`, `^` and `~`.
  Bitwise,
  /// The graph was edited by hand or by a converter: each node computes in the type that its readers expect.
  Edited,
};
constexpr size_t kReadingCount = 6;
inline constexpr std::array kReadings{Reading::PyTorch,     Reading::PyTorchTensors, Reading::NumPy,
                                      Reading::NumPyArrays, Reading::Bitwise,        Reading::Edited};
inline size_t indexOf(Reading reading) { return static_cast<size_t>(reading); }
/// Completes "it computes in float ...".
StringRef describe(Reading reading);

/// An operand as one reading has it.
struct Operand : Numbers {
  const Fact *fact = nullptr;

  bool convertsExactlyTo(ElemType to) const { return keepsValues(elem, range, fact->constant, to); }
};

/// Operands that must share a type, and what the graph says of that type.
struct OperandGroup {
  Operation operation = Operation::Other;
  SmallVector<Operand, 4> operands;
  /// False if the type of another one is unknown.
  bool isComplete = true;
  const TypeSet &allowed;
  /// Whether the result has their type.
  bool typesResult = false;
  /// What the result's readers expect; Undefined if they do not say.
  ElemType expected = ElemType::Undefined;
  bool modelGivesDoubles = false;
};

/// The type in which a node computes under a reading. It need not be one that the operator takes.
ElemType computingType(Reading reading, const OperandGroup &group);

} // namespace onnxlint::retyping
