#include "core/lint/fixer.h"
#include "core/pass/pass_manager.h"
#include "tests/support.h"

namespace onnxlint::test {
namespace {

struct BaseAnalysis {
  static constexpr StringRef kName = "base";
  static inline int runs = 0;
  explicit BaseAnalysis(AnalysisManager & /*analyses*/) { ++runs; }
};

struct DerivedAnalysis {
  static constexpr StringRef kName = "derived";
  static inline int runs = 0;
  explicit DerivedAnalysis(AnalysisManager &analyses) {
    analyses.get<BaseAnalysis>();
    ++runs;
  }
};

class PassManagerTest : public testing::Test {
protected:
  PassManagerTest() { BaseAnalysis::runs = DerivedAnalysis::runs = 0; }

  std::string runPass(const PreservedAnalyses &preserved, const Edit &edit) {
    PassManager manager;
    manager.add({"edit", "", [&](Rewriter &rewriter, AnalysisManager &) -> Expected<PreservedAnalyses> {
                   edit(rewriter);
                   return preserved;
                 }});
    return toString(manager.run(*model_, analyses_).takeError());
  }

  std::pair<int, int> runsAfter(const PreservedAnalyses &preserved, bool changes) {
    analyses_.get<DerivedAnalysis>();
    runPass(preserved, [&](Rewriter &rewriter) { changes ? rewriter.setIrVersion(9) : void(); });
    analyses_.get<DerivedAnalysis>();
    return {BaseAnalysis::runs, DerivedAnalysis::runs};
  }

  std::string fixWith(std::vector<Rule> rules) {
    llvm::append_range(options_.rules, llvm::make_pointer_range(rules));
    PassManager manager;
    manager.add(fixer_.pass());
    return toString(manager.run(*model_, analyses_).takeError());
  }

  std::unique_ptr<Model> model_ =
      parse("g (float[2] x) => (float[2] y) { [first] t = Relu(x) [second] y = Add(t, x) }");
  Settings settings_;
  AnalysisManager analyses_{*model_, settings_};
  LintOptions options_;
  Fixer fixer_{options_, Safety::Safe};
};

TEST_F(PassManagerTest, KeepsAnalysesWhenNothingChanged) {
  EXPECT_EQ(runsAfter(PreservedAnalyses::none(), false), std::pair(1, 1));
}

TEST_F(PassManagerTest, KeepsWhatAPassPreserves) {
  EXPECT_EQ(runsAfter(PreservedAnalyses::none().preserve<BaseAnalysis>(), true), std::pair(1, 2));
}

TEST_F(PassManagerTest, DropsAPreservedAnalysisWithItsDependency) {
  EXPECT_EQ(runsAfter(PreservedAnalyses::none().preserve<DerivedAnalysis>(), true), std::pair(2, 2));
}

TEST_F(PassManagerTest, VerifiesAfterEachPass) {
  EXPECT_THAT(runPass(PreservedAnalyses::none(),
                      [&](Rewriter &rewriter) { rewriter.rename(*nodeNamed(*model_, "first").result(), "x"); }),
              HasSubstr("after the pass edit"));
}

/// A warning on Relu whose fix turns it into Neg.
Rule reluToNeg() {
  return {.name = "relu",
          .severity = Severity::Warning,
          .operators = "Relu",
          .onNode = [](const Node &node, RuleContext &context) {
            context.report(node, "found").fix(Safety::Safe, "use Neg", [&node](Rewriter &rewriter) {
              rewriter.setOperator(node, rewriter.op("Neg"));
            });
          }};
}

TEST_F(PassManagerTest, DropsAFixWhoseNodeAnotherFixTouched) {
  EXPECT_EQ(fixWith({reluToNeg(), reluToNeg()}), "");
  EXPECT_EQ(fixer_.initial.size(), 2U);
  EXPECT_EQ(fixer_.applied.size(), 1U);
  EXPECT_TRUE(fixer_.remaining.empty());
}

TEST_F(PassManagerTest, RefusesFixesThatBringInAnError) {
  Rule noNeg{.name = "neg", .operators = "Neg", .onNode = [](const Node &node, RuleContext &context) {
               context.report(node, "no Neg");
             }};
  EXPECT_THAT(fixWith({reluToNeg(), noNeg}), HasSubstr("would bring in a fault"));
}

TEST_F(PassManagerTest, RefusesFixesThatUndoEachOther) {
  Rule negToRelu{.name = "neg", .operators = "Neg", .onNode = [](const Node &node, RuleContext &context) {
                   context.report(node, "found").fix(Safety::Safe, "use Relu", [&node](Rewriter &rewriter) {
                     rewriter.setOperator(node, rewriter.op("Relu"));
                   });
                 }};
  EXPECT_THAT(fixWith({reluToNeg(), negToRelu}), HasSubstr("never come to an end"));
}

} // namespace
} // namespace onnxlint::test
