#pragma once

#include "core/analysis/shape_analysis.h"
#include "core/families/range.h"

namespace onnxlint {

/// An input to the model that a sentence can name. Inputs that it does not fill may hold any finite numbers.
struct Witness {
  struct Fill {
    /// An input; or a value inside the model that ordinary inputs are sure to give this number, such as an ArgMax's.
    const Value *input;
    /// If these differ, they alternate along every axis.
    double first, second;
    /// The user said that such numbers are fed.
    bool isStated;
    bool isMask;
    /// Only some element holds the number, and none is lower.
    bool isPartial = false;
  };
  std::vector<Fill> fills;

  /// `when "x" is all 0`
  std::string describe(const Grounds &grounds) const;
  /// Null if it leaves the value open.
  const Fill *fillOf(const Value *input) const;

private:
  /// Built on first use, when the fills are complete.
  mutable DenseMap<const Value *, size_t> positions_;
};

/// Whether the node adds a constant to its operand, or keeps it above one, that is 0 in float16.
bool isVanishedGuard(const Node &node, const Instance &facts);

/// What callers may feed: the stated range as far as the type holds it. Unbounded for most inputs.
Range fedRange(const Value &input, const Fact &fact, const Settings &settings);

/// The inputs that are worth following: zeros, a mask that hides everything, and the ends of each known range.
std::vector<Witness> ordinaryInputs(AnalysisManager &analyses);
/// A mask that hides nothing, and no more.
Witness openMasks(AnalysisManager &analyses);

} // namespace onnxlint
