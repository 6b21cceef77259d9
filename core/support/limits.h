#pragma once

#include <cstddef>
#include <cstdint>

/// Every limit on size or effort. docs/limits.md says what happens past each.
namespace onnxlint::limits {

constexpr uint64_t kModelBytes = (uint64_t{1} << 31) - 1;
constexpr uint64_t kTextModelBytes = uint64_t{256} << 20;
constexpr uint64_t kConfigurationBytes = uint64_t{4} << 20;
constexpr uint64_t kFedArrayBytes = uint64_t{4} << 30;
/// The wait for a folder that another process has locked.
constexpr unsigned kLockSeconds = 10;
constexpr unsigned kNesting = 100;
constexpr unsigned kCallDepth = 100;
constexpr size_t kRank = 64;
/// Nodes that may be analysed or inlined beyond a small multiple of the model's own.
constexpr size_t kExpandedNodes = 500'000;
/// Elements of a tensor whose values are followed through the graph.
constexpr size_t kFoldedElements = 64;
/// Elements of a constant that are held in memory to fold or rewrite it. Checks stream any number.
constexpr size_t kInspectedElements = 1 << 16;
/// Elements of a constant whose range is read, unless the weight scan gives it.
constexpr size_t kRangedElements = 4096;
/// While nothing has gone wrong, an input is followed through this many nodes, or this part of the model if that is
/// more.
constexpr size_t kFollowedNodes = 4096, kFollowedPart = 16;
/// A computed constant of at most this size always replaces its node.
constexpr uint64_t kSmallConstantBytes = 512;
/// The operands and results of one node that is folded.
constexpr uint64_t kFoldedBytes = uint64_t{1} << 30;
/// The multiplications of one matrix product that is folded.
constexpr double kFoldedProducts = 1 << 26;
/// Folding may add this much to a model's weights, or this share of them if that is more.
constexpr uint64_t kGrowthBytes = 8192, kGrowthPercent = 2;
constexpr unsigned kExpressionSize = 96;
constexpr unsigned kFixRounds = 1000;
/// Rounds that mend only what earlier fixes made or touched.
constexpr unsigned kIdleFixRounds = 20;
/// Attempts at a repair that single out the fixes at fault. Later ones withdraw whole rules.
constexpr unsigned kRepairAttempts = 32;

} // namespace onnxlint::limits
