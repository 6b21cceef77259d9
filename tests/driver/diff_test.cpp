#include "driver/diff.h"
#include "tests/support.h"

#include <llvm/ADT/StringExtras.h>

#include <random>

namespace onnxlint::test {
namespace {

std::string patched(StringRef before, StringRef diff) {
  SmallVector<StringRef> lines;
  before.split(lines, '\n', -1, false);
  std::string result;
  size_t next = 0;
  auto copyUpTo = [&](size_t end) {
    for (; next < end; ++next)
      result += lines[next].str() + "\n";
  };
  for (StringRef line : llvm::split(diff.split('\n').second.split('\n').second, '\n')) {
    if (size_t start = 0; line.consume_front("@@ -") && !line.consumeInteger(10, start))
      copyUpTo(start - 1);
    else if (line.consume_front("+"))
      result += line.str() + "\n";
    else if (!line.empty() && lines[next] == line.drop_front())
      line.starts_with("-") ? void(++next) : copyUpTo(next + 1);
  }
  copyUpTo(lines.size());
  return result;
}

TEST(Diff, ShowsAChangeWithItsContext) {
  EXPECT_EQ(driver::unifiedDiff("m", "a\nb\nc\nd\ne\n", "a\nb\nc\nD\ne\n"),
            "--- m\n+++ m\n@@ -2,4 +2,4 @@\n b\n c\n-d\n+D\n e\n");
  EXPECT_EQ(driver::unifiedDiff("m", "a\n", "a\n"), "");
}

TEST(Diff, TurnsOneTextIntoTheOther) {
  std::mt19937 random(3); // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int round = 0; round < 500; ++round) {
    std::string before, after;
    for (int line = 0; line < 30; ++line) {
      std::string text = str("{0}\n", random() % 40);
      before += random() % 6 ? text : "";
      after += random() % 6 ? text : "";
    }
    ASSERT_EQ(patched(before, driver::unifiedDiff("m", before, after)), after);
  }
}

} // namespace
} // namespace onnxlint::test
