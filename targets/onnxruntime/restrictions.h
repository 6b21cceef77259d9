#pragma once

#include "core/analysis/shapes/op_context.h"

namespace onnxlint::targets::onnxruntime {

/// A condition under which a kernel may refuse a valid node. The witnesses of the same name say for which operators
/// and in which releases it does.
struct NamedRestriction {
  StringRef name;
  void (*check)(OpContext &);
};

ArrayRef<NamedRestriction> standardRestrictions(), fusedRestrictions();

/// Reports that the runtime does not run the node with `what`.
void refuseAttribute(OpContext &op, StringRef attribute, const std::string &what, Remedy remedy = {});
void refuseOperand(OpContext &op, size_t operand, const std::string &what, Remedy remedy = {});
/// The same, quoting the attribute as it is.
void refuseValue(OpContext &op, StringRef attribute, Remedy remedy = {});

} // namespace onnxlint::targets::onnxruntime
