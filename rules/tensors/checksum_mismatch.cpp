#include "core/io/external_data.h"
#include "core/lint/rule.h"

namespace onnxlint::rules::checksum_mismatch {
namespace {

void check(RuleContext &context) {
  DenseMap<const InputFile *, std::string> digests;
  DenseSet<const InputFile *> reported;
  forEachTensor(context.model, [&](const TensorSite &site) {
    const ExternalData *data = site.tensor->external;
    const InputFile *file = data ? data->bytes.file : nullptr;
    if (!file || data->entry("checksum").empty() || reported.contains(file))
      return;
    auto [digest, isNew] = digests.try_emplace(file);
    if (isNew)
      digest->second = checksumOf(Blob{.file = file, .size = file->size()});
    // Some writers hash the tensor's own bytes, although the specification says the whole file.
    StringRef stated = data->entry("checksum");
    if (!stated.equals_insensitive(digest->second) && !stated.equals_insensitive(checksumOf(data->bytes)) &&
        reported.insert(file).second)
      context.rate(context.report(site, "the data file \"{0}\" does not have the checksum that the model states",
                                  data->entry("location")),
                   oddity::kWrongChecksum);
  });
}

} // namespace

Rule rule() {
  return {
      .name = "checksum-mismatch",
      .summary = "An external data file does not have its stated SHA-1 checksum.",
      .doc =
          "Runtimes ignore the checksum, so the model runs with weights that are damaged or belong to another export.",
      .help = "copy the model and its data file again, together",
      .whyNoFix = "rewriting the checksum would only hide the damage",
      .onModel = check,
  };
}

} // namespace onnxlint::rules::checksum_mismatch
