#include "core/target/targets.h"
#include "core/ops/schema_table.h"
#include "core/support/text.h"

namespace onnxlint {

namespace {

/// `1.26.0` is `1.26`.
StringRef withoutPatch(StringRef version) { return version.substr(0, version.find('.', version.find('.') + 1)); }

/// Those whose own operators are understood.
SmallVector<const Target *> providers(const Targets &targets) {
  SmallVector<const Target *> all;
  for (const auto &target : targets.stated)
    all.push_back(target.get());
  // A stated release of the assumed runtime knows better which operators it has.
  if (targets.assumed && llvm::none_of(all, [&](const Target *target) {
        return target->description().name == targets.assumed->description().name;
      }))
    all.push_back(targets.assumed.get());
  return all;
}

} // namespace

Error Targets::add(StringRef text, ArrayRef<TargetKind> kinds) {
  auto [name, fullVersion] = text.split('@');
  const TargetKind *kind = llvm::find_if(
      kinds, [name = name](const TargetKind &entry) { return entry.name.equals_insensitive(name.trim()); });
  StringRef release = withoutPatch(fullVersion.trim());
  if (kind == kinds.end() || (kind->releases.empty() && !release.empty()))
    return failure(
        str("\"{0}\" is no target; use {1}", text, joined(llvm::map_range(kinds, [](const TargetKind &entry) {
              return str("{0}{1}", entry.name, entry.releases.empty() ? "" : "[@VERSION]");
            }))));
  if (!release.empty() && !llvm::is_contained(kind->releases, release))
    return failure(
        str("this build has no table for {0} {1}; it knows {2}", kind->name, release, joined(kind->releases)));
  std::shared_ptr<const Target> target =
      kind->make(release.empty() && !kind->releases.empty() ? StringRef(kind->releases.back()) : release);
  if (llvm::none_of(stated, [&](const auto &other) { return other->title() == target->title(); }))
    stated.push_back(std::move(target));
  return Error::success();
}

bool Targets::anyRefuses(Oddity oddity) const {
  return llvm::any_of(all(), [&](const Target &target) { return target.refuses(oddity); });
}

SmallVector<Restriction, 1> Targets::restrictionsOn(const Operator &op) const {
  SmallVector<Restriction, 1> checks;
  for (const Target &target : all())
    if (Restriction check = target.restrictionOn(op); check && !llvm::is_contained(checks, check))
      checks.push_back(check);
  return checks;
}

int Targets::highestOpset(StringRef domain) const {
  int highest = schemas::newestOpset(domain).value_or(INT32_MAX);
  for (const Target &target : all())
    highest = std::min(highest, target.highestOpset(domain).value_or(highest));
  return highest;
}

int Targets::highestIrVersion() const {
  int highest = schemas::kNewestIrVersion;
  for (const Target &target : all())
    highest = std::min(highest, target.highestIrVersion().value_or(highest));
  return highest;
}

const Schema *Targets::ownSchema(StringRef domain, StringRef name, int64_t opset) const {
  for (const Target *target : providers(*this))
    if (const Schema *schema = target->ownSchema(domain, name, opset))
      return schema;
  return nullptr;
}

std::vector<StringRef> Targets::ownOperators(StringRef domain) const {
  std::vector<StringRef> names;
  for (const Target *target : providers(*this))
    llvm::append_range(names, target->ownOperators(domain));
  return names;
}

SmallVector<StringRef> Targets::ownDomains() const {
  SmallVector<StringRef> domains;
  for (const Target *target : providers(*this))
    llvm::append_range(domains, target->ownDomains());
  return domains;
}

} // namespace onnxlint
