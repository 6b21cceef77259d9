#include "core/families/families.h"

namespace onnxlint::families {

namespace {

/// The pool lists all 1-grams, then all 2-grams and so on, and `ngram_counts` says where each kind starts.
template <class Item> void checkGramPool(OpContext &op, ArrayRef<Item> pool) {
  ArrayRef<int64_t> starts = op.intsAttribute("ngram_counts");
  for (auto [index, start] : llvm::enumerate(starts)) {
    int64_t length = static_cast<int64_t>(index) + 1,
            end = length < std::ssize(starts) ? starts[length] : std::ssize(pool);
    if (start < 0 || end < start || end > std::ssize(pool) || (end - start) % length != 0)
      op.failAttribute("ngram_counts", str("ngram_counts = {0} does not cut the pool of {1} into whole n-grams",
                                           listed(starts), pool.size()));
    if (length < op.intAttribute("min_gram_length") || length > op.intAttribute("max_gram_length"))
      continue;
    DenseSet<ArrayRef<Item>> grams;
    for (int64_t at = start; at < end; at += length)
      if (!grams.insert(pool.slice(at, length)).second)
        op.failAttribute("ngram_counts", str("the pool has the n-gram {0} twice", listed(pool.slice(at, length))));
  }
}

void inferTfIdfVectorizer(OpContext &op) {
  op.expectAttributeAtLeast("min_gram_length", 1);
  op.expectAttributeAtLeast("max_gram_length", op.intAttribute("min_gram_length"));
  op.expectAttributeAtLeast("max_skip_count", 0);
  op.expectAttributeAtLeast("ngram_indexes", 0);
  if (op.intAttribute("max_gram_length") > op.attributeLength("ngram_counts"))
    op.failAttribute("max_gram_length", "max_gram_length is more than ngram_counts has entries");
  ArrayRef<int64_t> columns = op.intsAttribute("ngram_indexes");
  if (columns.empty() || (op.attribute("weights") && op.attributeLength("weights") != std::ssize(columns)))
    op.failAttribute("ngram_indexes", "ngram_indexes must have entries, and as many as any weights");
  if (const Attribute *strings = op.attribute("pool_strings"))
    checkGramPool(op, strings->strings());
  else
    checkGramPool(op, op.intsAttribute("pool_int64s"));
  op.expectRank(0, 1, 2);
  if (!op.ranked(0))
    return;
  Shape result(op.shape(0));
  result.back() = Dim(*llvm::max_element(columns)) + 1;
  op.setShape(result);
}

} // namespace

ArrayRef<Entry> text() {
  static constexpr Entry kEntries[] = {{"TfIdfVectorizer", inferTfIdfVectorizer}};
  return kEntries;
}

} // namespace onnxlint::families
