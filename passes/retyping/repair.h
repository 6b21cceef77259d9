#pragma once

#include "passes/retyping/computation.h"

namespace onnxlint::retyping {

/// The operands of a node that share a type, under every reading.
struct Step {
  const Node *node = nullptr;
  SmallVector<size_t, 4> operands;
  std::array<Computation, kReadingCount> computations;
};

/// How often the graph contradicts a reading.
struct Misfits {
  /// Declared outputs, and readers that cannot take the type.
  unsigned all = 0;
  /// Those that it misses by more than the difference between float and double.
  unsigned gross = 0;
  /// These may be stale, so they only break ties.
  unsigned annotations = 0;

  void add(bool isGross) { *this += {1, isGross}; }
  void operator+=(const Misfits &other) {
    *this = {all + other.all, gross + other.gross, annotations + other.annotations};
  }
};

/// Nodes whose types depend on each other's reading, so that they are judged and repaired together.
struct Region {
  std::vector<Step> steps;
  std::array<Misfits, kReadingCount> misfits;
  /// A node that is valid as written is among them, so that reading can never be ruled out.
  bool rereadsValidNode = false;
};

struct Conversion {
  const Node *node;
  size_t operand;
  ElemType from, to;

  bool operator==(const Conversion &) const = default;
};

struct Repair {
  Reading reading = Reading::PyTorch;
  /// In the order of the nodes.
  std::vector<Conversion> conversions;
  /// Logical operators that become bitwise ones.
  std::vector<const Node *> bitwise;
  /// Why the repair is a guess; empty if it is safe.
  std::string doubt;

  bool isEmpty() const { return conversions.empty() && bitwise.empty(); }
};

/// Follows the likeliest reading, and compares it with every other that is plausible.
Repair chooseRepair(const Region &region);

} // namespace onnxlint::retyping
