// The part of SizeReader for constants that it cannot read, but that are too like a traced size to be left alone.

#include "core/lint/rule.h"
#include "passes/traced_sizes/constant_pattern.h"
#include "passes/traced_sizes/size_reader.h"

#include <cmath>

namespace onnxlint::traced {
namespace {

constexpr StringRef kLikeTracedSize = "has a constant that may have been computed from it";

bool isWholeAndTelling(double number) {
  return number >= kSmallestTellingNumber && number < INT32_MAX && std::floor(number) == number;
}

/// Whether the node computes with or compares the numbers of its operands, or spreads one out.
bool combinesNumbers(const Node &node) {
  Operation operation = infoOf(*node.op).operation;
  return node.is("Expand") || (operation >= Operation::Choose && operation != Operation::Logic &&
                               operation != Operation::Power && !node.is("Concat") && !node.is("Clip"));
}

/// The one value that a constant holds throughout.
std::optional<double> uniformValue(const Tensor *tensor) {
  std::optional<SmallVector<double>> values =
      tensor ? readNumbers(*tensor, limits::kFoldedElements * 16) : std::nullopt;
  return values && !values->empty() && llvm::all_equal(*values) ? std::optional(values->front()) : std::nullopt;
}

/// Attention divides by the root of the size of a head, or both of its factors by the root of that.
bool isAttentionScale(OpContext &op, double number) {
  Shape features;
  for (const Use &use : op.node.operands) {
    llvm::append_range(features, op.shape(use.index()).take_back(2));
    if (const Node *source = use.value ? use.value->producer : nullptr; source && source->is("MatMul"))
      llvm::append_range(features, op.inference.instance()[source->operand(0)].shape.take_back());
  }
  return llvm::any_of(features, [&](Dim size) {
    return size.isConstant() && size.offset() > 1 && isScaleFor(number * number, size.offset());
  });
}

} // namespace

std::string Doubt::text() const {
  return str("{0} stays frozen, since {1} {2}", sizeOf(*axis), describe(*node), reason);
}

void SizeReader::doubt(const Node &node, Dim size, StringRef reason) {
  for (const Atom *axis : symbolsOf(size))
    if (example_.concerns(sizeOf(*axis)))
      doubts.push_back({axis, &node, reason});
}

void SizeReader::doubtNumber(const Node &node, int64_t number) {
  if (number >= kSmallestTellingNumber)
    for (const Atom *axis : seen_.axesTracedAt(number))
      doubts.push_back({axis, &node, kLikeTracedSize});
}

/// Arithmetic with the traced length of one of the tensor's own axes, as in `x / n` or `x * n ** -0.5`.
void SizeReader::doubtScales(OpContext &op) {
  const Node &node = op.node;
  SmallVector<double, 2> numbers;
  if (const Attribute *fill = node.is("ConstantOfShape") ? op.attribute("value") : nullptr)
    numbers.push_back(uniformValue(fill->asTensor()).value_or(0));
  else if (!combinesNumbers(node))
    return;
  Shape lengths(op.out().shape);
  for (const Use &use : node.operands) {
    lengths.push_back(counts_.lookup(use.value));
    // A constant that has been read has no fact of its own any more. One that has grown keeps its elements.
    const Fact &fact = op.in(use.index()).hasValues ? op.in(use.index()) : op.inference.instance()[use.value];
    bool isTarget = node.is("ConstantOfShape") || (node.is("Expand") && use.index() == 1);
    if (std::optional<double> value = fact.hasValues ? fact.scalar() : uniformValue(fact.constant); value && !isTarget)
      numbers.push_back(*value);
  }
  // What is divided may have lost the axis, as a maximum over it has.
  for (double number :
       node.is("Div") && isFloat(op.out().elem()) && !op.elements(0) ? numbers : SmallVector<double, 2>())
    if (isWholeAndTelling(number) && !isAttentionScale(op, number))
      unread_.push_back({&node, static_cast<int64_t>(number)});
  for (Dim length : lengths) {
    if (!length.isSymbolic() || !example_.concerns(length))
      continue;
    std::optional<int64_t> traced = example_.valueOf(length);
    for (double number : numbers) {
      bool isWhole = isWholeAndTelling(number);
      bool isLike = traced ? *traced > kSmallestTellingNumber && isScaleFor(number, *traced)
                           : isWhole && example_.allows(length, static_cast<int64_t>(number));
      if ((isLike || (isWhole && traced == static_cast<int64_t>(number))) && !isAttentionScale(op, number))
        doubt(node, length, kLikeTracedSize);
    }
  }
}

/// The operands and attributes that hold sizes which are never read.
void SizeReader::noteUnread(OpContext &op) {
  const Node &node = op.node;
  if (hasTrait(node, Trait::Pools))
    for (auto [index, window] : llvm::enumerate(op.intsAttribute("kernel_shape")))
      if (Dim length = op.dim(0, index + 2); window > 1 && example_.valueOf(length) == window)
        doubt(node, length, "has a window that was the whole axis");
  if (!node.is("Pad") && !node.is("TopK") && !node.is("OneHot") && !node.is("Trilu"))
    return;
  for (Dim entry : op.list(1, "pads").value_or(Shape()))
    if (entry.isConstant() && entry.offset() != INT64_MIN)
      unread_.push_back({&node, std::abs(entry.offset())});
}

void SizeReader::finish(const ShapeAnalysis &shapes) {
  for (const OpenSize &size : open_) {
    if (size.size.isSymbolic()) {
      readings.push_back({size.use, size.tensor, size.index, size.entry, size.entryFor(size.size)});
      continue;
    }
    if (!size.isSuspicious || size.number < kSmallestTellingNumber || size.number >= INT32_MAX)
      continue;
    SmallVector<int64_t> alike{size.number, size.number - 1, size.number + 1, size.number * 2};
    if (size.number % 2 == 0)
      alike.push_back(size.number / 2);
    llvm::erase_if(alike, [&](int64_t number) { return seen_.axesTracedAt(number).empty(); });
    if (!alike.empty() && (!size.tensor || isRegular(*size.tensor, size.index)))
      for (int64_t number : alike)
        doubtNumber(*size.use->user, number);
  }
  for (auto [node, number] : unread_)
    doubtNumber(*node, number);

  // Subgraphs and functions are not read at all.
  for (const Instance &instance : shapes.instances())
    forEachNode(*instance.function->body, [&](const Node &node) {
      for (const Use &use : node.graph->isMain() ? ArrayRef<Use>() : node.operands) {
        const Tensor *tensor = instance[use.value].constant;
        for (double value : instance[use.value].numbers(limits::kRank).value_or(SmallVector<double>()))
          if (tensor && isWholeAndTelling(value))
            doubtNumber(node, static_cast<int64_t>(value));
        for (auto [axis, length] : llvm::enumerate(tensor ? tensor->dims : ArrayRef<int64_t>()))
          if (!seen_.axesTracedAt(length).empty() && variesByPosition(*tensor, axis))
            doubtNumber(node, length);
      }
    });
}

} // namespace onnxlint::traced
