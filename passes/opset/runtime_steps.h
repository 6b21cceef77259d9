#pragma once

#include "passes/kernels.h"
#include "passes/opset/draft.h"

namespace onnxlint::opset {

/// Keeps a node working in ONNX Runtime, which may treat it differently at another opset even where the specification
/// does not. Edits the draft where that helps, and refuses if the node `ran` but no longer would.
void suitRuntime(Draft &draft, const Kernels &kernels, const Resolution &source, const Resolution &target, bool ran);

/// Whether ONNX Runtime's kernel gives values that the operator's definition does not.
bool kernelDepartsFromDefinition(const Node &node, FactOf factOf);

} // namespace onnxlint::opset
