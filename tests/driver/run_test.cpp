#include "core/io/reader.h"
#include "driver/run.h"

#include <gmock/gmock.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>

namespace onnxlint::driver {

namespace {

using testing::HasSubstr;

/// How the rule below repairs the Neg named "bad". It turns every other into an Identity.
void (*badEdit)(Rewriter &, const Node &) = nullptr;

void checkNegation(const Node &node, RuleContext &context) {
  context.report(node, "a negation").fix(Safety::Safe, "drop it", [&node](Rewriter &rewriter) {
    node.name == "bad" ? badEdit(rewriter, node) : rewriter.setOperator(node, rewriter.op("Identity"));
  });
}

class Transactions : public testing::Test {
protected:
  Transactions() {
    catalogue_.rules.push_back({.name = "negation",
                                .severity = Severity::Warning,
                                .fixes = Fixes::Always,
                                .operators = "Neg",
                                .onNode = checkNegation});
    catalogue_.passes.push_back(
        {"break-types", "", [](Rewriter &rewriter, AnalysisManager &) -> Expected<PreservedAnalyses> {
           rewriter.setOperator(rewriter.model().graph().nodes.front(), rewriter.op("Not"));
           return PreservedAnalyses::none();
         }});
  }

  /// On a chain of negations, of which one in the middle is "bad".
  FileReport runOnChain(const Request &request) {
    llvm::SmallString<128> source, destination;
    int descriptor = -1;
    EXPECT_FALSE(llvm::sys::fs::createTemporaryFile("chain", "onnxtxt", descriptor, source));
    llvm::sys::fs::createUniquePath("chain-%%%%%%%%.onnx", destination, true);
    llvm::FileRemover removeSource(source), removeDestination(destination);
    std::string text =
        "<ir_version: 8, opset_import: [\"\" : 17]> g (float[2] v0) => (float[2] v" + std::to_string(kLength) + ") {";
    for (int index = 0; index < kLength; ++index)
      text += str(" [{0}] v{1} = Neg (v{2})", index == 37 ? "bad" : str("n{0}", index), index + 1, index);
    llvm::raw_fd_ostream(descriptor, true) << text << "}";
    FileReport report = run(request, {source.str().str(), destination.str().str()});
    EXPECT_EQ(llvm::errorToBool(readModel(destination).takeError()), report.output.empty());
    return report;
  }

  void expectWithdrawnAlone(void (*edit)(Rewriter &, const Node &), const std::string &reason) {
    badEdit = edit;
    Request request(catalogue_);
    request.fix = true;
    FileReport report = runOnChain(request);
    EXPECT_EQ(report.failure, "");
    EXPECT_NE(report.output, "");
    EXPECT_GE(report.applied.size(), kLength - 1U);
    ASSERT_EQ(report.findings.size(), 1U);
    EXPECT_EQ(report.findings[0].location.node, "bad");
    EXPECT_THAT(report.findings[0].whyNoFix, HasSubstr(reason));
  }

  static constexpr int kLength = 100;
  Catalogue catalogue_ = Catalogue::builtin();
};

TEST_F(Transactions, AFixThatChangesNothingIsWithdrawn) {
  expectWithdrawnAlone([](Rewriter &, const Node &) {}, "it changed nothing");
}

TEST_F(Transactions, AFixThatBringsInAFaultIsWithdrawn) {
  expectWithdrawnAlone([](Rewriter &rewriter, const Node &node) { rewriter.setOperator(node, rewriter.op("Add")); },
                       "would bring in a fault");
}

TEST_F(Transactions, AFixThatBreaksTheIrIsWithdrawn) {
  expectWithdrawnAlone(
      [](Rewriter &rewriter, const Node &node) {
        rewriter.setOperator(node, rewriter.op("Identity"));
        rewriter.rename(*node.operand(0), "v0");
        rewriter.setOperand(node, 0, rewriter.model().graph().inputs.front()->value);
      },
      "IR is inconsistent");
}

TEST_F(Transactions, AFixThatEditsAnErasedNodeIsWithdrawn) {
  expectWithdrawnAlone(
      [](Rewriter &rewriter, const Node &node) {
        rewriter.erase(node);
        castOperand(rewriter, node, 0, ElemType::Float);
      },
      "a node that is gone");
}

TEST_F(Transactions, AFixThatNeverEndsIsWithdrawn) {
  expectWithdrawnAlone([](Rewriter &rewriter, const Node &node) { castOperand(rewriter, node, 0, ElemType::Float); },
                       "never come to an end");
}

TEST_F(Transactions, APassEndsInTheGateToo) {
  Request request(catalogue_);
  request.passes = {"break-types"};
  FileReport report = runOnChain(request);
  EXPECT_THAT(report.failure, HasSubstr("would bring in a fault (invalid-operand-type"));
  EXPECT_EQ(report.output, "");
}

} // namespace

} // namespace onnxlint::driver
