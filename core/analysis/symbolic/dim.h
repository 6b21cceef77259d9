#pragma once

#include "core/support/arena.h"

#include <llvm/ADT/FoldingSet.h>
#include <llvm/ADT/StringMap.h>

namespace onnxlint {

struct Atom;
class DimContext;
struct Sum;
struct Value;

/// The extreme int64 values stand for infinity.
struct Interval {
  int64_t low = INT64_MIN, high = INT64_MAX;
  bool contains(int64_t value) const { return low <= value && value <= high; }
};

/// Sizes are derived for inputs with no empty axis. What must also hold for an empty one, such as an empty cache,
/// asks for Empty::Allowed.
enum class Empty : uint8_t { Excluded, Allowed };

/// An integer expression: a constant plus an interned sum of products, or unknown. The form is normal, so most equal
/// sizes compare equal. Overflow, division by zero and growth past the size limit all give unknown.
class Dim {
public:
  constexpr Dim() = default;
  constexpr Dim(int64_t constant) : constant_(constant), known_(true) {} // NOLINT(google-explicit-constructor)

  bool known() const { return known_; }
  bool isConstant() const { return known_ && !sum_; }
  bool isSymbolic() const { return sum_ != nullptr; }
  std::optional<int64_t> constant() const { return isConstant() ? std::optional(constant_) : std::nullopt; }
  /// The constant term.
  int64_t offset() const { return constant_; }
  const Sum *sum() const { return sum_; }
  /// The atom that this is, with no factor or offset.
  const Atom *asAtom() const;
  const Atom *asSymbol() const;
  Interval range(Empty empty = Empty::Excluded) const;

  /// Where the number came from: an id in the Origins table, or 0. It takes no part in equality.
  uint32_t origin() const { return origin_; }
  Dim withOrigin(uint32_t origin) const {
    Dim result = *this;
    result.origin_ = origin;
    return result;
  }

  /// Records that it is the size of a tensor that exists, so not negative whatever the expression allows.
  Dim asSize(bool isSize = true) const {
    Dim result = *this;
    result.isSize_ = isSize;
    return result;
  }
  bool isNonNegative() const { return isSize_ || range().low >= 0; }

  /// Unknown equals nothing, itself included.
  bool operator==(const Dim &other) const {
    return known_ && other.known_ && constant_ == other.constant_ && sum_ == other.sum_;
  }

private:
  friend class DimContext;
  friend Dim operator+(Dim a, Dim b);
  Dim(const Sum *sum, int64_t constant) : constant_(constant), sum_(sum), known_(true) {}

  int64_t constant_ = 0;
  const Sum *sum_ = nullptr;
  uint32_t origin_ = 0;
  bool known_ = false;
  bool isSize_ = false;
};

using Shape = SmallVector<Dim, 6>;

/// A factor that is no sum or product.
struct Atom : llvm::FoldingSetNode {
  enum class Kind : uint8_t {
    InputAxis,
    /// Decided by the values in a tensor, as NonZero's length is.
    DataDependent,
    /// Could not be derived. The symbol still shows which sizes are the same.
    Opaque,
    FloorDiv,
    Min,
    Max,
  };

  Kind kind = Kind::InputAxis;
  /// In order of creation, which fixes the order of terms.
  uint32_t id = 0;
  unsigned size = 1;
  std::array<Interval, 2> ranges;
  ArrayRef<Dim> arguments;

  // For a symbol:
  DimContext *context = nullptr;
  /// Empty for an input axis with no name and for a data-dependent size.
  StringRef name;
  /// The first input with this axis, or the result whose size depends on data.
  const Value *source = nullptr;
  unsigned axis = 0;

  bool isSymbol() const { return kind <= Kind::Opaque; }
  void Profile(llvm::FoldingSetNodeID &key) const; // NOLINT(readability-identifier-naming)
};

struct Term {
  int64_t coefficient = 0;
  /// Sorted by id. Empty only for a constant term.
  ArrayRef<const Atom *> factors;
};

struct Sum : llvm::FoldingSetNode {
  DimContext *context = nullptr;
  uint32_t id = 0;
  unsigned size = 0;
  std::array<Interval, 2> ranges;
  /// Highest degree first.
  ArrayRef<Term> terms;

  void Profile(llvm::FoldingSetNodeID &key) const; // NOLINT(readability-identifier-naming)
};

/// Owns and interns expressions.
class DimContext {
public:
  Dim newSymbol(Atom::Kind kind, StringRef name, const Value *source, unsigned axis, Empty empty = Empty::Excluded);
  /// Every atom made from now on has at least this id.
  uint32_t nextAtomId() const { return atomCount_; }

  Dim fromTerms(SmallVector<Term> terms, int64_t constant);
  Dim fromAtom(const Atom &atom);
  /// The arguments must be in normal form already.
  Dim compound(Atom::Kind kind, ArrayRef<Dim> arguments);
  Dim product(Dim a, Dim b);

private:
  Arena arena_;
  llvm::FoldingSet<Atom> atoms_;
  llvm::FoldingSet<Sum> sums_;
  /// Every layer of a model repeats the same few products.
  DenseMap<std::tuple<const Sum *, int64_t, const Sum *, int64_t>, Dim> products_;
  uint32_t atomCount_ = 0;
};

inline Dim sizeOf(const Atom &symbol) { return symbol.context->fromAtom(symbol); }

Dim operator+(Dim a, Dim b);
Dim operator*(Dim a, Dim b);
inline Dim operator-(Dim a) { return a * -1; }
inline Dim operator-(Dim a, Dim b) { return a + -b; }
Dim product(ArrayRef<Dim> factors);
/// Unknown unless `b` divides `a` as a polynomial.
Dim exactDiv(Dim a, Dim b);
/// Python's `//`.
Dim floorDiv(Dim a, Dim b);
inline Dim ceilDiv(Dim a, Dim b) { return floorDiv(a + b - 1, b); }
/// Python's `%`.
inline Dim mod(Dim a, Dim b) { return a - b * floorDiv(a, b); }
Dim min(Dim a, Dim b);
Dim max(Dim a, Dim b);
/// Divides both by the positive factors that they share.
std::pair<Dim, Dim> cancelCommonFactors(Dim a, Dim b);

inline bool provablyAtMost(Dim a, Dim b, Empty empty = Empty::Excluded) { return (b - a).range(empty).low >= 0; }

/// Rebuilds an expression. `replace` sees each atom, outermost first, and may decline.
Dim rewrite(Dim dim, function_ref<std::optional<Dim>(const Atom &)> replace);
/// Nothing on overflow or division by zero.
std::optional<int64_t> evaluate(Dim dim, function_ref<int64_t(const Atom &symbol)> sizeOf);
/// In order of id, each once.
SmallVector<const Atom *, 4> symbolsOf(Dim dim);
/// Whether it is known and uses no size that depends on data.
bool dependsOnInputsAlone(Dim dim);

} // namespace onnxlint
