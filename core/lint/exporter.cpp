#include "core/lint/exporter.h"

#include <array>

namespace onnxlint {

Exporter exporterOf(const Model &model) {
  StringRef producer = model.producerName;
  // The dynamo exporter leaves metadata under this prefix on the graph and its nodes.
  auto isMarked = [](StringRef fields) { return fields.contains("pkg.torch"); };
  const Graph &graph = model.graph();
  if (isMarked(graph.rest) || (!graph.nodes.empty() && isMarked(graph.nodes.back().rest)) ||
      llvm::any_of(model.main().imports, [&](const OpsetImport &import) { return isMarked(import.domain); }))
    return Exporter::Dynamo;
  if (producer.equals_insensitive("pytorch")) {
    // Only that exporter names a node after the operator that it came from, and metadata may have been stripped.
    return !graph.nodes.empty() && graph.nodes.back().name.starts_with("node_") ? Exporter::Dynamo
                                                                                : Exporter::TorchScript;
  }
  if (producer.equals_insensitive("skl2onnx") || producer.equals_insensitive("onnxmltools"))
    return Exporter::ScikitLearn;
  return producer == "tf2onnx" || producer == "keras2onnx" ? Exporter::TensorFlow : Exporter::Unknown;
}

std::string inWordsOf(Exporter exporter, StringRef help) {
  struct Setting {
    StringRef placeholder;
    /// By Exporter.
    std::array<StringRef, 5> names;
  };
  static constexpr Setting kSettings[] = {
      {"{axes}", {"the exporter's settings", "dynamic_axes", "dynamic_shapes", "initial_types", "input_signature"}},
      {"{opset}", {"opset ", "opset_version=", "opset_version=", "target_opset=", "opset="}},
      {"{inputs}", {"the input names", "input_names", "input_names", "initial_types", "input_signature"}},
      {"{outputs}", {"the output names", "output_names", "output_names", "final_types", "the output names"}},
  };
  std::string text = help.str();
  for (const Setting &setting : kSettings)
    if (size_t at = text.find(setting.placeholder); at != std::string::npos)
      text.replace(at, setting.placeholder.size(), setting.names[static_cast<size_t>(exporter)]);
  return text;
}

} // namespace onnxlint
