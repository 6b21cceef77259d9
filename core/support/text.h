#pragma once

#include "core/support/llvm.h"

#include <llvm/Support/FormatVariadic.h>

namespace onnxlint {

/// Fills `{0}`, `{1}` and so on with anything that has an operator<<.
template <class... Args> std::string str(const char *pattern, const Args &...args) {
  return llvm::formatv(pattern, args...).str();
}

template <class Range> std::string joined(const Range &items, StringRef separator = ", ") {
  std::string result;
  llvm::raw_string_ostream out(result);
  llvm::interleave(items, [&](const auto &item) { out << item; }, [&] { out << separator; });
  return result;
}

/// `[1, 2, 3]`
template <class Range> std::string listed(const Range &items) { return "[" + joined(items) + "]"; }

/// `1 node`, `2 nodes`
std::string counted(uint64_t count, StringRef noun);

/// The shortest text that reads back as the same number.
std::string number(double value);

/// For a message: an integer in full, and any other number to 4 digits.
std::string roughly(double value);

/// `438.7 MB`
std::string byteSize(uint64_t bytes);

/// Escapes control characters, invisible formatting and invalid UTF-8, so that text from a model cannot act on a
/// terminal or forge a line. Idempotent.
std::string printable(StringRef text);

/// For JSON, which must be valid UTF-8.
std::string validUtf8(StringRef text);

/// Makes text inert in XML and HTML, attributes included.
std::string markupEscaped(StringRef text);

/// Finds the candidate that a misspelt name most likely means.
class NearestName {
public:
  explicit NearestName(StringRef wanted);
  /// Says whether it is the best so far.
  bool consider(StringRef candidate);
  /// Empty if no candidate came close.
  StringRef best() const { return best_; }

private:
  StringRef wanted_, best_;
  unsigned distance_;
};

template <class Range> StringRef nearestName(StringRef wanted, const Range &candidates) {
  NearestName nearest(wanted);
  for (const auto &candidate : candidates)
    nearest.consider(candidate);
  return nearest.best();
}

/// `; did you mean "name"?`, or nothing for an empty name.
std::string didYouMean(StringRef name);

} // namespace onnxlint
