#pragma once

#include "core/ir/attribute.h"

/// The protobuf tags of onnx.proto's fields, shared by the reader and the writer.
namespace onnxlint::wire {

enum Encoding : uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };
using Tag = uint32_t;
constexpr Tag tag(uint32_t number, Encoding encoding = Delimited) { return number << 3 | encoding; }
constexpr uint32_t numberOf(Tag fieldTag) { return fieldTag >> 3; }
constexpr Encoding encodingOf(Tag fieldTag) { return static_cast<Encoding>(fieldTag & 7); }

namespace model {
constexpr Tag kIrVersion = tag(1, Varint), kProducerName = tag(2), kProducerVersion = tag(3), kGraph = tag(7),
              kImport = tag(8), kMetadata = tag(14), kTrainingInfo = tag(20), kFunction = tag(25);
}
namespace training {
constexpr Tag kInitialization = tag(1), kAlgorithm = tag(2);
}
namespace import {
constexpr Tag kDomain = tag(1), kVersion = tag(2, Varint);
}
namespace entry {
constexpr Tag kKey = tag(1), kValue = tag(2);
}
namespace function {
constexpr Tag kName = tag(1), kInput = tag(4), kOutput = tag(5), kAttributeName = tag(6), kNode = tag(7),
              kImport = tag(9), kDomain = tag(10), kAttributeDefault = tag(11), kAnnotation = tag(12),
              kOverload = tag(13);
}
namespace graph {
constexpr Tag kNode = tag(1), kName = tag(2), kInitializer = tag(5), kInput = tag(11), kOutput = tag(12),
              kAnnotation = tag(13), kQuantization = tag(14), kSparseInitializer = tag(15);
}
namespace node {
constexpr Tag kInput = tag(1), kOutput = tag(2), kName = tag(3), kOpType = tag(4), kAttribute = tag(5),
              kDomain = tag(7), kOverload = tag(8), kDeviceConfiguration = tag(10);
}
namespace attribute {
constexpr Tag kName = tag(1), kKind = tag(20, Varint), kReference = tag(21);
/// The field of each AttrKind, with lists unpacked.
constexpr std::array<Tag, kAttrKindCount> kValues{0,       tag(2, Fixed32), tag(3, Varint), tag(4),  tag(5),
                                                  tag(6),  tag(7, Fixed32), tag(8, Varint), tag(9),  tag(10),
                                                  tag(11), tag(22),         tag(23),        tag(14), tag(15)};
} // namespace attribute
namespace declaration {
constexpr Tag kName = tag(1), kType = tag(2);
}
namespace type {
/// The field of each Type::Kind.
constexpr std::array<Tag, 7> kKinds{0, tag(1), tag(8), tag(4), tag(5), tag(9), tag(7)};
constexpr Tag kElem = tag(1, Varint), kShape = tag(2), kInner = tag(1), kMapValue = tag(2), kAxis = tag(1),
              kAxisSize = tag(1, Varint), kAxisName = tag(2);
} // namespace type
namespace tensor {
constexpr Tag kDim = tag(1, Varint), kPackedDims = tag(1), kElem = tag(2, Varint), kString = tag(6), kName = tag(8),
              kExternalEntry = tag(13), kLocation = tag(14, Varint);
constexpr uint64_t kExternal = 1;
} // namespace tensor
namespace sparse {
constexpr Tag kValues = tag(1), kIndices = tag(2), kDim = tag(3, Varint), kPackedDims = tag(3);
}

} // namespace onnxlint::wire
