#pragma once

#include "core/analysis/fed_sizes.h"
#include "core/analysis/operators.h"
#include "core/families/range_context.h"

namespace onnxlint {

/// The ranges of one function's values, and the step from a node's operands to its results. It holds only what says
/// something. What the file or the shapes give is read when it is first asked for.
class RangeTable : public RangeSource {
public:
  RangeTable(AnalysisManager &analyses, const Instance &facts);

  const Range &rangeOf(const Value *value) override;
  const Fact &factOf(const Value *value) const override { return facts_[value]; }
  Range rangeOf(Dim size) const override;
  const Loss *record(const Loss &loss) override { return &losses_.emplace_back(loss); }

  /// Null if nothing has been stored.
  const Range *find(const Value *value) const {
    return value && value->id < ranges_.size() ? ranges_[value->id] : nullptr;
  }
  const Range &store(const Value &value, Range range);
  /// Stores what the node's operator says of its results.
  void derive(const Node &node);

  const Instance &facts() const { return facts_; }
  const std::deque<Loss> &losses() const { return losses_; }

protected:
  AnalysisManager &analyses_;

private:
  Range readFromFact(const Value &value);

  const Instance &facts_;
  const OperatorAnalysis &operators_;
  const AxisSizes &fedSizes_;
  DenseSet<const Node *> faultyNodes_;
  /// By value id.
  std::vector<const Range *> ranges_;
  std::deque<Range> storage_;
  std::deque<Loss> losses_;
};

} // namespace onnxlint
