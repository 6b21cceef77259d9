#include "core/io/writer.h"

#include "core/io/wire_format.h"

#include <llvm/Support/LEB128.h>

namespace onnxlint {

using namespace wire;

/// Runs twice over the model. A message's length precedes it, so the first run only measures.
class Encoder {
public:
  template <class Source> static void encode(const Source &source, EncodedModel &result) {
    Encoder encoder;
    encoder.put(source);
    result.size_ = encoder.size_;
    result.skeleton_.reserve(encoder.size_ - encoder.splicedBytes_);
    encoder.result_ = &result;
    encoder.put(source);
  }

private:
  void putRaw(StringRef bytes) {
    if (result_)
      result_->skeleton_.append(bytes.begin(), bytes.end());
    size_ += bytes.size();
  }

  void putVarint(uint64_t value) {
    std::array<uint8_t, 10> bytes;
    putRaw({reinterpret_cast<const char *>(bytes.data()), llvm::encodeULEB128(value, bytes.data())});
  }

  void putInt(Tag fieldTag, int64_t value) {
    putVarint(fieldTag);
    putVarint(value);
  }

  void putText(Tag fieldTag, StringRef text) {
    putInt(fieldTag, static_cast<int64_t>(text.size()));
    putRaw(text);
  }

  void putTextIfPresent(Tag fieldTag, StringRef text) {
    if (text.data())
      putText(fieldTag, text);
  }

  void putBlob(Tag fieldTag, const Blob &blob) {
    if (blob.data && blob.size < Blob::kPiece)
      return putText(fieldTag, {blob.data, blob.size});
    putInt(fieldTag, static_cast<int64_t>(blob.size));
    if (result_)
      result_->splices_.push_back({result_->skeleton_.size(), blob});
    size_ += blob.size;
    splicedBytes_ += blob.size;
  }

  template <class PutBody> void putMessage(Tag fieldTag, PutBody putBody) {
    if (result_) {
      putInt(fieldTag, lengths_[nextLength_++]);
      putBody();
      return;
    }
    size_t slot = lengths_.size();
    uint64_t start = size_;
    lengths_.push_back(0);
    putBody();
    lengths_[slot] = static_cast<int64_t>(size_ - start);
    putInt(fieldTag, lengths_[slot]);
  }

  void put(const Model &source) {
    if (source.irVersion)
      putInt(model::kIrVersion, *source.irVersion);
    putTextIfPresent(model::kProducerName, source.producerName);
    putTextIfPresent(model::kProducerVersion, source.producerVersion);
    putGraph(model::kGraph, source.graph());
    putImports(model::kImport, source.main());
    putEntries(model::kMetadata, source.metadata);
    putRaw(source.rest);
    for (const Function *local : source.localFunctions())
      putMessage(model::kFunction, [&] { put(*local); });
  }

  void putEntries(Tag fieldTag, ArrayRef<KeyValue> entries) {
    for (const KeyValue &pair : entries)
      putMessage(fieldTag, [&] {
        putTextIfPresent(entry::kKey, pair.key);
        putTextIfPresent(entry::kValue, pair.value);
      });
  }

  void putImports(Tag fieldTag, const Function &source) {
    for (const OpsetImport &entry : source.imports)
      putMessage(fieldTag, [&] {
        putTextIfPresent(import::kDomain, entry.domain);
        if (entry.version)
          putInt(import::kVersion, *entry.version);
        putRaw(entry.rest);
      });
  }

  void put(const Function &source) {
    putTextIfPresent(function::kName, source.name);
    for (const Declaration *input : source.body->inputs)
      putText(function::kInput, input->value->name);
    for (const Declaration *output : source.body->outputs)
      putText(function::kOutput, output->value->name);
    for (StringRef name : source.attributeNames)
      putText(function::kAttributeName, name);
    putNodes(function::kNode, *source.body);
    putImports(function::kImport, source);
    putTextIfPresent(function::kDomain, source.domain);
    putDeclarations(function::kAnnotation, source.body->annotations);
    putTextIfPresent(function::kOverload, source.overload);
    putRaw(source.rest);
  }

  void putGraph(Tag fieldTag, const Graph &source) {
    putMessage(fieldTag, [&] {
      putNodes(graph::kNode, source);
      putTextIfPresent(graph::kName, source.name);
      for (const Value *value : source.initializers)
        if (!value->initializer->sparse)
          putTensor(graph::kInitializer, *value->initializer, value->name);
      putDeclarations(graph::kInput, source.inputs);
      putDeclarations(graph::kOutput, source.outputs);
      putDeclarations(graph::kAnnotation, source.annotations);
      for (const Value *value : source.initializers)
        if (value->initializer->sparse)
          putSparseTensor(graph::kSparseInitializer, *value->initializer, value->name);
      putRaw(source.rest);
    });
  }

  void putNodes(Tag fieldTag, const Graph &owner) {
    for (const Node &source : owner.nodes)
      putMessage(fieldTag, [&] {
        for (const Use &use : source.operands)
          putText(node::kInput, use.value ? use.value->name : "");
        for (const Value *result : source.results)
          putText(node::kOutput, result ? result->name : "");
        putTextIfPresent(node::kName, source.name);
        putTextIfPresent(node::kOpType, source.op->name);
        for (const Attribute &entry : source.attributes)
          putMessage(node::kAttribute, [&] { putAttribute(entry); });
        putTextIfPresent(node::kDomain, source.op->domain);
        putTextIfPresent(node::kOverload, source.op->overload);
        putRaw(source.rest);
      });
  }

  void putAttribute(const Attribute &source) {
    putTextIfPresent(attribute::kName, source.name);
    Tag valueTag = attribute::kValues[static_cast<size_t>(source.stored)];
    for (int64_t value : source.ints())
      putInt(valueTag, value);
    for (const float &value : source.floats()) {
      putVarint(valueTag);
      putRaw({reinterpret_cast<const char *>(&value), sizeof value});
    }
    for (StringRef value : source.strings())
      putText(valueTag, value);
    for (const Tensor *value : source.tensors())
      value->sparse ? putSparseTensor(valueTag, *value, value->name) : putTensor(valueTag, *value, value->name);
    for (const Graph *value : source.graphs())
      putGraph(valueTag, *value);
    for (const Type *value : source.types())
      putType(valueTag, *value);
    if (source.declared != AttrKind::Undefined)
      putInt(attribute::kKind, static_cast<int64_t>(source.declared));
    putTextIfPresent(attribute::kReference, source.reference);
    putRaw(source.rest);
  }

  void putDeclarations(Tag fieldTag, ArrayRef<const Declaration *> declarations) {
    for (const Declaration *source : declarations)
      putMessage(fieldTag, [&] {
        putTextIfPresent(declaration::kName, source->value->name);
        if (source->type)
          putType(declaration::kType, *source->type);
        putRaw(source->rest);
      });
  }

  void putType(Tag fieldTag, const Type &source) {
    if (source.encoded.data())
      return putText(fieldTag, source.encoded);
    putMessage(fieldTag, [&] {
      putMessage(type::kKinds[static_cast<size_t>(source.kind)], [&] {
        if (source.elem != ElemType::Undefined)
          putInt(type::kElem, static_cast<int64_t>(source.elem));
        if (source.inner)
          putType(source.kind == Type::Kind::Map ? type::kMapValue : type::kInner, *source.inner);
        if (source.shape)
          putShape(*source.shape);
      });
      putRaw(source.rest);
    });
  }

  void putShape(ArrayRef<Axis> axes) {
    putMessage(type::kShape, [&] {
      for (const Axis &axis : axes)
        putMessage(type::kAxis, [&] {
          if (axis.size)
            putInt(type::kAxisSize, *axis.size);
          putTextIfPresent(type::kAxisName, axis.name);
          putRaw(axis.rest);
        });
    });
  }

  void putTensor(Tag fieldTag, const Tensor &source, StringRef name) {
    putMessage(fieldTag, [&] {
      for (int64_t dim : source.dims)
        putInt(tensor::kDim, dim);
      if (source.elem != ElemType::Undefined)
        putInt(tensor::kElem, static_cast<int64_t>(source.elem));
      for (StringRef value : source.strings)
        putText(tensor::kString, value);
      putTextIfPresent(tensor::kName, name);
      for (const Payload &payload : source.payloads)
        putBlob(tag(static_cast<uint32_t>(payload.field)), payload.bytes);
      putRaw(source.rest);
      if (!source.external)
        return;
      putEntries(tensor::kExternalEntry, source.external->entries);
      putInt(tensor::kLocation, tensor::kExternal);
    });
  }

  void putSparseTensor(Tag fieldTag, const Tensor &source, StringRef name) {
    const SparseLayout &layout = *source.sparse;
    putMessage(fieldTag, [&] {
      if (layout.hasValues)
        putTensor(sparse::kValues, source, name);
      if (layout.indices)
        putTensor(sparse::kIndices, *layout.indices, layout.indices->name);
      for (int64_t dim : layout.dims)
        putInt(sparse::kDim, dim);
      putRaw(layout.rest);
    });
  }

  /// Null while measuring.
  EncodedModel *result_ = nullptr;
  uint64_t size_ = 0, splicedBytes_ = 0;
  std::vector<int64_t> lengths_;
  size_t nextLength_ = 0;
};

EncodedModel::EncodedModel(const Model &model) { Encoder::encode(model, *this); }

EncodedModel::EncodedModel(const Function &function) { Encoder::encode(function, *this); }

std::vector<Blob> EncodedModel::pieces() const {
  StringRef skeleton(skeleton_.data(), skeleton_.size());
  std::vector<Blob> result;
  size_t done = 0;
  for (const Splice &splice : splices_) {
    result.push_back(Blob::of(skeleton.slice(done, splice.position)));
    result.push_back(splice.payload);
    done = splice.position;
  }
  result.push_back(Blob::of(skeleton.substr(done)));
  return result;
}

Expected<std::string> EncodedModel::bytes() const {
  std::string result;
  result.reserve(size_);
  for (const Blob &piece : pieces())
    if (Error error = piece.stream([&](StringRef part) { result += part; }))
      return error;
  return result;
}

} // namespace onnxlint
