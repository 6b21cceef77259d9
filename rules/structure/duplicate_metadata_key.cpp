#include "core/lint/rule.h"

namespace onnxlint::rules::duplicate_metadata_key {
namespace {

void keepLastValues(Rewriter &rewriter, const DenseSet<StringRef> &keys) {
  std::vector<KeyValue> kept;
  DenseSet<StringRef> seen;
  for (const KeyValue &entry : llvm::reverse(rewriter.model().metadata))
    if (!keys.contains(entry.key) || seen.insert(entry.key).second)
      kept.push_back(entry);
  std::ranges::reverse(kept);
  rewriter.setMetadata(kept);
}

void check(RuleContext &context) {
  DenseMap<StringRef, StringRef> firstValues;
  llvm::MapVector<StringRef, Safety> repeated;
  for (const auto &[key, value] : context.model.metadata)
    if (auto [first, isNew] = firstValues.try_emplace(key, value); !isNew)
      repeated[key] = std::max(repeated[key], safeIf(first->second == value));
  for (Safety safety : {Safety::Safe, Safety::Unsafe}) {
    auto keys = std::make_shared<DenseSet<StringRef>>();
    auto edit = std::make_shared<const Edit>([keys](Rewriter &rewriter) { keepLastValues(rewriter, *keys); });
    for (auto [key, needed] : repeated)
      if (needed == safety) {
        keys->insert(key);
        context.rate(context.report({}, "the metadata has the key \"{0}\" twice", key), oddity::kRepeatedMetadataKey)
            .fixTogether(safety, "keep its last value", edit);
      }
  }
}

} // namespace

Rule rule() {
  return {
      .name = "duplicate-metadata-key",
      .fixes = Fixes::Always,
      .phase = FixPhase::Structure,
      .summary = "The model's metadata has a key twice.",
      .doc = "The checker refuses it, and ONNX Runtime does not. Dropping the earlier entry is safe if the values are "
             "the same.",
      .help = "set metadata with onnx.helper.set_model_props, which replaces entries",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::duplicate_metadata_key
