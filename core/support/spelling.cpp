#include "core/support/spelling.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringExtras.h>

namespace onnxlint {

namespace {

constexpr size_t kMostFullSearches = 20, kMostCandidates = 64;

StringRef withoutSuffix(StringRef name) {
  StringRef stem = name.rtrim("0123456789");
  return stem.size() < name.size() && (stem.ends_with(".") || stem.ends_with(":")) ? stem.drop_back() : name;
}

/// `past.12.key_3` gives `12 3 `.
std::string numbersIn(StringRef name) {
  std::string numbers;
  for (name = name.drop_until(llvm::isDigit); !name.empty();
       name = name.drop_while(llvm::isDigit).drop_until(llvm::isDigit))
    numbers += name.take_while(llvm::isDigit).str() + ' ';
  return numbers;
}

} // namespace

bool isRespelling(StringRef a, StringRef b) {
  a = a.trim();
  b = b.trim();
  // With a suffix on both, they are siblings: `past.0` is not `past.1`.
  return a.equals_insensitive(b) || withoutSuffix(a) == b || a == withoutSuffix(b);
}

NameIndex::NameIndex(ArrayRef<StringRef> names, size_t searches) {
  llvm::append_range(all_, llvm::seq(names.size()));
  for (auto [position, name] : llvm::enumerate(searches > kMostFullSearches ? names : ArrayRef<StringRef>()))
    byNumbers_[numbersIn(name)].push_back(position);
}

ArrayRef<size_t> NameIndex::candidatesFor(StringRef wanted) const {
  if (auto found = byNumbers_.find(numbersIn(wanted));
      found != byNumbers_.end() && found->second.size() <= kMostCandidates)
    return found->second;
  return fullSearches_++ < kMostFullSearches ? ArrayRef(all_) : ArrayRef<size_t>();
}

} // namespace onnxlint
