#include "passes/traced_sizes/constant_pattern.h"

#include "core/support/limits.h"

#include <cmath>
#include <numeric>

namespace onnxlint::traced {
namespace {

/// The elements of a tensor, addressed by their position in row-major order.
class Grid {
public:
  explicit Grid(const Tensor &tensor) : tensor(tensor) {
    values = readNumbers(tensor, limits::kInspectedElements * 16).value_or(SmallVector<double>());
    // A larger integer has been rounded.
    if (isInteger(tensor.elem) && llvm::any_of(values, [](double value) { return std::abs(value) >= 0x1p53; }))
      values.clear();
    strides.assign(tensor.dims.size(), 1);
    for (size_t axis = strides.size(); !values.empty() && axis-- > 1;)
      strides[axis - 1] = strides[axis] * tensor.dims[axis];
  }

  int64_t coordinate(int64_t flat, size_t axis) const { return flat / strides[axis] % tensor.dims[axis]; }

  /// The position that `flat` has with each of the axes at 0.
  int64_t atFront(int64_t flat, ArrayRef<size_t> axes) const {
    for (size_t axis : axes)
      flat -= coordinate(flat, axis) * strides[axis];
    return flat;
  }

  /// The step along `axis` from each element at the front of `axes`, if it is -1, 0 or 1 and the same all over `axes`.
  std::optional<SmallVector<double>> stepsAlong(size_t axis, ArrayRef<size_t> axes) const {
    auto stepFrom = [&](int64_t flat) {
      double from = values[flat], to = tensor.dims[axis] > 1 ? values[flat + strides[axis]] : from;
      return from == to ? 0 : to - from;
    };
    SmallVector<double> steps;
    for (int64_t flat = 0; flat < std::ssize(values); ++flat) {
      int64_t front = atFront(flat, axes);
      double step = stepFrom(front);
      if ((step != 0 && (std::abs(step) != 1 || tensor.elem == ElemType::Bool)) ||
          (coordinate(flat, axis) + 1 < tensor.dims[axis] && stepFrom(flat) != step))
        return std::nullopt;
      if (flat == front)
        steps.push_back(step);
    }
    return values.empty() ? std::nullopt : std::optional(steps);
  }

  /// The values below, on and above the diagonal of the last two axes, if the tensor has no others.
  SmallVector<double, 3> band() const {
    size_t rank = tensor.dims.size();
    if (values.empty() || rank < 2 || tensor.dims[rank - 2] < 2 || tensor.dims[rank - 1] < 2 ||
        tensor.dims[rank - 2] + tensor.dims[rank - 1] < 5)
      return {};
    SmallVector<double, 3> sides{values[strides[rank - 2]], values[0], values[1]};
    for (int64_t flat = 0; flat < std::ssize(values); ++flat)
      if (values[flat] !=
          sides[1 + std::clamp<int64_t>(coordinate(flat, rank - 1) - coordinate(flat, rank - 2), -1, 1)])
        return {};
    return sides;
  }

  const Tensor &tensor;
  /// Empty if they cannot be read.
  SmallVector<double> values;
  SmallVector<int64_t> strides;
};

bool hasSlope(ArrayRef<double> steps) {
  return llvm::any_of(steps, [](double step) { return step != 0; });
}

/// Finds the end of each ramp that does not move with the size. That is the corner nearest to zero: 0..5 and 1..6 keep
/// their start, -5..0 and 5..0 their end. With 6..11 or -2..2 both ends may move, and there is no telling.
bool chooseCorner(const Grid &grid, ArrayRef<size_t> axes, ConstantPattern &pattern) {
  constexpr double kFarthestFixedEnd = 2;
  constexpr size_t kMostRamps = 3;
  if (pattern.ramps.size() > kMostRamps)
    return false;
  double nearest = INFINITY;
  bool isTied = false;
  for (unsigned ends = 0; ends < 1U << pattern.ramps.size(); ++ends) {
    int64_t offset = 0;
    for (auto [index, ramp] : llvm::enumerate(pattern.ramps))
      offset += (ends >> index & 1) * (grid.tensor.dims[ramp.axis] - 1) * grid.strides[ramp.axis];
    SmallVector<double> corner;
    double distance = 0;
    for (int64_t flat = 0; flat < std::ssize(grid.values); ++flat)
      if (grid.atFront(flat, axes) == flat)
        distance = std::max(distance, std::abs(corner.emplace_back(grid.values[flat + offset])));
    // Distances between positions are 0 at two corners, and the same from either.
    isTied = (ends > 0 && distance == nearest && distance > 0) || (isTied && distance >= nearest);
    if (ends > 0 && distance >= nearest)
      continue;
    nearest = distance;
    pattern.corner = std::move(corner);
    for (auto [index, ramp] : llvm::enumerate(pattern.ramps))
      ramp.isFixedAtEnd = (ends >> index & 1) != 0;
  }
  return pattern.ramps.empty() || (!isTied && nearest <= kFarthestFixedEnd);
}

const Value *buildBand(Builder &builder, const ConstantPattern &pattern, ArrayRef<const Value *> sizes) {
  const Value *columns = builder.countUpTo(sizes.back());
  const Value *rows = builder.unsqueeze(builder.countUpTo(sizes[sizes.size() - 2]), 1);
  const Value *isAbove = builder.cast(builder.op("Greater", {columns, rows}), ElemType::Int64);
  const Value *isBelow = builder.cast(builder.op("Less", {columns, rows}), ElemType::Int64);
  const Value *side = builder.op("Add", {builder.op("Sub", {isAbove, isBelow}), builder.intScalar(1)});
  return builder.op("Gather", {builder.numbers(pattern.tensor->elem, 3, pattern.band), side});
}

/// corner + steps * position, summed over the ramps.
const Value *buildRamps(Builder &builder, const ConstantPattern &pattern, ArrayRef<const Value *> sizes) {
  using enum ElemType;
  ElemType elem = pattern.tensor->elem;
  // Runtimes have arithmetic for these types only.
  ElemType working = llvm::is_contained({Float, Double, Int32, Int64}, elem) ? elem : Float;
  const Value *total = builder.numbers(working, pattern.cornerShape, pattern.corner);
  for (const ConstantPattern::Ramp &ramp : pattern.ramps) {
    const Value *positions = builder.countUpTo(sizes[ramp.axis]);
    if (ramp.isFixedAtEnd)
      positions = builder.op("Sub", {positions, builder.op("Sub", {sizes[ramp.axis], builder.ints(1)})});
    SmallVector<int64_t> laterAxes(sizes.size() - ramp.axis - 1);
    std::iota(laterAxes.begin(), laterAxes.end(), 1);
    if (!laterAxes.empty())
      positions = builder.unsqueeze(positions, laterAxes);
    if (working != Int64)
      positions = builder.cast(positions, working);
    if (llvm::any_of(ramp.steps, [](double step) { return step != 1; }))
      positions = builder.op("Mul", {positions, builder.numbers(working, pattern.cornerShape, ramp.steps)});
    total = builder.op("Add", {total, positions});
  }
  return working == elem ? total : builder.cast(total, elem);
}

} // namespace

const Value *ConstantPattern::build(Builder &builder, ArrayRef<const Value *> sizes) const {
  assert(sizes.size() == tensor->dims.size());
  const Value *varying = !band.empty()    ? buildBand(builder, *this, sizes)
                         : !ramps.empty() ? buildRamps(builder, *this, sizes)
                         : corner.empty() ? builder.constant(tensor)
                                          : builder.numbers(tensor->elem, cornerShape, corner);
  return builder.op("Expand", {varying, builder.concat(sizes)});
}

std::optional<ConstantPattern> findPattern(const Tensor &tensor, ArrayRef<size_t> axes) {
  ConstantPattern pattern{.tensor = &tensor, .cornerShape = SmallVector<int64_t>(tensor.dims)};
  if (llvm::all_of(axes, [&](size_t axis) { return tensor.dims[axis] == 1; }))
    return pattern;
  Grid grid(tensor);
  for (size_t axis : axes) {
    pattern.cornerShape[axis] = 1;
    std::optional<SmallVector<double>> steps = grid.stepsAlong(axis, axes);
    if (!steps) {
      ConstantPattern matrix{.tensor = &tensor, .band = grid.band()};
      return matrix.band.empty() ? std::nullopt : std::optional(matrix);
    }
    if (hasSlope(*steps))
      pattern.ramps.push_back({.axis = axis, .steps = std::move(*steps)});
  }
  return chooseCorner(grid, axes, pattern) ? std::optional(pattern) : std::nullopt;
}

bool isRegularAlong(const Tensor &tensor, size_t axis) {
  if (tensor.dims[axis] == 1)
    return true;
  Grid grid(tensor);
  return grid.stepsAlong(axis, axis) || !grid.band().empty();
}

bool variesByPosition(const Tensor &tensor, size_t axis) {
  Grid grid(tensor);
  std::optional<SmallVector<double>> steps = grid.stepsAlong(axis, axis);
  return steps ? hasSlope(*steps) : !grid.band().empty();
}

} // namespace onnxlint::traced
