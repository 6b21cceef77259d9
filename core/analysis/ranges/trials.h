#pragma once

#include "core/analysis/order.h"
#include "core/analysis/ranges/range_table.h"
#include "core/analysis/ranges/witness.h"
#include "core/families/operator_info.h"

namespace onnxlint {

class Trial;

/// A wrong number that a model gives, or computes on with.
struct Harm {
  const Trial *trial;
  Sample sample;
  const Value *value;
  /// The node past which it cannot be followed. Null if the value is an output.
  const Node *reader;
  Grounds grounds;

  const Loss &loss() const { return *sample.loss; }
};

/// An index that lies outside its table.
struct Overrun {
  const Node *node;
  Lookup lookup;
  double index, size;
  Grounds grounds;
};

/// Follows one witness through the model, as far as any number is known. It takes the branches that the witness
/// decides, and enters no loop.
class Trial {
public:
  Trial(AnalysisManager &analyses, Witness followed);

  const Witness witness;
  std::vector<Harm> harms;
  std::vector<Overrun> overruns;

  /// Null if nothing is known of it. Only for the main function's values.
  const Range *find(const Value *value) const { return tables_.front().find(value); }
  bool hasLossOfType() const;

private:
  void walk(const Graph &graph, RangeTable &table);
  void followBranch(const Node &node, RangeTable &table);
  void followCall(const Node &node, const Function &callee, RangeTable &table);
  void checkLookups(const Node &node, RangeTable &table);
  void checkWhatEndsAt(const Node &node, const RangeTable &table);

  AnalysisManager &analyses_;
  const ShapeAnalysis &shapes_;
  const OperatorAnalysis &operators_;
  const OrderAnalysis &order_;
  /// The main function's, then one for each call that was followed.
  std::deque<RangeTable> tables_;
  int64_t effortLeft_;
  unsigned callDepth_ = 0;
  bool hasLoss_ = false, assumesInnerValues_ = false;
};

/// What goes wrong for the ordinary inputs.
class Trials {
public:
  static constexpr StringRef kName = "trials";
  explicit Trials(AnalysisManager &analyses);

  std::deque<Trial> all;
  /// One for each node at fault.
  std::vector<Harm> harms;
};

} // namespace onnxlint
