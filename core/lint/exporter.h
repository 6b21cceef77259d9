#pragma once

#include "core/ir/model.h"

namespace onnxlint {

/// What wrote a model. It chooses the words of a finding's help, and never whether there is a finding.
enum class Exporter : uint8_t { Unknown, TorchScript, Dynamo, ScikitLearn, TensorFlow };

Exporter exporterOf(const Model &model);

/// Replaces `{axes}`, `{opset}`, `{inputs}` and `{outputs}` in a help text by the exporter's names for those settings.
std::string inWordsOf(Exporter exporter, StringRef help);

} // namespace onnxlint
