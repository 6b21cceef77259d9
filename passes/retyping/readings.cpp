#include "passes/retyping/readings.h"

namespace onnxlint::retyping {
namespace {

/// Bools come before integers, and integers before floats.
int kindOf(ElemType elem) { return isFloat(elem) ? 2 : isInteger(elem) ? 1 : 0; }

bool isNumPy(Reading reading) { return reading == Reading::NumPy || reading == Reading::NumPyArrays; }
ElemType defaultFloat(Reading reading) { return isNumPy(reading) ? ElemType::Double : ElemType::Float; }

/// NumPy takes the narrowest type that holds both. PyTorch does too, but lets any float outrank any integer.
ElemType promoted(Reading reading, ElemType a, ElemType b) {
  using enum ElemType;
  if (!isNumPy(reading) && kindOf(a) != kindOf(b))
    return kindOf(a) > kindOf(b) ? a : b;
  for (ElemType both : {a, b, Int16, Int32, Int64, Float})
    if (widensExactly(a, both) && widensExactly(b, both))
      return both;
  return isNumPy(reading) || isFloat(a) ? Double : Int64;
}

/// Undefined if the filter takes no operand.
ElemType promoteAll(Reading reading, ArrayRef<Operand> operands, function_ref<bool(const Operand &)> takes) {
  ElemType result = ElemType::Undefined;
  for (const Operand &operand : operands)
    if (takes(operand))
      result = isKnown(result) ? promoted(reading, result, operand.elem) : operand.elem;
  return result;
}

ElemType frameworkPromotion(Reading reading, ArrayRef<Operand> operands) {
  auto isNumber = [&](const Operand &operand) {
    const Fact &fact = *operand.fact;
    if (reading == Reading::PyTorchTensors || reading == Reading::NumPyArrays)
      return false;
    return fact.constant ? fact.elementCount() == 1 : !isNumPy(reading) && fact.ranked && fact.rank() == 0;
  };
  ElemType ofTensors = promoteAll(reading, operands, std::not_fn(isNumber)),
           ofNumbers = promoteAll(reading, operands, isNumber);
  if (!isKnown(ofTensors) || !isKnown(ofNumbers))
    return isKnown(ofTensors) ? ofTensors : ofNumbers;
  if (kindOf(ofNumbers) <= kindOf(ofTensors))
    return ofTensors;
  return isFloat(ofNumbers) ? defaultFloat(reading) : ofNumbers;
}

/// For operands that no framework would promote, such as a Conv's, and for a graph that was edited.
ElemType likeliestOperandType(const OperandGroup &group) {
  auto isAllowed = [&](const Operand &operand) { return group.allowed.contains(operand.elem); };
  ElemType ofAll = promoteAll(Reading::PyTorch, group.operands, isAllowed);
  if (!isKnown(ofAll))
    return promoteAll(Reading::PyTorch, group.operands, [](const Operand &) { return true; });
  const Operand *largest = nullptr;
  for (const Operand &operand : llvm::make_filter_range(group.operands, isAllowed))
    if (operand.fact->constant && (!largest || operand.fact->elementCount() > largest->fact->elementCount()))
      largest = &operand;
  ElemType ofComputed = promoteAll(Reading::PyTorch, group.operands, [&](const Operand &operand) {
    return isAllowed(operand) && !operand.fact->constant;
  });
  // A double that meets a float weight, in a model that gives no doubles, leaked in from NumPy.
  if (ofComputed == ElemType::Double && largest && largest->elem == ElemType::Float && largest->fact->rank() > 1 &&
      !group.modelGivesDoubles)
    return ElemType::Float;
  if (llvm::any_of(group.operands,
                   [&](const Operand &operand) { return isAllowed(operand) && operand.elem == group.expected; }))
    return group.expected;
  // Among constants, a weight outranks the small one that goes with it.
  ElemType leading = isKnown(ofComputed) ? ofComputed : largest->elem;
  // Arithmetic in narrow integers would wrap round, or drop a fraction.
  bool isArithmetic = group.typesResult && group.operation != Operation::Move && group.operation != Operation::Choose;
  bool holdsAll =
      llvm::all_of(group.operands, [&](const Operand &operand) { return operand.convertsExactlyTo(leading); });
  return isFloat(leading) || (holdsAll && !isArithmetic) ? leading : ofAll;
}

} // namespace

StringRef describe(Reading reading) {
  constexpr std::array<StringRef, kReadingCount> kTexts{"in PyTorch",
                                                        "in PyTorch, if its numbers are tensors",
                                                        "in NumPy",
                                                        "in NumPy, if its numbers are arrays",
                                                        "if logic on integers is bitwise",
                                                        "if the types around it are right"};
  return kTexts[indexOf(reading)];
}

ElemType computingType(Reading reading, const OperandGroup &group) {
  assert(!group.operands.empty());
  bool isEdited = reading == Reading::Edited;
  ElemType common = promotes(group.operation) && !isEdited ? frameworkPromotion(reading, group.operands)
                                                           : likeliestOperandType(group);
  if (group.operation == Operation::Logic)
    return reading == Reading::Bitwise && !isFloat(common) ? common : ElemType::Bool;
  if (isEdited && !group.allowed.contains(common) && isPlainNumber(group.expected))
    return group.allowed.contains(group.expected) ? group.expected : common;
  if (isFloat(common) || !group.typesResult || (isEdited && group.allowed.contains(common)))
    return common;
  switch (group.operation) {
  case Operation::Divide:
  case Operation::Average: return defaultFloat(reading);
  case Operation::Total:
  case Operation::Product:
    return isNumPy(reading) && traits(common).kind == ElemClass::Unsigned ? ElemType::UInt64 : ElemType::Int64;
  // The frameworks refuse these on bools.
  case Operation::Subtract:
  case Operation::Negate: return common == ElemType::Bool ? ElemType::Int64 : common;
  case Operation::Other: {
    bool takesOnlyFloats = group.allowed.contains(ElemType::Float) && !group.allowed.contains(ElemType::Int64);
    return takesOnlyFloats ? defaultFloat(reading) : common;
  }
  default: return common;
  }
}

} // namespace onnxlint::retyping
