#pragma once

#include "passes/opset/conversion.h"

namespace onnxlint::opset {

/// Whether the opset number may have been edited in a way that changed what some nodes compute.
class EditedImport {
public:
  static constexpr StringRef kName = "edited-import";
  explicit EditedImport(AnalysisManager &analyses);

  /// The first node that does not fit the import; null if all do.
  const Node *evidence() const { return evidence_; }
  struct Ambiguity {
    const Node *node;
    /// The node fits both opsets and the model may have been written for either, but it means something else at each.
    int64_t older, newer;
  };
  ArrayRef<Ambiguity> ambiguities() const { return ambiguities_; }
  /// The opset that the model was most likely written for; nothing if no one opset fits all of its nodes.
  std::optional<int64_t> likeliest() const { return likeliest_; }

  /// A node whose meaning any repair or conversion would have to guess; null if there is none. Besides the ambiguities,
  /// that is one in a function that imports another opset than the model, at which ONNX Runtime reads it.
  const Node *nodeInDoubt() const { return ambiguities_.empty() ? inFunction_ : ambiguities_.front().node; }

private:
  const Node *evidence_ = nullptr, *inFunction_ = nullptr;
  std::vector<Ambiguity> ambiguities_;
  std::optional<int64_t> likeliest_;
};

} // namespace onnxlint::opset
