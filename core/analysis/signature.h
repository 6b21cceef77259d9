#pragma once

#include "core/analysis/facts.h"

namespace onnxlint {

/// The fact without a large constant, so that layers which differ only in their weights share a signature.
Fact withoutWeights(Fact fact);

/// A key that is equal only for facts of one analysis, and attributes, that nothing can tell apart.
std::string signatureOf(ArrayRef<Fact> facts, ArrayRef<Attribute> attributes);

} // namespace onnxlint
