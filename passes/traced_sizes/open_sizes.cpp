// The part of SizeReader for constants that make a size whose meaning shows only in what it meets later.

#include "passes/traced_sizes/constant_pattern.h"
#include "passes/traced_sizes/signs.h"
#include "passes/traced_sizes/size_reader.h"

namespace onnxlint::traced {
namespace {

/// A range or slice whose one bound is within this of zero has its size in the other bound.
constexpr int64_t kFarthestLiteralBound = 2;

bool isLiteralBound(int64_t bound) { return bound >= -kFarthestLiteralBound && bound <= kFarthestLiteralBound; }

} // namespace

/// Returns what the size is taken for, with an origin by which it is known again wherever it turns up.
Dim SizeReader::open(OpContext &op, OpenSize size, Dim guess) {
  if (Dim met = meetings_.lookup({size.use, size.index}); met.known()) {
    size.size = met;
    size.isSuspicious = false;
  } else if (guess.known()) {
    size.size = guess;
    size.isGuess = true;
  }
  uint32_t origin = op.inference.origins().allocate(Origin::Kind::None, nullptr, 1);
  openByOrigin_[origin] = open_.size();
  return open_.emplace_back(size).size.withOrigin(origin);
}

/// For an entry of an operand that sets this axis of the result.
void SizeReader::openEntry(OpContext &op, size_t axis, const OpenSize &size, Dim guess) {
  Dim made = open(op, size, guess);
  resultSizes_.emplace_back(axis, made);
  if (made.isSymbolic())
    setEntry(op, size.use->index(), size.index, size.entryFor(made));
}

/// Null for a size that was derived from an open one, as a padded size is.
SizeReader::OpenSize *SizeReader::openSizeBehind(Dim size) {
  auto found = openByOrigin_.find(size.origin());
  OpenSize *behind = found == openByOrigin_.end() ? nullptr : &open_[found->second];
  return behind && (size == behind->size || size == behind->number) ? behind : nullptr;
}

/// The target of an Expand, Tile, Resize or ConstantOfShape.
void SizeReader::openTarget(OpContext &op, size_t operand) {
  const Node &node = op.node;
  Shape target(op.in(operand).values);
  bool isReadable = op.in(operand).denominator == 1 && !op.attribute("axes") && (operand == 0 || op.ranked(0));
  size_t dataRank = operand > 0 ? op.rank(0) : 0, rank = std::max(target.size(), dataRank);
  // Exporters compute with lists of integers, such as pads, whose length is a rank.
  const Tensor *fill = op.attribute("value") ? op.attribute("value")->asTensor() : nullptr;
  bool isList = rank == 1 && (fill ? fill->elem : op.out().elem()) == ElemType::Int64;
  for (auto [index, entry] : llvm::enumerate(target)) {
    if (!entry.isConstant() || entry.offset() < 1 || openSizeBehind(entry))
      continue;
    size_t axis = rank - target.size() + index;
    Dim data = axis + dataRank < rank ? 1 : op.dim(0, axis + dataRank - rank);
    OpenSize size{.use = &node.operands[operand], .index = index, .number = entry.offset(), .isSuspicious = !isList};
    bool restatesData = node.is("Resize") ? axis < 2 : data != 1;
    if (!isReadable || (restatesData && node.is("Tile"))) {
      unread_.push_back({&node, entry.offset()});
    } else if (!restatesData) {
      bool needsGuess = !isList && !meetings_.contains({size.use, index});
      openEntry(op, axis, size, needsGuess ? guessTarget(op, axis, target) : Dim());
      entry = resultSizes_.back().second;
    } else if (data.isSymbolic() && (entry != 1 || node.is("Resize")) && example_.concerns(data) &&
               example_.allows(data, entry.offset())) {
      read(op, operand, index, entry, data);
    }
  }
}

/// A size that a tensor had on this axis shortly before, as when a pooled image is resized to what it was.
Dim SizeReader::guessTarget(OpContext &op, size_t axis, ArrayRef<Dim> target) {
  bool hasData = !op.node.is("ConstantOfShape");
  size_t rank = std::max(target.size(), hasData ? op.rank(0) : 0);
  int64_t number = target[axis + target.size() - rank].offset();
  if (number < (axis == 0 ? 2 : kSmallestTellingNumber))
    return {};
  // No axis is there twice.
  Shape candidates = seen_.recentAt(axis, rank);
  llvm::erase_if(candidates, [&](Dim size) {
    return llvm::is_contained(target, size) || (hasData && llvm::is_contained(op.shape(0), size));
  });
  Dim guess = choose(op.node, candidates, number);
  std::optional<int64_t> before = op.node.is("Resize") ? example_.valueOf(op.dim(0, axis)) : std::nullopt;
  if (!guess.known() && before > 0 && (number % *before == 0 || *before % number == 0))
    doubt(op.node, op.dim(0, axis), "resizes to a constant that may be a multiple of it");
  return guess;
}

void SizeReader::openRange(OpContext &op) {
  std::optional<int64_t> start = op.scalar(0).constant(), limit = op.scalar(1).constant(),
                         step = op.scalar(2).constant();
  if (!start || !limit || (step != 1 && step != -1) || isLiteralBound(*start) == isLiteralBound(*limit))
    return;
  bool isLimit = isLiteralBound(*start);
  if (std::optional<int64_t> count = ((Dim(*limit) - *start) * *step).constant(); count > 0)
    openEntry(op, 0,
              {.use = &op.node.operands[isLimit ? 1 : 0],
               .number = *count,
               .entry = isLimit ? *limit : *start,
               .direction = isLimit ? *step : -*step});
}

/// `table[:n]`, `table[2:n + 2]` or `table[-n:]`.
void SizeReader::openSliceOfStaticAxis(OpContext &op, size_t index, size_t axis, int64_t start, int64_t end) {
  int64_t length = op.dim(0, axis).offset();
  // The features of a computed tensor are sliced all the time, at numbers that may equal a traced size.
  bool isTable = op.in(0).constant != nullptr;
  if (start >= 0 && isLiteralBound(start) && end > start && end < length)
    openEntry(op, axis, {&op.node.operands[2], nullptr, index, end - start, end, 1, isTable});
  else if (end >= length && start > -length && start < length && !isLiteralBound(start))
    openEntry(op, axis,
              {&op.node.operands[1], nullptr, index, start < 0 ? -start : length - start, start, -1, isTable});
}

/// Along the axis that a Concat joins, sizes do not meet. Zeros that were as long as their neighbour are like it.
Dim SizeReader::guessJoinedSize(OpContext &op, const Tensor &tensor, size_t axis) {
  int64_t number = tensor.dims[axis];
  if (!op.node.is("Concat") || fromFront(op.intAttribute("axis"), tensor.dims.size()) != axis ||
      number < kSmallestTellingNumber)
    return {};
  for (const Use &use : op.node.operands)
    if (Dim size = op.dim(use.index(), axis); size.isSymbolic() && example_.valueOf(size) == number)
      return isRegular(tensor, axis) ? size.withOrigin(0) : Dim();
  return {};
}

void SizeReader::openConstantAxes(OpContext &op) {
  // Repeating a matrix along the axis that it is multiplied over would change what it means. A table is sliced, and
  // stays as it is. What hands the constant on unchanged leaves it to the next node.
  bool handsOn =
      op.node.is("Identity") || (op.node.is("Cast") && op.intAttribute("to") == static_cast<int64_t>(op.in(0).elem()));
  if (handsOn || hasTrait(op.node, Trait::Contracts) || op.node.is("Slice") || op.node.is("ConstantOfShape"))
    return;
  for (const Use &use : op.node.operands) {
    Fact &fact = operands_[use.index()];
    // A list of integers is a tensor with a size where the operator takes any type, and a parameter elsewhere.
    const Schema::Parameter *parameter = op.schema.input(use.index());
    bool isParameter = use.index() > 0 && fact.hasValues && parameter &&
                       parameter->constraint != op.schema.input(0)->constraint && parameter->name != "indices" &&
                       !op.node.is("Where");
    if (!fact.constant || fact.rank() == 0 || isParameter)
      continue;
    bool isList = fact.rank() == 1 && fact.hasValues && !variesByPosition(*fact.constant, 0);
    MutableArrayRef<Dim> shape = op.inference.arena().copy(fact.shape);
    for (auto [axis, size] : llvm::enumerate(shape))
      size = open(
          op, {.use = &use, .tensor = fact.constant, .index = axis, .number = size.offset(), .isSuspicious = !isList},
          guessJoinedSize(op, *fact.constant, axis));
    if (!product(shape).isConstant())
      fact = fact.typeAndShape();
    fact.shape = shape;
  }
}

bool SizeReader::isRegular(const Tensor &tensor, size_t axis) {
  auto [known, isNew] = isRegular_.try_emplace({&tensor, axis});
  if (isNew)
    known->second = isRegularAlong(tensor, axis);
  return known->second;
}

void SizeReader::require(const Requirement &requirement, const Verdict &verdict) {
  Dim first = requirement.left, second = requirement.right;
  if (requirement.relation == Requirement::Relation::AtMost ||
      (requirement.relation == Requirement::Relation::Divisible && !first.isConstant()))
    return;
  // A constant that can grow yields to a guess, and a guess to anything else.
  if (second.isConstant())
    std::swap(first, second);
  bool isPinned = verdict.kind == Verdict::Kind::Pinned;
  if (!meet(first, second, isPinned))
    meet(second, first, isPinned);
}

/// Takes an open size for the one that it has to equal. False if it is not open, or cannot be that.
bool SizeReader::meet(Dim size, Dim other, bool isPinned) {
  // A constant that could not grow may be a table that was cut to the traced size, so it refutes no guess.
  if (const OpenSize *fixed = other.isConstant() ? openSizeBehind(other) : nullptr; fixed && fixed->tensor)
    return false;
  OpenSize *behind = openSizeBehind(size);
  if (!behind || behind->hasMet || !(behind->isGuess || (isPinned && other.isSymbolic())) ||
      (behind->tensor && !isRegular(*behind->tensor, behind->index)) || !example_.learn(other, behind->number))
    return false;
  meetings_[{behind->use, behind->index}] = behind->size = other.withOrigin(0);
  behind->hasMet = true;
  isSettled_ = false;
  return true;
}

/// The fact, with the sizes that have been met since it was inferred.
Fact SizeReader::updated(OpContext &op, const Fact &fact) {
  auto update = [&](ArrayRef<Dim> sizes) {
    Shape current(sizes);
    for (Dim &size : current)
      if (const OpenSize *behind = openSizeBehind(size); behind && behind->hasMet)
        size = behind->size.withOrigin(size.origin());
    return ArrayRef<Dim>(op.inference.arena().copy(current));
  };
  if (isSettled_ || fact.sequence)
    return fact;
  Fact result = fact;
  result.values = update(fact.values);
  result.shape = update(fact.shape);
  if (!product(result.shape).isConstant() && (fact.hasValues || fact.constant))
    return result.typeAndShape();
  return result;
}

/// An open size that is combined with a weight's, or with any other static one, is static too.
void SizeReader::confirmStaticSizes(OpContext &op) {
  llvm::SmallDenseSet<int64_t> staticSizes;
  llvm::SmallDenseMap<int64_t, SmallVector<OpenSize *, 1>> unsure;
  auto forEachConstantSize = [&](auto visit) {
    for (const Fact &operand : operands_)
      for (auto [axis, size] : llvm::enumerate(operand.shape))
        if (size.isConstant() && size.offset() >= kSmallestTellingNumber && size.offset() < INT32_MAX)
          visit(operand.constant, axis, size.offset(), openSizeBehind(size));
  };
  forEachConstantSize([&](const Tensor *constant, size_t, int64_t number, OpenSize *behind) {
    if (behind && behind->isSuspicious)
      unsure[number].push_back(behind);
    else if (!constant)
      staticSizes.insert(number);
  });
  // Weights are read only where nothing else tells.
  forEachConstantSize([&](const Tensor *constant, size_t axis, int64_t number, OpenSize *behind) {
    if (constant && unsure[number].size() > (behind ? 1U : 0U) && !staticSizes.contains(number) &&
        !isRegular(*constant, axis))
      staticSizes.insert(number);
  });
  for (int64_t number : op.operandCount() > 1 ? staticSizes : llvm::SmallDenseSet<int64_t>())
    for (OpenSize *size : unsure.lookup(number))
      size->isSuspicious = false;
}

/// A Reshape of a static tensor restates its sizes, which are as open as they were.
void SizeReader::passOnOpenSizes(OpContext &op) {
  Shape shape(op.out().shape);
  for (Dim &size : shape)
    if (size.isConstant() && size != 1 && llvm::count(op.shape(0), size) == 1)
      size = *llvm::find(op.shape(0), size);
  if (op.out().ranked)
    op.setShape(shape);
}

} // namespace onnxlint::traced
