#pragma once

#include "core/analysis/liveness.h"
#include "core/ir/rewriter.h"

namespace onnxlint::passes {

/// Also removes the initializers that only those nodes read.
void removeDeadNodes(Rewriter &rewriter, const Liveness &liveness);

/// Removes the nodes, initializers and functions that no output depends on now. It invalidates no analysis.
void removeUnused(Rewriter &rewriter, AnalysisManager &analyses);

/// Fails, with the reason, if what looks unused in the main graph may be needed.
Error checkUsesAreKnown(AnalysisManager &analyses);

} // namespace onnxlint::passes
