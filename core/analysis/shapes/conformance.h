#pragma once

#include "core/analysis/shapes/op_context.h"

/// Checks of a node against its schema, which run before its shape function.
namespace onnxlint {

/// Reports wrong operand counts and attributes. Returns the schema to carry on with: the given one, that of another
/// opset if the node is written in its form, or null.
const Schema *checkForm(Inference &inference, const Node &node, ArrayRef<Attribute> attributes, const Schema &schema);
/// Whether the node has the operands, results and attributes that the schema asks for.
bool fitsForm(const Node &node, const Schema &schema);

/// Gives results the types that the schema's constraints imply. Says whether the operands' types are all right.
bool inferTypes(OpContext &context, bool reportFaults);
void checkResultTypes(OpContext &context);
/// Fails on an attribute whose value is wrong whatever the operands are.
void checkAttributeValues(OpContext &context);

} // namespace onnxlint
