#pragma once

#include "core/target/target.h"

namespace onnxlint {

/// The targets of a run. A fix must suit them all.
struct Targets {
  std::vector<std::shared_ptr<const Target>> stated;
  /// Stands in if none is stated. Its own operators are understood in any case.
  std::shared_ptr<const Target> assumed;

  /// For a stated release that has no table: the target that stands in for it, and the release.
  std::vector<std::pair<const Target *, std::string>> standIns;

  /// Adds `NAME[@VERSION]`. A release with no table gets the nearest.
  Error add(StringRef text, ArrayRef<TargetKind> kinds);

  auto all() const {
    using List = ArrayRef<std::shared_ptr<const Target>>;
    List list = stated.empty() && assumed ? List(assumed) : List(stated);
    return llvm::make_pointee_range(list);
  }
  /// The first of this class; null if there is none.
  template <class Class> const Class *find() const {
    for (const Target &target : all())
      if (const auto *found = dynamic_cast<const Class *>(&target))
        return found;
    return nullptr;
  }
  /// Whether what the target refuses was seen in the very release that was stated.
  bool isMeasured(const Target &target) const;
  bool anyRefuses(const Oddity &oddity) const;
  /// Whether targets are stated, and each has such a plugin.
  bool allHavePlugin(StringRef name) const;
  SmallVector<Restriction, 1> restrictionsOn(const Operator &op) const;

  /// The newest that a fix may move a model to.
  int highestOpset(StringRef domain = "") const;
  int highestIrVersion() const;

  const Schema *ownSchema(StringRef domain, StringRef name, int64_t opset) const;
  std::vector<StringRef> ownOperators(StringRef domain) const;
  SmallVector<StringRef> ownDomains() const;
};

} // namespace onnxlint
