#include "driver/catalogue.h"
#include "passes/passes.h"
#include "rules/registry.h"
#include "targets/registry.h"

namespace onnxlint::driver {

Catalogue Catalogue::builtin() {
  Catalogue catalogue{onnxlint::rules::builtin(), onnxlint::passes::builtin(), onnxlint::targets::builtin(),
                      onnxlint::targets::kAssumed};
  for (const Rule &rule : onnxlint::targets::rules()) {
    auto isEarlier = [&](const Rule &other) {
      return std::pair(other.group, other.name) < std::pair(rule.group, rule.name);
    };
    catalogue.rules.insert(llvm::find_if_not(catalogue.rules, isEarlier), rule);
  }
  return catalogue;
}

const Rule *Catalogue::findRule(StringRef name) const {
  auto found = llvm::find_if(rules, [&](const Rule &rule) { return rule.name == name; });
  return found == rules.end() ? nullptr : &*found;
}

} // namespace onnxlint::driver
