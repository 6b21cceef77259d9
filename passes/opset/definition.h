#pragma once

#include "core/analysis/facts.h"
#include "core/ir/rewriter.h"
#include "core/pass/settings.h"

namespace onnxlint::opset {

// A definition is a model that computes what one node does, from simpler operators. Its inputs stand for the node's
// operands, and its outputs for the results that the node does not omit.

/// As ONNX defines the operator, which is what a runtime without a kernel runs. Null if there is no definition.
std::shared_ptr<Model> defineNode(const Node &node, const Schema &schema, int64_t opset, FactOf factOf);

/// One that gives a kernel's values on hard inputs too: ours if there is one, else ONNX's. Null if neither does.
std::shared_ptr<Model> defineStably(const Node &node, const Schema &schema, FactOf factOf, const Settings &settings);

void replaceByDefinition(Rewriter &rewriter, const Node &node, const std::shared_ptr<Model> &definition);

} // namespace onnxlint::opset
