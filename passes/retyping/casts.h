#pragma once

#include "core/lint/rule.h"
#include "passes/retyping/expected_type.h"
#include "passes/retyping/promotion.h"

namespace onnxlint {

using retyping::operandsBoundBy;

/// A way to give one operand another element type.
struct Retyping {
  bool isExact = false;
  std::string title;
  Edit edit;
};

/// Stores a small constant anew, and casts anything else. Nothing if no sensible conversion exists.
std::optional<Retyping> planRetyping(const RuleContext &context, const Node &node, size_t operand, ElemType to);

/// One fix that makes them all, under the first one's title. It is safe if all are exact.
void offerRetypings(Diagnostic &diagnostic, std::vector<Retyping> retypings);
bool convertsExactly(const RuleContext &context, const Node &node, ArrayRef<size_t> operands, ElemType to);

/// Null for a value in a function whose calls pass different constants, which a fix must therefore not copy.
const Tensor *constantInEveryCall(const RuleContext &context, const Value *value);

/// The element type that a value's declaration or its users call for; Undefined if they do not say, or disagree.
ElemType expectedElem(const RuleContext &context, const Value *value);

/// Whether more than a lone number, which may itself be mistyped, calls for this type.
bool isSurelyExpected(const RuleContext &context, const Value *value, ElemType elem);

/// What the values being visited are once their type faults are mended.
const retyping::InstanceTypes &mendedTypes(const RuleContext &context);
/// Offers the repair of the node's region, if that changes the node or what it reads. Returns whether that settles the
/// finding's fix, as it also does when another repair must come first.
bool offerTypeRepair(RuleContext &context, Diagnostic &diagnostic, const Node &node);

/// Makes a node compute in another type: casts the operands of one constraint to it, and its results back to `from`
/// unless that is Undefined.
Edit computeIn(const RuleContext &context, const Node &node, const Schema &schema, unsigned constraint, ElemType from,
               ElemType to);
/// The types worth computing in when `from` is not available, best first.
ArrayRef<ElemType> standInsFor(ElemType from);
/// Whether `computeIn` gives exactly what computing the node in `from` would.
bool computesExactlyIn(const RuleContext &context, const Node &node, const Schema &schema, unsigned constraint,
                       ElemType from, ElemType to);

} // namespace onnxlint
