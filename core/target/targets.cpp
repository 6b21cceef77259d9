#include "core/target/targets.h"
#include "core/ops/schema_table.h"
#include "core/support/text.h"
#include <llvm/Support/VersionTuple.h>

namespace onnxlint {

namespace {

/// `1.26.0` is `1.26`.
StringRef withoutPatch(StringRef version) { return version.substr(0, version.find('.', version.find('.') + 1)); }

/// The last release that is no newer than `wanted`, or else the first.
StringRef nearestRelease(ArrayRef<std::string> releases, llvm::VersionTuple wanted) {
  auto isNewer = [&](StringRef text) {
    llvm::VersionTuple release;
    return !release.tryParse(text) && release > wanted;
  };
  return *std::prev(std::find_if(releases.begin() + 1, releases.end(), isNewer));
}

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
  StringRef known = release.empty() && !kind->releases.empty() ? kind->releases.back() : release;
  if (!known.empty() && !llvm::is_contained(kind->releases, known)) {
    llvm::VersionTuple wanted;
    if (wanted.tryParse(release) || !wanted.getMinor())
      return failure(str("\"{0}\" is no release of {1}; this build knows {2}", fullVersion.trim(), kind->name,
                         joined(kind->releases)));
    known = nearestRelease(kind->releases, wanted);
  }
  std::shared_ptr<const Target> target = kind->make(known);
  auto same = llvm::find_if(stated, [&](const auto &other) { return other->title() == target->title(); });
  bool isStandIn = !release.empty() && release != known;
  if (same == stated.end()) {
    stated.push_back(target);
    if (isStandIn)
      standIns.emplace_back(target.get(), release);
  } else if (!isStandIn) {
    std::erase_if(standIns, [&](const auto &entry) { return entry.first == same->get(); });
  }
  return Error::success();
}

bool Targets::isMeasured(const Target &target) const {
  return target.description().isMeasured && !llvm::is_contained(llvm::make_first_range(standIns), &target);
}

bool Targets::allHavePlugin(StringRef name) const {
  return !stated.empty() && llvm::all_of(stated, [&](const auto &target) { return target->hasPlugin(name); });
}

bool Targets::anyRefuses(const Oddity &oddity) const {
  return llvm::any_of(all(), [&](const Target &target) { return target.refuses(oddity, nullptr); });
}

SmallVector<Restriction, 1> Targets::restrictionsOn(const Operator &op) const {
  SmallVector<Restriction, 1> checks;
  for (const Target &target : all())
    for (Restriction restriction : target.restrictionsOn(op)) {
      auto *same = llvm::find_if(checks, [&](Restriction other) { return other.check == restriction.check; });
      if (same == checks.end())
        checks.push_back(restriction);
      else
        same->failsAtLoad |= restriction.failsAtLoad;
    }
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
