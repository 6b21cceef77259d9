#include "core/io/data_references.h"

#include "core/io/text_format.h"
#include "core/io/wire_input.h"
#include "core/support/limits.h"

namespace onnxlint::wire {
namespace {

enum class Message : uint8_t { Model, Training, Function, Graph, Node, Attribute, SparseTensor, Tensor };

constexpr Tag valueTag(AttrKind kind) { return attribute::kValues[static_cast<size_t>(kind)]; }

/// Every field on a way from a model to a tensor.
struct Nesting {
  Message outer;
  Tag field;
  Message inner;
};
constexpr Nesting kWaysToTensors[] = {
    {Message::Model, model::kGraph, Message::Graph},
    {Message::Model, model::kFunction, Message::Function},
    {Message::Model, model::kTrainingInfo, Message::Training},
    {Message::Training, training::kInitialization, Message::Graph},
    {Message::Training, training::kAlgorithm, Message::Graph},
    {Message::Function, function::kNode, Message::Node},
    {Message::Function, function::kAttributeDefault, Message::Attribute},
    {Message::Graph, graph::kNode, Message::Node},
    {Message::Graph, graph::kInitializer, Message::Tensor},
    {Message::Graph, graph::kSparseInitializer, Message::SparseTensor},
    {Message::Node, node::kAttribute, Message::Attribute},
    {Message::Attribute, valueTag(AttrKind::Tensor), Message::Tensor},
    {Message::Attribute, valueTag(AttrKind::Tensors), Message::Tensor},
    {Message::Attribute, valueTag(AttrKind::SparseTensor), Message::SparseTensor},
    {Message::Attribute, valueTag(AttrKind::SparseTensors), Message::SparseTensor},
    {Message::Attribute, valueTag(AttrKind::Graph), Message::Graph},
    {Message::Attribute, valueTag(AttrKind::Graphs), Message::Graph},
    {Message::SparseTensor, sparse::kValues, Message::Tensor},
    {Message::SparseTensor, sparse::kIndices, Message::Tensor},
};

void addTensorLocation(Input &input, Span span, std::set<std::string> &locations) {
  StringRef location;
  bool isExternal = false;
  input.forEachField(span, [&](const Field &field) {
    isExternal |= field.tag == tensor::kLocation && field.varint == tensor::kExternal;
    if (field.tag == tensor::kExternalEntry)
      if (KeyValue pair = readEntry(input, field.body); pair.key == "location")
        location = pair.value;
  });
  if (isExternal)
    locations.emplace(location);
}

/// `source` is a file or a string that holds one message of the kind `outermost`.
template <class Source> void addLocations(const Source &source, Message outermost, std::set<std::string> &locations) {
  try {
    Input input(source);
    std::vector<std::pair<Message, Span>> pending{{outermost, input.whole()}};
    while (!pending.empty()) {
      auto [message, span] = pending.back();
      pending.pop_back();
      input.forEachField(span, [&, outer = message](const Field &field) {
        const Nesting *way = llvm::find_if(
            kWaysToTensors, [&](const Nesting &entry) { return entry.outer == outer && entry.field == field.tag; });
        if (way == std::end(kWaysToTensors))
          return;
        if (way->inner == Message::Tensor)
          addTensorLocation(input, field.body, locations);
        else
          pending.emplace_back(way->inner, field.body);
      });
    }
  } catch (const DecodeError &) { // NOLINT(bugprone-empty-catch): what a damaged model did name still counts.
  }
}

bool hasOutermostFieldsOfModel(const InputFile &file) {
  bool hasVersion = false, hasGraph = false;
  try {
    Input input(file);
    input.forEachField(input.whole(), [&](const Field &field) {
      hasVersion |= field.tag == model::kIrVersion;
      hasGraph |= field.tag == model::kGraph;
    });
  } catch (const DecodeError &) {
    return false;
  }
  return hasVersion && hasGraph;
}

/// Null if it cannot be opened, or is too large for a model.
std::unique_ptr<InputFile> openModelFile(StringRef path) {
  std::unique_ptr<InputFile> file;
  uint64_t limit = isTextModelPath(path) ? limits::kTextModelBytes : limits::kModelBytes;
  return llvm::errorToBool(InputFile::open(path).moveInto(file)) || file->size() > limit ? nullptr : std::move(file);
}

} // namespace
} // namespace onnxlint::wire

namespace onnxlint {

std::set<std::string> dataLocationsInFile(StringRef path) {
  std::set<std::string> locations;
  std::unique_ptr<InputFile> file = wire::openModelFile(path);
  if (!file)
    return locations;
  if (!isTextModelPath(path))
    wire::addLocations(*file, wire::Message::Model, locations);
  else if (std::optional<std::string> text = llvm::expectedToOptional(file->readText()))
    wire::addLocations(llvm::expectedToOptional(textToBinary(*text)).value_or(""), wire::Message::Model, locations);
  return locations;
}

std::set<std::string> dataLocationsOutsideIr(const Model &model) {
  std::set<std::string> locations;
  wire::addLocations(model.rest.str(), wire::Message::Model, locations);
  for (const Function *function : model.localFunctions())
    wire::addLocations(function->rest.str(), wire::Message::Function, locations);
  return locations;
}

bool looksLikeModel(StringRef path) {
  std::unique_ptr<InputFile> file = wire::openModelFile(path);
  return file && wire::hasOutermostFieldsOfModel(*file);
}

} // namespace onnxlint
