#pragma once

#include "core/analysis/ranges/range_table.h"

namespace onnxlint {

/// What the values of the main function may be, whatever is fed within the stated ranges. It works back from the
/// values that it is asked about, as far as a matrix product or a fixed depth.
class Bounds {
public:
  static constexpr StringRef kName = "bounds";
  explicit Bounds(AnalysisManager &analyses) : table_(analyses, analyses.get<ShapeAnalysis>().main()) {}

  const Range &of(const Value *value) const { return table_.rangeOf(value); }

private:
  class LazyTable : public RangeTable {
  public:
    using RangeTable::rangeOf;
    using RangeTable::RangeTable;
    const Range &rangeOf(const Value *value) override;

  private:
    DenseSet<const Node *> visited_;
    unsigned depth_ = 0;
  };
  mutable LazyTable table_;
};

} // namespace onnxlint
