#include "targets/tensorrt/tensorrt.h"
#include "core/support/table.h"

#include <llvm/ADT/StringExtras.h>

namespace onnxlint::embedded {
extern const std::string_view tensorrt_operators_tsv, tensorrt_releases_tsv;
}

namespace onnxlint::targets::tensorrt {

namespace {

class ListedTypes final : public Judge {
public:
  explicit ListedTypes(const Release &release) : release_(release) {}

  Legality ofForm(const Form &form) const override {
    auto elemOf = [&](const Schema::Parameter *parameter) {
      return parameter ? form.types[parameter->constraint].elem : ElemType::Undefined;
    };
    return release_.legalityOf(form.schema->domain, form.schema->name, elemOf(form.schema->input(0)),
                               elemOf(form.schema->output(0)));
  }

private:
  const Release &release_;
};

} // namespace

Release::Release(StringRef version)
    : Target({.name = "tensorrt", .title = str("TensorRT {0}", version), .isMeasured = false, .reportsItself = true}) {
  for (const Table::Row &row : Table(embedded::tensorrt_releases_tsv).rows())
    if (row[0] == version)
      std::tie(lowestOpset_, highestOpset_) = std::pair(cellNumber(row[1]), cellNumber(row[2]));
  for (const Table::Row &row : Table(embedded::tensorrt_operators_tsv).rows((version + "\t").str()))
    for (StringRef elem : llvm::split(row[2], ' '))
      types_[row[1]].insert(DataType::tensor(parseElemType(elem).value_or(ElemType::Undefined)));
}

std::unique_ptr<Judge> Release::makeJudge(const Settings & /*settings*/) const {
  return std::make_unique<ListedTypes>(*this);
}

const TypeSet *Release::typesOf(StringRef domain, StringRef name) const {
  auto found = types_.find(name);
  return canonicalDomain(domain).empty() && found != types_.end() ? &found->second : nullptr;
}

// The table has one list of types for each operator. It is about the data, never a size, an index or a condition.
Legality Release::legalityOf(StringRef domain, StringRef name, ElemType operand, ElemType result) const {
  const TypeSet *types = typesOf(domain, name);
  // These carry values of several types. Exporters build shapes with an int64 ConstantOfShape, which is not data.
  if (!types || llvm::is_contained({"Cast", "ConstantOfShape", "If", "Loop", "Scan"}, name))
    return {Legality::Kind::Unknown};
  bool isOfResult = llvm::is_contained({"BlackmanWindow", "EyeLike", "HammingWindow", "HannWindow", "OneHot",
                                        "RandomNormalLike", "RandomUniformLike", "Where"},
                                       name);
  ElemType elem = isOfResult ? result : operand;
  // Double is narrowed to float.
  if (!isKnown(elem) || types->contains(elem == ElemType::Double ? ElemType::Float : elem))
    return {};
  return Legality::illegal(str("{0} does not list {1} for {2}", title(), elem, name), str("it lists {0}", *types));
}

TargetKind kind() {
  TargetKind result{"tensorrt", "NVIDIA TensorRT", {}, [](StringRef release) -> std::shared_ptr<const Target> {
                      return std::make_shared<Release>(release);
                    }};
  for (const Table::Row &row : Table(embedded::tensorrt_releases_tsv).rows())
    result.releases.push_back(row[0].str());
  return result;
}

} // namespace onnxlint::targets::tensorrt
