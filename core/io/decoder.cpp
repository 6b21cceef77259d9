#include "core/io/decoder.h"

#include "core/io/external_data.h"
#include "core/ir/editing.h"
#include "core/ir/name_binding.h"
#include "core/support/limits.h"
#include "core/support/text.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallString.h>

namespace onnxlint::wire {
namespace {

using editing::edit;
using Role = Declaration::Role;
/// The bodies of a field that holds one message. Protobuf merges them.
using Parts = SmallVector<Span, 1>;
using Rest = llvm::SmallString<32>;

/// The names that one function's operands and declarations ask for, until all of its definitions are known.
class WantedNames {
public:
  WantedNames(Model &model, const Function &function) : model_(model), function_(function) {}

  void add(const Node &node, ArrayRef<StringRef> names) {
    if (firstOperand_.size() <= node.id)
      firstOperand_.resize(node.id + 1);
    firstOperand_[node.id] = operands_.size();
    operands_.insert(operands_.end(), names.begin(), names.end());
  }
  void add(const Declaration &declaration, StringRef name) { declarations_[&declaration] = name; }

  StringRef nameOf(const Use &use) const { return operands_[firstOperand_[use.user->id] + use.index()]; }
  StringRef nameOf(const Declaration &declaration) const { return declarations_.lookup(&declaration); }

  template <class Slot> void bind(const Slot &slot, const Value *value) {
    editing::bind(slot, value ? value : placeholder(nameOf(slot)));
  }

private:
  const Value *placeholder(StringRef name) {
    const Value *&value = placeholders_[name];
    if (!value || name.empty())
      value = &editing::newValue(model_, *function_.body, Value::Kind::Undefined, name);
    return value;
  }

  Model &model_;
  const Function &function_;
  std::deque<StringRef> operands_;
  std::vector<uint32_t> firstOperand_;
  DenseMap<const Declaration *, StringRef> declarations_;
  DenseMap<StringRef, const Value *> placeholders_;
};

/// An input and an initializer of one name are one value.
void mergeInputDefaults(const Graph &graph) {
  if (graph.initializers.empty())
    return;
  DenseMap<StringRef, const Value *> inputs;
  for (const Declaration *input : graph.inputs)
    inputs[input->value->name] = input->value;
  for (const Value *&value : edit(graph).initializers) {
    const Value *input = inputs.lookup(value->name);
    if (input && !input->initializer && !input->name.empty()) {
      edit(*input).initializer = value->initializer;
      value = input;
    }
  }
}

AttrKind kindStoredIn(Tag fieldTag) {
  if (fieldTag == tag(numberOf(attribute::kValues[static_cast<size_t>(AttrKind::Floats)])))
    return AttrKind::Floats;
  if (fieldTag == tag(numberOf(attribute::kValues[static_cast<size_t>(AttrKind::Ints)])))
    return AttrKind::Ints;
  const auto *found = llvm::find(attribute::kValues, fieldTag);
  return static_cast<AttrKind>((found - attribute::kValues.begin()) % kAttrKindCount);
}

std::optional<DataField> dataFieldOf(Tag fieldTag) {
  using enum DataField;
  for (auto [field, unpacked] : {std::pair(Raw, Delimited),
                                 {Floats, Fixed32},
                                 {Int32s, Varint},
                                 {Int64s, Varint},
                                 {Doubles, Fixed64},
                                 {UInt64s, Varint}})
    if (auto number = static_cast<uint32_t>(field); fieldTag == tag(number) || fieldTag == tag(number, unpacked))
      return field;
  return std::nullopt;
}

class Decoder {
public:
  Decoder(Input &input, Model &model) : in_(input), model_(model), arena_(model.arena), dataFolder_(model) {}

  void readModel() {
    Function &main = edit(model_.main());
    WantedNames names(model_, main);
    Rest rest;
    in_.forEachField(in_.whole(), [&](const Field &field) {
      switch (field.tag) {
      case model::kIrVersion: model_.irVersion = field.varint; return;
      case model::kProducerName: model_.producerName = in_.text(field.body); return;
      case model::kProducerVersion: model_.producerVersion = in_.text(field.body); return;
      case model::kImport: editing::addImport(main, readImport(field.body)); return;
      case model::kFunction: readFunction(field.body); return;
      case model::kGraph:
        names_ = &names;
        model_.hasGraph = true;
        readGraph(field.body, edit(*main.body));
        return;
      case model::kMetadata: model_.metadata.push_back(readEntry(in_, field.body)); return;
      case model::kTrainingInfo: model_.hasTrainingInfo = true; break;
      default: break;
      }
      rest += in_.encoded(field);
    });
    model_.rest = save(rest);
    mergeInputDefaults(*main.body);
    NameBinder<WantedNames>::run(main, names);
  }

private:
  StringRef save(const Rest &rest) { return rest.empty() ? StringRef() : arena_.save(rest); }

  auto nestOnce(Span span) {
    if (++depth_ > limits::kNesting)
      throw DecodeError{.kind = DecodeError::Kind::TooDeep, .offset = span.begin};
    return llvm::make_scope_exit([this] { --depth_; });
  }

  OpsetImport readImport(Span span) {
    OpsetImport result;
    Rest rest;
    in_.forEachField(span, [&](const Field &field) {
      if (field.tag == import::kDomain)
        result.domain = in_.text(field.body);
      else if (field.tag == import::kVersion)
        result.version = field.varint;
      else
        rest += in_.encoded(field);
    });
    result.rest = save(rest);
    return result;
  }

  void readFunction(Span span) {
    Function &result = editing::addFunction(model_);
    Graph &body = edit(*result.body);
    WantedNames names(model_, result);
    names_ = &names;
    Rest rest;
    in_.forEachField(span, [&](const Field &field) {
      switch (field.tag) {
      case function::kName: body.name = result.name = in_.text(field.body); return;
      case function::kDomain: result.domain = in_.text(field.body); return;
      case function::kOverload: result.overload = in_.text(field.body); return;
      case function::kInput: declare(body, Role::Input, in_.text(field.body)); return;
      case function::kOutput: declare(body, Role::Output, in_.text(field.body)); return;
      case function::kAnnotation: readDeclaration(field.body, body, Role::Annotation); return;
      case function::kAttributeName: result.attributeNames.push_back(in_.text(field.body)); return;
      case function::kNode: readNode(field.body, body); return;
      case function::kImport: editing::addImport(result, readImport(field.body)); return;
      case function::kAttributeDefault: result.attributeDefaults.push_back(readAttribute(field.body, nullptr)); break;
      default: break;
      }
      rest += in_.encoded(field);
    });
    result.rest = save(rest);
    NameBinder<WantedNames>::run(result, names);
    names_ = nullptr;
  }

  void readGraph(ArrayRef<Span> parts, Graph &result) {
    auto nesting = nestOnce(parts.front());
    Rest rest(result.rest);
    auto addInitializer = [&](const Tensor *tensor) {
      Value &value = editing::newValue(model_, result, Value::Kind::Initializer, tensor->name);
      value.initializer = tensor;
      result.initializers.push_back(&value);
    };
    in_.forEachField(parts, [&](const Field &field) {
      switch (field.tag) {
      case graph::kNode: readNode(field.body, result); return;
      case graph::kName: result.name = in_.text(field.body); return;
      case graph::kInitializer: addInitializer(readTensor(field.body)); return;
      case graph::kSparseInitializer: addInitializer(readSparseTensor(field.body)); return;
      case graph::kInput: readDeclaration(field.body, result, Role::Input); return;
      case graph::kOutput: readDeclaration(field.body, result, Role::Output); return;
      case graph::kAnnotation: readDeclaration(field.body, result, Role::Annotation); return;
      case graph::kQuantization: result.hasOpaqueReferences = true; break;
      default: break;
      }
      rest += in_.encoded(field);
    });
    result.rest = save(rest);
  }

  Declaration &declare(Graph &owner, Role role, StringRef name) {
    Declaration &result = *arena_.make(Declaration{.role = role, .graph = &owner});
    editing::declarations(owner, role).push_back(&result);
    if (role == Role::Input)
      editing::bind(result, &editing::newValue(model_, owner, Value::Kind::Input, name));
    else
      names_->add(result, name);
    return result;
  }

  void readDeclaration(Span span, Graph &owner, Role role) {
    StringRef name;
    Parts declaredType;
    Rest rest;
    in_.forEachField(span, [&](const Field &field) {
      if (field.tag == declaration::kName)
        name = in_.text(field.body);
      else if (field.tag == declaration::kType)
        declaredType.push_back(field.body);
      else
        rest += in_.encoded(field);
    });
    Declaration &result = declare(owner, role, name);
    result.type = declaredType.empty() ? nullptr : readType(declaredType);
    result.rest = save(rest);
  }

  const Type *readType(ArrayRef<Span> parts) {
    auto nesting = nestOnce(parts.front());
    auto textOf = [&](Span part) { return in_.text(part); };
    Type result{.encoded = parts.size() == 1 ? textOf(parts.front())
                                             : arena_.save(joined(llvm::map_range(parts, textOf), ""))};
    Parts content, shape, inner;
    Rest rest;
    in_.forEachField(parts, [&](const Field &field) {
      const auto *found = llvm::find(type::kKinds, field.tag);
      if (found == type::kKinds.end()) {
        rest += in_.encoded(field);
        return;
      }
      // The kinds exclude each other, so another one starts afresh.
      if (auto kind = static_cast<Type::Kind>(found - type::kKinds.begin()); std::exchange(result.kind, kind) != kind)
        content.clear();
      content.push_back(field.body);
    });
    bool isTensor = result.kind == Type::Kind::Tensor || result.kind == Type::Kind::Sparse;
    Tag innerTag = result.kind == Type::Kind::Map ? type::kMapValue : type::kInner;
    in_.forEachField(content, [&](const Field &part) {
      if (part.tag == type::kElem)
        result.elem = static_cast<ElemType>(part.varint);
      else if (isTensor && part.tag == type::kShape)
        shape.push_back(part.body);
      else if (!isTensor && result.kind != Type::Kind::Opaque && part.tag == innerTag)
        inner.push_back(part.body);
    });
    if (!shape.empty())
      result.shape = readShape(shape);
    result.inner = inner.empty() ? nullptr : readType(inner);
    result.rest = save(rest);
    return arena_.make(result);
  }

  ArrayRef<Axis> readShape(ArrayRef<Span> parts) {
    SmallVector<Axis, 4> axes;
    in_.forEachField(parts, [&](const Field &field) {
      if (field.tag != type::kAxis)
        return;
      Axis axis;
      Rest rest;
      in_.forEachField(field.body, [&](const Field &part) {
        if (part.tag == type::kAxisSize)
          axis = {.size = part.varint};
        else if (part.tag == type::kAxisName)
          axis = {.name = in_.text(part.body)};
        else
          rest += in_.encoded(part);
      });
      axis.rest = save(rest);
      axes.push_back(axis);
    });
    return arena_.copy(axes);
  }

  void readNode(Span span, Graph &owner) {
    Node &result = editing::newNode(model_, owner);
    owner.nodes.push_back(result);
    SmallVector<StringRef, 6> operandNames;
    SmallVector<const Value *, 4> results;
    SmallVector<Attribute, 4> attributes;
    StringRef domain, opType, overload;
    Rest rest;
    in_.forEachField(span, [&](const Field &field) {
      switch (field.tag) {
      case node::kInput: operandNames.push_back(in_.text(field.body)); return;
      case node::kOutput: results.push_back(addResult(result, in_.text(field.body))); return;
      case node::kName: result.name = in_.text(field.body); return;
      case node::kOpType: opType = in_.text(field.body); return;
      case node::kDomain: domain = in_.text(field.body); return;
      case node::kOverload: overload = in_.text(field.body); return;
      case node::kAttribute: attributes.push_back(readAttribute(field.body, &result)); return;
      case node::kDeviceConfiguration: owner.hasOpaqueReferences = true; break;
      default: break;
      }
      rest += in_.encoded(field);
    });
    MutableArrayRef<Use> operands = model_.useArena.array<Use>(operandNames.size());
    for (Use &use : operands)
      use.user = &result;
    result.operands = operands;
    names_->add(result, operandNames);
    result.op = editing::internOperator(model_, domain, opType, overload);
    result.results = arena_.copy(results);
    result.rest = save(rest);
    editing::attach(result, arena_.copy(attributes));
  }

  const Value *addResult(const Node &producer, StringRef name) {
    if (name.empty())
      return nullptr;
    Value &value = editing::newValue(model_, *producer.graph, Value::Kind::Result, name);
    value.producer = &producer;
    return &value;
  }

  /// Without an owner, subgraphs are not read.
  Attribute readAttribute(Span span, const Node *owner) {
    Attribute result;
    SmallVector<std::pair<AttrKind, Field>, 4> values;
    Rest rest;
    in_.forEachField(span, [&](const Field &field) {
      if (field.tag == attribute::kName)
        result.name = in_.text(field.body);
      else if (field.tag == attribute::kKind && field.varint > 0 && field.varint < kAttrKindCount)
        result.declared = static_cast<AttrKind>(field.varint);
      else if (field.tag == attribute::kReference)
        result.reference = in_.text(field.body);
      else if (AttrKind kind = kindStoredIn(field.tag); kind != AttrKind::Undefined)
        addValueField(values, kind, field);
      else
        rest += in_.encoded(field);
    });
    bool holdsDeclared = llvm::is_contained(llvm::make_first_range(values), result.declared);
    result.stored = holdsDeclared || values.empty() ? result.declared : values.front().first;
    SmallVector<Field, 4> fields;
    for (const auto &[kind, field] : values) {
      if (kind == result.stored) {
        fields.push_back(field);
      } else {
        result.hasSurplusValue = true;
        rest += in_.encoded(field);
      }
    }
    // A later number or text replaces an earlier one.
    readAttributeValues(result.stored <= AttrKind::String ? ArrayRef(fields).take_back() : ArrayRef(fields), owner,
                        result);
    result.rest = save(rest);
    return result;
  }

  /// Tree ensembles have millions of unpacked numbers, so a run of them is remembered as one field.
  static void addValueField(llvm::SmallVectorImpl<std::pair<AttrKind, Field>> &values, AttrKind kind,
                            const Field &field) {
    bool isNumbers = kind == AttrKind::Ints || kind == AttrKind::Floats;
    if (isNumbers && field.body.size() == 0)
      return;
    bool continuesRun =
        isNumbers && !values.empty() && values.back().first == kind && values.back().second.body.end == field.start;
    if (continuesRun)
      values.back().second.body.end = field.body.end;
    else
      values.emplace_back(kind, field);
  }

  template <class Item, class Read> void readItems(ArrayRef<Field> runs, Attribute &result, Read read) {
    SmallVector<Item, 8> items;
    for (const Field &run : runs)
      in_.forEachField({run.start, run.body.end}, [&](const Field &field) { read(field, items); });
    result.items = arena_.copy(items).data();
    result.count = items.size();
  }

  /// Each field is an item of a list, or else a part of the one message.
  template <class Read> void readMessages(ArrayRef<Field> fields, Attribute &result, Read read) {
    auto parts = llvm::to_vector<1>(llvm::map_range(fields, std::mem_fn(&Field::body)));
    SmallVector<decltype(read(parts)), 1> items;
    for (ArrayRef<Span> left = parts; !left.empty(); left = left.drop_front(isList(result.stored) ? 1 : left.size()))
      items.push_back(read(isList(result.stored) ? left.take_front() : left));
    result.items = arena_.copy(items).data();
    result.count = items.size();
  }

  void readAttributeValues(ArrayRef<Field> fields, const Node *owner, Attribute &result) {
    switch (result.stored) {
    case AttrKind::Undefined: return;
    case AttrKind::Int:
    case AttrKind::Ints:
      return readItems<int64_t>(fields, result, [&](const Field &field, auto &items) {
        in_.forEachVarint(field, [&](int64_t value) { items.push_back(value); });
      });
    case AttrKind::Float:
    case AttrKind::Floats:
      return readItems<float>(fields, result, [&](const Field &field, auto &items) {
        requireWhole(field, sizeof(float));
        StringRef bytes = in_.text(field.body);
        items.resize(items.size() + bytes.size() / sizeof(float));
        llvm::copy(bytes, reinterpret_cast<char *>(items.end()) - bytes.size());
      });
    case AttrKind::String:
    case AttrKind::Strings:
      return readItems<StringRef>(fields, result,
                                  [&](const Field &field, auto &items) { items.push_back(in_.text(field.body)); });
    case AttrKind::Tensor:
    case AttrKind::Tensors:
      return readMessages(fields, result, [&](ArrayRef<Span> parts) -> const Tensor * { return readTensor(parts); });
    case AttrKind::SparseTensor:
    case AttrKind::SparseTensors:
      return readMessages(fields, result, [&](ArrayRef<Span> parts) { return readSparseTensor(parts); });
    case AttrKind::Type:
    case AttrKind::Types: return readMessages(fields, result, [&](ArrayRef<Span> parts) { return readType(parts); });
    case AttrKind::Graph:
    case AttrKind::Graphs:
      return readMessages(owner ? fields : ArrayRef<Field>(), result, [&](ArrayRef<Span> parts) -> const Graph * {
        Graph &subgraph = editing::addGraph(model_, owner->function(), owner);
        readGraph(parts, subgraph);
        mergeInputDefaults(subgraph);
        return &subgraph;
      });
    }
  }

  static void requireWhole(const Field &field, size_t entrySize) {
    if (field.body.size() % entrySize)
      throw DecodeError{.kind = DecodeError::Kind::BadField, .offset = field.start};
  }

  Tensor *readTensor(ArrayRef<Span> parts) {
    Tensor &result = *arena_.make<Tensor>();
    SmallVector<int64_t, 6> dims;
    SmallVector<Payload, 1> payloads;
    SmallVector<StringRef, 0> strings;
    SmallVector<Field, 3> externalEntries;
    // The last of each counts. A default value rides along, so that it is written back.
    std::optional<Field> elem, location;
    Rest rest;
    in_.forEachField(parts, [&](const Field &field) {
      if (field.tag == tensor::kDim || field.tag == tensor::kPackedDims)
        in_.forEachVarint(field, [&](int64_t dim) { dims.push_back(dim); });
      else if (field.tag == tensor::kElem)
        elem = field;
      else if (field.tag == tensor::kName)
        result.name = in_.text(field.body);
      else if (std::optional<DataField> dataField = dataFieldOf(field.tag))
        addPayload(payloads, *dataField, field);
      else if (field.tag == tensor::kString)
        strings.push_back(in_.text(field.body));
      else if (field.tag == tensor::kExternalEntry)
        externalEntries.push_back(field);
      else if (field.tag == tensor::kLocation)
        location = field;
      else
        rest += in_.encoded(field);
    });
    result.elem = elem ? static_cast<ElemType>(elem->varint) : ElemType::Undefined;
    bool isExternal = location && location->varint == tensor::kExternal;
    if (elem && result.elem == ElemType::Undefined)
      rest += in_.encoded(*elem);
    if (location && !isExternal)
      rest += in_.encoded(*location);
    for (Payload &payload : payloads)
      if (!payload.bytes.data && !payload.bytes.file)
        payload.bytes = gatherPayload(parts, payload.field);
    result.dims = arena_.copy(dims);
    result.payloads = arena_.copy(payloads);
    result.strings = arena_.copy(strings);
    if (isExternal) {
      auto entries = llvm::to_vector(
          llvm::map_range(externalEntries, [&](const Field &field) { return readEntry(in_, field.body); }));
      result.external = dataFolder_.locate(arena_.copy(entries), result.rawSize());
    } else {
      for (const Field &field : externalEntries)
        rest += in_.encoded(field);
    }
    result.rest = save(rest);
    return &result;
  }

  /// A typed field that comes in several parts is left without bytes, for gatherPayload.
  void addPayload(llvm::SmallVectorImpl<Payload> &payloads, DataField dataField, const Field &field) {
    if (dataField == DataField::Floats || dataField == DataField::Doubles)
      requireWhole(field, dataField == DataField::Floats ? sizeof(float) : sizeof(double));
    if (dataField != DataField::Raw && field.body.size() == 0)
      return;
    auto *earlier = llvm::find_if(payloads, [&](const Payload &payload) { return payload.field == dataField; });
    if (earlier == payloads.end())
      payloads.push_back({dataField, in_.blob(field.body)});
    else
      earlier->bytes = dataField == DataField::Raw ? in_.blob(field.body) : Blob{};
  }

  /// Unpacked entries laid end to end are the packed form.
  Blob gatherPayload(ArrayRef<Span> parts, DataField dataField) {
    std::string bytes;
    in_.forEachField(parts, [&](const Field &field) {
      if (dataFieldOf(field.tag) == dataField)
        bytes += in_.text(field.body);
    });
    return Blob::of(arena_.save(bytes));
  }

  const Tensor *readSparseTensor(ArrayRef<Span> parts) {
    Parts values, indices;
    SparseLayout layout;
    SmallVector<int64_t> dims;
    Rest rest;
    in_.forEachField(parts, [&](const Field &field) {
      if (field.tag == sparse::kValues)
        values.push_back(field.body);
      else if (field.tag == sparse::kIndices)
        indices.push_back(field.body);
      else if (field.tag == sparse::kDim || field.tag == sparse::kPackedDims)
        in_.forEachVarint(field, [&](int64_t dim) { dims.push_back(dim); });
      else
        rest += in_.encoded(field);
    });
    layout.dims = arena_.copy(dims);
    layout.rest = save(rest);
    layout.hasValues = !values.empty();
    layout.indices = indices.empty() ? nullptr : readTensor(indices);
    Tensor *result = readTensor(values);
    result->sparse = arena_.make(layout);
    return result;
  }

  Input &in_;
  Model &model_;
  Arena &arena_;
  DataFolder dataFolder_;
  WantedNames *names_ = nullptr;
  unsigned depth_ = 0;
};

} // namespace

void decodeModel(Input &input, Model &model) {
  model.retained.push_back(input.image());
  Decoder(input, model).readModel();
}

} // namespace onnxlint::wire
