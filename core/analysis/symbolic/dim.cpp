#include "core/analysis/symbolic/dim.h"

#include "core/support/limits.h"

#include <numeric>

namespace onnxlint {
namespace {

using Factors = SmallVector<const Atom *, 4>;

bool byId(const Atom *a, const Atom *b) { return a->id < b->id; }

/// Graded lexicographic order, which multiplication preserves, so long division ends.
bool precedes(const Term &a, const Term &b) {
  if (a.factors.size() != b.factors.size())
    return a.factors.size() > b.factors.size();
  return std::lexicographical_compare(a.factors.begin(), a.factors.end(), b.factors.begin(), b.factors.end(), byId);
}

/// With the constant last, unless it is 0.
SmallVector<Term> termsOf(Dim dim) {
  SmallVector<Term> terms(dim.sum() ? dim.sum()->terms : ArrayRef<Term>());
  if (dim.offset() != 0)
    terms.push_back({dim.offset(), {}});
  return terms;
}

DimContext &contextOf(Dim a, Dim b) { return *(a.sum() ? a.sum() : b.sum())->context; }

uint32_t inheritedOrigin(Dim a, Dim b) { return a.origin() ? a.origin() : b.origin(); }

std::optional<int64_t> floorDivide(int64_t a, int64_t b) {
  if (b == 0 || (a == INT64_MIN && b == -1))
    return std::nullopt;
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

bool isInfinite(int64_t bound) { return bound == INT64_MIN || bound == INT64_MAX; }

Interval operator+(Interval a, Interval b) {
  auto add = [](int64_t x, int64_t y, int64_t infinity) {
    int64_t sum = 0;
    return x == infinity || y == infinity || llvm::AddOverflow(x, y, sum) ? infinity : sum;
  };
  return {add(a.low, b.low, INT64_MIN), add(a.high, b.high, INT64_MAX)};
}

Interval operator*(Interval a, Interval b) {
  auto multiply = [](int64_t x, int64_t y) -> int64_t {
    int64_t result = 0;
    if (x != 0 && y != 0 && (isInfinite(x) || isInfinite(y) || llvm::MulOverflow(x, y, result)))
      return (x < 0) == (y < 0) ? INT64_MAX : INT64_MIN;
    return result;
  };
  auto [low, high] =
      std::minmax({multiply(a.low, b.low), multiply(a.low, b.high), multiply(a.high, b.low), multiply(a.high, b.high)});
  return {low, high};
}

Interval compoundRange(Atom::Kind kind, ArrayRef<Dim> arguments, Empty empty) {
  Interval result = arguments.front().range(empty);
  if (kind == Atom::Kind::FloorDiv) {
    std::optional<int64_t> divisor = arguments[1].constant();
    if (!divisor)
      return result.low >= 0 && arguments[1].range(empty).low >= 0 ? Interval{0, result.high} : Interval{};
    auto divide = [&](int64_t bound) { return isInfinite(bound) ? bound : floorDivide(bound, *divisor).value_or(0); };
    return {divide(result.low), divide(result.high)};
  }
  for (Dim argument : arguments.drop_front()) {
    Interval next = argument.range(empty);
    result = kind == Atom::Kind::Min ? Interval{std::min(result.low, next.low), std::min(result.high, next.high)}
                                     : Interval{std::max(result.low, next.low), std::max(result.high, next.high)};
  }
  return result;
}

Dim fromFactors(int64_t coefficient, ArrayRef<const Atom *> factors, DimContext &context) {
  return context.fromTerms({Term{coefficient, factors}}, 0);
}

uint64_t magnitude(int64_t value) { return value < 0 ? 0 - static_cast<uint64_t>(value) : value; }

Dim floorDivByConstant(Dim a, int64_t divisor) {
  DimContext &context = *a.sum()->context;
  SmallVector<Term> whole, rest;
  auto common = static_cast<uint64_t>(divisor);
  for (const Term &term : a.sum()->terms) {
    if (term.coefficient % divisor == 0) {
      whole.push_back({term.coefficient / divisor, term.factors});
    } else {
      rest.push_back(term);
      common = std::gcd(common, magnitude(term.coefficient));
    }
  }
  Dim quotient = context.fromTerms(whole, floorDivide(a.offset(), divisor).value_or(0));
  if (rest.empty())
    return quotient;
  auto shared = static_cast<int64_t>(common);
  int64_t offset = a.offset() % divisor;
  offset = (offset < 0 ? offset + divisor : offset) / shared;
  divisor /= shared;
  for (Term &term : rest)
    term.coefficient /= shared;
  const Atom *inner = context.fromTerms(rest, 0).asAtom();
  // (x // c + k) // d is (x + k * c) // (c * d).
  if (inner && inner->kind == Atom::Kind::FloorDiv && inner->arguments[1].isConstant())
    return quotient + floorDiv(inner->arguments[0] + inner->arguments[1] * offset, inner->arguments[1] * divisor);
  return quotient + context.compound(Atom::Kind::FloorDiv, {context.fromTerms(rest, offset), divisor});
}

Dim extremum(Atom::Kind kind, Dim a, Dim b) {
  if (!a.known() || !b.known())
    return {};
  auto wins = [&](Dim x, Dim y) {
    if (x.isConstant() && y.isConstant())
      return kind == Atom::Kind::Min ? x.offset() <= y.offset() : x.offset() >= y.offset();
    return kind == Atom::Kind::Min ? provablyAtMost(x, y) : provablyAtMost(y, x);
  };
  if (wins(a, b))
    return a;
  if (wins(b, a))
    return b;
  Shape candidates, kept;
  for (Dim side : {a, b}) {
    const Atom *atom = (side - side.offset()).asAtom();
    if (atom && atom->kind == kind)
      llvm::transform(atom->arguments, std::back_inserter(candidates), [&](Dim part) { return part + side.offset(); });
    else
      candidates.push_back(side);
  }
  for (Dim candidate : candidates) {
    if (!candidate.known())
      return {};
    if (llvm::any_of(kept, [&](Dim other) { return wins(other, candidate); }))
      continue;
    llvm::erase_if(kept, [&](Dim other) { return wins(candidate, other); });
    kept.push_back(candidate);
  }
  // Each argument is compared with every other.
  constexpr size_t kMostArguments = 12;
  if (kept.size() > kMostArguments)
    return {};
  if (kept.size() == 1)
    return kept.front();
  llvm::sort(kept,
             [](Dim x, Dim y) { return (x.sum() ? x.sum()->id : UINT32_MAX) < (y.sum() ? y.sum()->id : UINT32_MAX); });
  int64_t offset = kept.front().offset();
  for (Dim &argument : kept)
    argument = (argument - offset).withOrigin(0);
  return contextOf(a, b).compound(kind, kept) + offset;
}

void collectSymbols(Dim dim, Factors &symbols) {
  if (!dim.sum())
    return;
  for (const Term &term : dim.sum()->terms)
    for (const Atom *atom : term.factors) {
      if (atom->isSymbol() && !llvm::is_contained(symbols, atom))
        symbols.push_back(atom);
      for (Dim argument : atom->arguments)
        collectSymbols(argument, symbols);
    }
}

std::optional<int64_t> evaluateAtom(const Atom &atom, function_ref<int64_t(const Atom &)> sizeOf) {
  if (atom.isSymbol())
    return sizeOf(atom);
  std::optional<int64_t> result = evaluate(atom.arguments.front(), sizeOf);
  for (Dim argument : atom.arguments.drop_front()) {
    std::optional<int64_t> next = evaluate(argument, sizeOf);
    if (!result || !next)
      return std::nullopt;
    if (atom.kind == Atom::Kind::FloorDiv)
      result = floorDivide(*result, *next);
    else
      result = atom.kind == Atom::Kind::Min ? std::min(*result, *next) : std::max(*result, *next);
  }
  return result;
}

} // namespace

const Atom *Dim::asAtom() const {
  if (!sum_ || constant_ != 0 || sum_->terms.size() != 1)
    return nullptr;
  const Term &term = sum_->terms.front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors.front() : nullptr;
}

const Atom *Dim::asSymbol() const {
  const Atom *atom = asAtom();
  return atom && atom->isSymbol() ? atom : nullptr;
}

Interval Dim::range(Empty empty) const {
  Interval offset{constant_, constant_};
  if (!sum_)
    return known_ ? offset : Interval{};
  return sum_->ranges[static_cast<size_t>(empty)] + offset;
}

void Atom::Profile(llvm::FoldingSetNodeID &key) const {
  key.AddInteger(static_cast<int>(kind));
  for (Dim argument : arguments) {
    key.AddPointer(argument.sum());
    key.AddInteger(argument.offset());
  }
}

void Sum::Profile(llvm::FoldingSetNodeID &key) const {
  for (const Term &term : terms) {
    key.AddInteger(term.coefficient);
    key.AddInteger(static_cast<unsigned>(term.factors.size()));
    for (const Atom *atom : term.factors)
      key.AddInteger(atom->id);
  }
}

Dim DimContext::newSymbol(Atom::Kind kind, StringRef name, const Value *source, unsigned axis, Empty empty) {
  Interval filled{kind == Atom::Kind::InputAxis && empty == Empty::Excluded ? 1 : 0, INT64_MAX};
  return fromAtom(*arena_.make(Atom{.kind = kind,
                                    .id = atomCount_++,
                                    .ranges = {filled, Interval{0, INT64_MAX}},
                                    .context = this,
                                    .name = arena_.save(name),
                                    .source = source,
                                    .axis = axis}));
}

Dim DimContext::fromAtom(const Atom &atom) { return fromFactors(1, &atom, *this); }

Dim DimContext::fromTerms(SmallVector<Term> terms, int64_t constant) {
  llvm::sort(terms, precedes);
  SmallVector<Term> merged;
  for (const Term &term : terms) {
    if (!term.factors.empty() && (merged.empty() || merged.back().factors != term.factors))
      merged.push_back({0, term.factors});
    int64_t &total = term.factors.empty() ? constant : merged.back().coefficient;
    if (llvm::AddOverflow(total, term.coefficient, total))
      return {};
  }
  llvm::erase_if(merged, [](const Term &term) { return term.coefficient == 0; });
  if (merged.empty())
    return constant;

  Sum sum{.context = this, .id = sums_.size(), .ranges = {Interval{0, 0}, Interval{0, 0}}, .terms = merged};
  llvm::FoldingSetNodeID key;
  sum.Profile(key);
  void *position = nullptr;
  if (const Sum *existing = sums_.FindNodeOrInsertPos(key, position))
    return {existing, constant};
  for (const Term &term : merged)
    for (const Atom *atom : term.factors)
      sum.size += atom->size;
  if (sum.size > limits::kExpressionSize)
    return {};
  for (Term &term : merged) {
    term.factors = arena_.copy(term.factors);
    for (size_t mode = 0; mode < sum.ranges.size(); ++mode) {
      Interval range{term.coefficient, term.coefficient};
      for (const Atom *atom : term.factors)
        range = range * atom->ranges[mode];
      sum.ranges[mode] = sum.ranges[mode] + range;
    }
  }
  sum.terms = arena_.copy(merged);
  Sum *interned = arena_.make(sum);
  sums_.InsertNode(interned, position);
  return {interned, constant};
}

Dim DimContext::compound(Atom::Kind kind, ArrayRef<Dim> arguments) {
  Atom atom{.kind = kind, .arguments = arguments};
  for (Dim argument : arguments) {
    if (!argument.known())
      return {};
    atom.size += argument.sum() ? argument.sum()->size : 0;
  }
  llvm::FoldingSetNodeID key;
  atom.Profile(key);
  void *position = nullptr;
  Atom *interned = atoms_.FindNodeOrInsertPos(key, position);
  if (!interned) {
    atom.id = atomCount_++;
    atom.arguments = arena_.copy(arguments);
    atom.ranges = {compoundRange(kind, arguments, Empty::Excluded), compoundRange(kind, arguments, Empty::Allowed)};
    interned = arena_.make(atom);
    atoms_.InsertNode(interned, position);
  }
  return fromAtom(*interned);
}

Dim DimContext::product(Dim a, Dim b) {
  auto [cached, isNew] = products_.try_emplace({a.sum(), a.offset(), b.sum(), b.offset()});
  if (!isNew)
    return cached->second;
  SmallVector<Term> left = termsOf(a), right = termsOf(b), terms;
  std::vector<Factors> storage;
  storage.reserve(left.size() * right.size());
  for (const Term &x : left)
    for (const Term &y : right) {
      Factors &factors = storage.emplace_back();
      std::merge(x.factors.begin(), x.factors.end(), y.factors.begin(), y.factors.end(), std::back_inserter(factors),
                 byId);
      if (llvm::MulOverflow(x.coefficient, y.coefficient, terms.emplace_back(Term{0, factors}).coefficient))
        return {};
    }
  return cached->second = fromTerms(std::move(terms), 0);
}

Dim operator+(Dim a, Dim b) {
  int64_t constant = 0;
  if (!a.known() || !b.known() || llvm::AddOverflow(a.offset(), b.offset(), constant))
    return {};
  if (!a.sum() && !b.sum())
    return Dim(constant).withOrigin(a.offset() != 0 ? inheritedOrigin(a, b) : inheritedOrigin(b, a));
  if (!a.sum() || !b.sum())
    return {a.sum() ? a.sum() : b.sum(), constant};
  SmallVector<Term> terms(a.sum()->terms);
  llvm::append_range(terms, b.sum()->terms);
  return contextOf(a, b).fromTerms(std::move(terms), constant);
}

Dim operator*(Dim a, Dim b) {
  if (!a.known() || !b.known())
    return {};
  if (b == 1 || a == 1)
    return b == 1 ? a : b;
  if (a.sum() || b.sum())
    return contextOf(a, b).product(a, b);
  int64_t constant = 0;
  return llvm::MulOverflow(a.offset(), b.offset(), constant) ? Dim() : Dim(constant).withOrigin(inheritedOrigin(a, b));
}

Dim product(ArrayRef<Dim> factors) {
  return std::accumulate(factors.begin(), factors.end(), Dim(1), std::multiplies());
}

Dim exactDiv(Dim a, Dim b) {
  if (!a.known() || !b.known() || b == 0)
    return {};
  if (a.isConstant() && b.isConstant())
    return mod(a, b) == 0 ? floorDiv(a, b) : Dim();
  Term lead = termsOf(b).front();
  Dim quotient = 0;
  DimContext &context = contextOf(a, b);
  for (unsigned step = 0; a != 0; ++step) {
    if (!a.known() || step > limits::kExpressionSize)
      return {};
    Term top = termsOf(a).front();
    Dim coefficient = exactDiv(top.coefficient, lead.coefficient);
    Factors rest;
    std::set_difference(top.factors.begin(), top.factors.end(), lead.factors.begin(), lead.factors.end(),
                        std::back_inserter(rest), byId);
    if (!coefficient.known() || rest.size() + lead.factors.size() != top.factors.size())
      return {};
    Dim part = fromFactors(coefficient.offset(), rest, context);
    quotient = quotient + part;
    a = a - part * b;
  }
  return quotient;
}

std::pair<Dim, Dim> cancelCommonFactors(Dim a, Dim b) {
  if (!a.known() || !b.known() || a == 0 || b == 0 || (!a.sum() && !b.sum()))
    return {a, b};
  for (Dim whole : {a, b})
    if (whole.isSymbolic() && whole.range().low > 0 && exactDiv(a, whole).known() && exactDiv(b, whole).known())
      return {exactDiv(a, whole), exactDiv(b, whole)};
  SmallVector<Term> terms = termsOf(a);
  llvm::append_range(terms, termsOf(b));
  Factors shared(terms.front().factors);
  uint64_t common = 0;
  for (const Term &term : terms) {
    common = std::gcd(common, magnitude(term.coefficient));
    Factors both;
    std::set_intersection(shared.begin(), shared.end(), term.factors.begin(), term.factors.end(),
                          std::back_inserter(both), byId);
    shared = both;
  }
  llvm::erase_if(shared, [](const Atom *atom) { return atom->ranges[0].low < 0; });
  if (common > INT64_MAX || (common == 1 && shared.empty()))
    return {a, b};
  Dim divisor = fromFactors(static_cast<int64_t>(common), shared, contextOf(a, b));
  return {exactDiv(a, divisor), exactDiv(b, divisor)};
}

Dim floorDiv(Dim a, Dim b) {
  if (!a.known() || !b.known() || b == 0)
    return {};
  if (a.isConstant() && b.isConstant()) {
    std::optional<int64_t> quotient = floorDivide(a.offset(), b.offset());
    return quotient ? Dim(*quotient).withOrigin(inheritedOrigin(a, b)) : Dim();
  }
  if (b.isConstant())
    return b.offset() > 0 ? floorDivByConstant(a, b.offset()) : floorDiv(-a, -b);
  if (Dim exact = exactDiv(a, b); exact.known())
    return exact;
  auto [top, bottom] = cancelCommonFactors(a, b);
  return bottom.isSymbolic() ? contextOf(a, b).compound(Atom::Kind::FloorDiv, {top, bottom}) : floorDiv(top, bottom);
}

Dim min(Dim a, Dim b) { return extremum(Atom::Kind::Min, a, b); }
Dim max(Dim a, Dim b) { return extremum(Atom::Kind::Max, a, b); }

Dim rewrite(Dim dim, function_ref<std::optional<Dim>(const Atom &)> replace) {
  if (!dim.sum())
    return dim;
  auto rewriteAtom = [&](const Atom &atom) {
    if (std::optional<Dim> replacement = replace(atom))
      return *replacement;
    if (atom.isSymbol())
      return sizeOf(atom);
    Dim result = rewrite(atom.arguments.front(), replace);
    for (Dim argument : atom.arguments.drop_front()) {
      Dim next = rewrite(argument, replace);
      result = atom.kind == Atom::Kind::FloorDiv ? floorDiv(result, next) : extremum(atom.kind, result, next);
    }
    return result;
  };
  Dim result = dim.offset();
  for (const Term &term : dim.sum()->terms) {
    Dim part = term.coefficient;
    for (const Atom *atom : term.factors)
      part = part * rewriteAtom(*atom);
    result = result + part;
  }
  return result;
}

std::optional<int64_t> evaluate(Dim dim, function_ref<int64_t(const Atom &)> sizeOf) {
  if (!dim.sum())
    return dim.constant();
  int64_t total = dim.offset();
  for (const Term &term : dim.sum()->terms) {
    int64_t part = term.coefficient;
    for (const Atom *atom : term.factors) {
      std::optional<int64_t> factor = evaluateAtom(*atom, sizeOf);
      if (!factor || llvm::MulOverflow(part, *factor, part))
        return std::nullopt;
    }
    if (llvm::AddOverflow(total, part, total))
      return std::nullopt;
  }
  return total;
}

SmallVector<const Atom *, 4> symbolsOf(Dim dim) {
  Factors symbols;
  collectSymbols(dim, symbols);
  llvm::sort(symbols, byId);
  return symbols;
}

bool dependsOnInputsAlone(Dim dim) {
  return dim.known() &&
         llvm::all_of(symbolsOf(dim), [](const Atom *symbol) { return symbol->kind == Atom::Kind::InputAxis; });
}

} // namespace onnxlint
