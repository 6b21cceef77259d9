#include "core/support/text.h"

#include <cmath>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/Unicode.h>

#include <array>
#include <charconv>

namespace onnxlint {

std::string counted(uint64_t count, StringRef noun) { return str("{0} {1}{2}", count, noun, count == 1 ? "" : "s"); }

std::string number(double value) {
  std::array<char, 32> digits{};
  auto narrow = static_cast<float>(value);
  auto result = narrow == value ? std::to_chars(digits.begin(), digits.end(), narrow)
                                : std::to_chars(digits.begin(), digits.end(), value);
  return {digits.data(), result.ptr};
}

std::string roughly(double value) {
  if (!std::isfinite(value))
    return std::isnan(value) ? "NaN" : value > 0 ? "infinity" : "minus infinity";
  bool isInteger = std::floor(value) == value && std::abs(value) <= 0x1p53;
  return str("{0}", llvm::format(isInteger ? "%.0f" : "%.4g", value + 0.0));
}

std::string byteSize(uint64_t bytes) {
  if (bytes < 1000)
    return counted(bytes, "byte");
  auto size = static_cast<double>(bytes) / 1000;
  const char *unit = "kMGTPE";
  for (; size >= 1000; size /= 1000)
    ++unit;
  return str("{0:f1} {1}B", size, *unit);
}

std::string printable(StringRef text) {
  if (llvm::all_of(text, llvm::isPrint))
    return text.str();
  std::string result;
  for (const llvm::UTF8 *at = text.bytes_begin(); at != text.bytes_end();) {
    const llvm::UTF8 *start = at;
    llvm::UTF32 code = 0;
    bool valid = llvm::convertUTF8Sequence(&at, text.bytes_end(), &code, llvm::strictConversion) == llvm::conversionOK;
    if (!valid)
      at = start + 1;
    if (valid && llvm::sys::unicode::isPrintable(static_cast<int>(code)))
      result.append(start, at);
    else if (*start == '\n')
      result += "\\n";
    else
      for (; start != at; ++start)
        result += str("\\x{0:x-2}", *start);
  }
  return result;
}

std::string validUtf8(StringRef text) { return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text); }

std::string markupEscaped(StringRef text) {
  std::string result;
  llvm::raw_string_ostream out(result);
  llvm::printHTMLEscaped(text, out);
  return result;
}

NearestName::NearestName(StringRef wanted)
    : wanted_(wanted), distance_(std::clamp<unsigned>(wanted.size() / 3, 1, 8) + 2) {}

bool NearestName::consider(StringRef candidate) {
  // Edit distance is quadratic in the length.
  constexpr size_t kLongestName = 256;
  if (candidate.empty() || candidate == wanted_ || wanted_.size() > kLongestName || wanted_.size() < 2)
    return false;
  unsigned distance = wanted_.edit_distance_insensitive(candidate, true, distance_);
  if (distance >= distance_ || distance * 2 > std::max(wanted_.size(), candidate.size()))
    return false;
  distance_ = distance;
  best_ = candidate;
  return true;
}

std::string didYouMean(StringRef name) { return name.empty() ? "" : str("; did you mean \"{0}\"?", name); }

} // namespace onnxlint
