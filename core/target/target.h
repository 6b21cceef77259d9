#pragma once

#include "core/analysis/type_binding.h"

namespace onnxlint {

struct Settings;

/// An operator at some types: what a node is, or what a workaround would make of it.
struct Form {
  const Schema *schema = nullptr;
  int64_t opset = 0;
  /// By constraint. An unknown type stands for any.
  TypeBinding types;

  static Form atAnyTypes(const Schema &schema, int64_t opset) {
    return {&schema, opset, TypeBinding(schema.constraints.size())};
  }
};

struct Legality {
  enum class Kind : uint8_t { Legal, Unknown, Illegal };
  Kind kind = Kind::Legal;
  /// For an illegal form: the message of its finding, and perhaps a label for the node.
  std::string reason, label;

  static Legality illegal(std::string reason, std::string label = "") {
    return {Kind::Illegal, std::move(reason), std::move(label)};
  }
  bool isIllegal() const { return kind == Kind::Illegal; }
};

/// A target's verdicts on one model. It serves one thread, so it may remember them.
class Judge {
public:
  virtual ~Judge() = default;
  virtual Legality ofForm(const Form &form) const = 0;
  /// For a verdict that also depends on attributes or shapes.
  virtual Legality ofNode(const Node & /*node*/, const Form &form, FactOf /*factOf*/) const { return ofForm(form); }
};

/// Where a model must run: one release of a runtime, or the specification. By default it has no limit.
class Target {
public:
  struct Description {
    /// As `--target` spells it, without a release.
    StringRef name;
    /// Such as `ONNX Runtime 1.26`.
    std::string title;
    /// Its facts were found by running it, or are true by definition, so that what it refuses is an error.
    bool isMeasured = true;
    /// A rule of its own reports its limits and illegal nodes. Fixes heed them all the same.
    bool reportsItself = false;
  };

  explicit Target(Description description) : description_(std::move(description)) {}
  virtual ~Target() = default;
  const Description &description() const { return description_; }
  const std::string &title() const { return description_.title; }

  virtual std::optional<int> highestOpset(StringRef /*domain*/) const { return std::nullopt; }
  virtual std::optional<int> highestIrVersion() const { return std::nullopt; }

  // Its own operators. Domains are canonical.
  virtual const Schema *ownSchema(StringRef /*domain*/, StringRef /*name*/, int64_t /*opset*/) const { return nullptr; }
  virtual std::vector<StringRef> ownOperators(StringRef /*domain*/) const { return {}; }
  virtual ArrayRef<StringRef> ownDomains() const { return {}; }

  /// Null if it takes every valid node.
  virtual std::unique_ptr<Judge> makeJudge(const Settings & /*settings*/) const { return nullptr; }
  /// The checks of the attributes and shapes of this operator's nodes.
  virtual std::vector<Restriction> restrictionsOn(const Operator & /*op*/) const { return {}; }
  /// False unless it is known to. `op` is that of the node with the oddity, if there is one.
  virtual bool refuses(const Oddity & /*oddity*/, const Operator * /*op*/) const { return false; }
  /// Whether it provides an operator of this name, in any domain, of which it has no schema.
  virtual bool hasPlugin(StringRef /*name*/) const { return false; }

private:
  Description description_;
};

/// A target as the catalogue lists it.
struct TargetKind {
  StringRef name, summary;
  /// Oldest first; empty if it has none.
  std::vector<std::string> releases;
  /// Is given one of `releases`, or nothing if there are none.
  std::shared_ptr<const Target> (*make)(StringRef release) = nullptr;
};

} // namespace onnxlint
