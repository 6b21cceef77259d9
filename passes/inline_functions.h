#pragma once

#include "core/pass/pass_manager.h"

namespace onnxlint::passes {

/// Fails if some call cannot be replaced by its function's body.
Error checkInlinable(AnalysisManager &analyses);

/// Replaces a node by a copy of a function's body, which may belong to another model that outlives this one. Returns
/// the new nodes, those in subgraphs included.
std::vector<const Node *> inlineCall(Rewriter &rewriter, const Node &call, const Function &callee);

/// Replaces an If by a copy of one of its branches.
void inlineBranch(Rewriter &rewriter, const Node &choice, const Graph &branch);

} // namespace onnxlint::passes
