#pragma once

#include "passes/retyping/casts.h"

namespace onnxlint {

/// Whether the node is a Min, a Max or made of them, so that Less, Greater and Where can stand in for it.
bool isBounding(const Node &node);
/// An exact rewrite of a node into operators that take `elem` at more opsets and in more runtimes; empty if none.
std::optional<Retyping> planEquivalent(const RuleContext &context, const Node &node, ElemType elem);
} // namespace onnxlint
