#pragma once

#include "core/analysis/operators.h"
#include "core/analysis/order.h"
#include "core/analysis/shape_analysis.h"
#include "passes/retyping/repair.h"

namespace onnxlint::retyping {

/// What the values of one Instance are once its type faults are mended.
class InstanceTypes {
public:
  /// The repair of the region that the node lies in; null if it lies in none.
  const Repair *repairAt(const Node &node) const { return repairOf_.lookup(&node); }
  /// Whether the value owes the type that it has now to an earlier fault, which has the finding.
  bool inheritsFault(const Value &value) const {
    return inheriting_.contains(&value) || states_[value.id] == State::WaitingForHalfConversion;
  }
  /// Whether an invalid node before it, and not only a declaration, is what calls for the repair.
  bool followsInvalidNode(const Value &value) const { return afterInvalid_.contains(&value); }
  /// Whether a repair converts this operand.
  bool isConverted(const Use &operand) const { return converted_.contains(&operand); }
  /// Whether its type depends on a repair in another graph or function, which must come first.
  bool waitsForRepair(const Value &value) const { return states_[value.id] >= State::Waiting; }
  /// A Cast or ConstantOfShape that gives float where its declaration says a 16-bit float, in a graph whose types
  /// clash.
  bool isLeftByHalfConversion(const Value &value) const { return leftByHalfConversion_.contains(&value); }
  /// What is known of its elements as the graph is written.
  Numbers numbersOf(const Value &value) const;

private:
  friend class TypeWalk;
  enum class State : uint8_t { Settled, InRegion, Waiting, WaitingForHalfConversion };

  const Instance *facts_ = nullptr;
  /// By value id.
  std::vector<State> states_;
  /// Only where they say more than the value's fact.
  DenseMap<const Value *, Numbers> numbers_;
  DenseSet<const Value *> inheriting_, afterInvalid_, leftByHalfConversion_;
  DenseSet<const Use *> converted_;
  std::deque<Repair> repairs_;
  DenseMap<const Node *, const Repair *> repairOf_;
};

/// Finds what nodes whose types clash were meant to compute, and whether that is beyond doubt.
class TypeRepairs {
public:
  static constexpr StringRef kName = "type-repairs";
  explicit TypeRepairs(AnalysisManager &analyses);

  const InstanceTypes &of(const Instance &instance) const;

private:
  friend class TypeWalk;
  /// What a parameter takes at this opset or a later one, to which the model can be converted.
  const TypeSet &everAllowed(const Schema &schema, size_t operand) const;

  const OperatorAnalysis &operators_;
  const OrderAnalysis &order_;
  bool modelGivesDoubles_ = false;
  /// Numbers are not followed through calls, subgraphs and sequences. These say what may lie on the other side.
  bool modelDividesIntegers_ = false, modelAmplifiesRounding_ = false;
  /// The functions with a type fault in them, or in one that they call.
  DenseSet<const Function *> faultyFunctions_;
  mutable std::map<const Instance *, InstanceTypes> instances_;
  mutable std::map<std::pair<const Schema *, unsigned>, TypeSet> allowed_;
};

} // namespace onnxlint::retyping
