#include "passes/opset/stable_forms.h"

#include "core/support/limits.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringSwitch.h>

#include <cfloat>

namespace onnxlint::opset {
namespace {

using Values = SmallVector<const Value *>;

/// Kernels compute 16-bit floats in float, where their squares and sums do not overflow.
ElemType workingType(const Draft &draft) {
  ElemType data = draft.fact(0).elem();
  bool stashesDouble = draft.intAttribute("stash_type", 0) == static_cast<int64_t>(ElemType::Double);
  return data == ElemType::Double || !isFloat(data) || stashesDouble ? ElemType::Double : ElemType::Float;
}

const Value *converted(Builder &builder, const Value *value, ElemType from, ElemType to) {
  return from == to ? value : builder.cast(value, to);
}

const Value *workingOperand(Builder &builder, const Draft &draft, ArrayRef<const Value *> operands, size_t index) {
  return converted(builder, operands[index], draft.fact(index).elem(), workingType(draft));
}

const Value *epsilonOf(Builder &builder, const Draft &draft, float otherwise) {
  const Attribute *given = draft.attribute("epsilon");
  return builder.scalar(workingType(draft), given ? given->asFloat() : otherwise);
}

/// Over all axes if none is listed.
const Value *reduced(Builder &builder, StringRef op, const Value *value, ArrayRef<int64_t> axes) {
  if (axes.empty())
    return builder.op(op, value);
  return op == "ReduceSum" ? builder.op(op, {value, builder.ints(axes)})
                           : builder.op(op, value, builder.rewriter().intsAttribute("axes", axes));
}

struct Moments {
  const Value *mean, *deviation, *variance;
};

/// ONNX takes the variance as E[x²] - E[x]², which for [1000, 1000.25] cancels to noise and may be negative. This
/// subtracts the mean first. It does so twice, since a small variance would magnify the first mean's rounding error.
Moments momentsOver(Builder &builder, const Value *data, ElemType elem, ArrayRef<int64_t> axes) {
  auto meanOf = [&](const Value *value) { return reduced(builder, "ReduceMean", value, axes); };
  const Value *mean = meanOf(data);
  const Value *rough = builder.op("Sub", {data, mean});
  const Value *deviation = builder.op("Sub", {rough, meanOf(rough)});
  return {mean, deviation, meanOf(builder.op("Pow", {deviation, builder.scalar(elem, 2)}))};
}

/// A scale or bias of LayerNormalization, ready to broadcast. ONNX Runtime also takes one of any shape that has as
/// many elements as the normalised axes, such as [20] for [4, 5].
const Value *layerWeight(Builder &builder, const Draft &draft, ArrayRef<const Value *> operands, size_t index,
                         ArrayRef<int64_t> axes) {
  const Value *weight = workingOperand(builder, draft, operands, index);
  ArrayRef<Dim> own = draft.fact(index).shape, normalised = draft.fact(0).shape.take_back(axes.size());
  if (own == normalised || (own.size() == 1 && axes.size() == 1) || draft.fact(index).elementCount() == 1)
    return weight;
  if (draft.fact(0).ranked && product(own) == product(normalised))
    return builder.op(
        "Reshape", {weight, builder.op("Shape", operands[0], builder.rewriter().intAttribute("start", axes.front()))});
  Draft::require(own.size() >= axes.size() || (draft.fact(0).ranked && product(normalised).isConstant()),
                 "its weights may be flattened");
  return weight;
}

Values layerNormalization(Builder &builder, const Draft &draft, const Schema & /*schema*/,
                          ArrayRef<const Value *> operands) {
  int64_t first = draft.intAttribute("axis", -1), end = 0;
  if (first >= 0 || draft.fact(0).ranked) {
    end = draft.rank(0);
    first += first < 0 ? end : 0;
    Draft::require(first >= 0, "its axis is out of range");
  }
  Draft::require(first < end && first >= -static_cast<int64_t>(limits::kRank), "its axis is out of range");
  SmallVector<int64_t> axes = llvm::to_vector(llvm::seq(first, end));
  ElemType working = workingType(draft);
  const Value *data = workingOperand(builder, draft, operands, 0);
  Moments moments = momentsOver(builder, data, working, axes);
  const Value *spread = builder.op("Sqrt", builder.op("Add", {moments.variance, epsilonOf(builder, draft, 1e-5F)}));
  const Value *result = builder.op("Div", {moments.deviation, spread});
  result = builder.op("Mul", {result, layerWeight(builder, draft, operands, 1, axes)});
  if (draft.has(2))
    result = builder.op("Add", {result, layerWeight(builder, draft, operands, 2, axes)});
  auto stash = static_cast<ElemType>(draft.intAttribute("stash_type", 1));
  const Value *inverseSpread = builder.op("Div", {builder.scalar(working, 1), spread});
  return {converted(builder, result, working, draft.fact(0).elem()), converted(builder, moments.mean, working, stash),
          converted(builder, inverseSpread, working, stash)};
}

Values groupNormalization(Builder &builder, const Draft &draft, const Schema &schema,
                          ArrayRef<const Value *> operands) {
  ElemType working = workingType(draft);
  const Value *data = workingOperand(builder, draft, operands, 0);
  auto scaleAndShift = [&](const Value *value, int64_t rank) {
    SmallVector<int64_t> alongAxisOne{-1};
    alongAxisOne.resize(std::max<int64_t>(rank - 1, 1), 1);
    for (auto [index, op] : {std::pair(1, "Mul"), std::pair(2, "Add")}) {
      const Value *weight = workingOperand(builder, draft, operands, index);
      value = builder.op(op, {value, builder.op("Reshape", {weight, builder.ints(alongAxisOne)})});
    }
    return value;
  };
  const Value *grouped = builder.op("Reshape", {data, builder.ints({0, draft.intAttribute("num_groups", 1), -1})});
  Moments moments = momentsOver(builder, grouped, working, 2);
  const Value *spread = builder.op("Sqrt", builder.op("Add", {moments.variance, epsilonOf(builder, draft, 1e-5F)}));
  const Value *result = builder.op("Div", {moments.deviation, spread});
  bool weighsGroups = schema.since < 21;
  if (weighsGroups)
    result = scaleAndShift(result, 3);
  result = builder.op("Reshape", {result, builder.op("Shape", data)});
  if (!weighsGroups)
    result = scaleAndShift(result, draft.rank(0));
  return {converted(builder, result, working, draft.fact(0).elem())};
}

Values meanVarianceNormalization(Builder &builder, const Draft &draft, const Schema & /*schema*/,
                                 ArrayRef<const Value *> operands) {
  constexpr std::array<int64_t, 3> kAllButChannels{0, 2, 3};
  ArrayRef<int64_t> axes = draft.attribute("axes") ? draft.attribute("axes")->ints() : kAllButChannels;
  ElemType working = workingType(draft);
  Moments moments = momentsOver(builder, workingOperand(builder, draft, operands, 0), working, axes);
  const Value *spread = builder.op("Add", {builder.op("Sqrt", moments.variance), epsilonOf(builder, draft, 1e-9F)});
  return {converted(builder, builder.op("Div", {moments.deviation, spread}), working, draft.fact(0).elem())};
}

/// ONNX squares in the data's type, and takes the root in float even of a double.
Values reduceL2(Builder &builder, const Draft &draft, const Schema & /*schema*/, ArrayRef<const Value *> operands) {
  const Value *data = workingOperand(builder, draft, operands, 0);
  Values squaresAndAxes(operands);
  squaresAndAxes.front() = builder.op("Mul", {data, data});
  const Value *sum = builder.op("ReduceSum", squaresAndAxes, draft.attributes);
  return {converted(builder, builder.op("Sqrt", sum), workingType(draft), draft.fact(0).elem())};
}

/// log(sum(exp(x - m))) + m, with the maximum as m, so that no exponential overflows.
Values reduceLogSumExp(Builder &builder, const Draft &draft, const Schema & /*schema*/,
                       ArrayRef<const Value *> operands) {
  std::optional<SmallVector<int64_t>> axes = draft.has(1) ? draft.fact(1).ints() : SmallVector<int64_t>();
  Draft::require(axes.has_value(), "ReduceMax takes computed axes only from opset 18");
  if (axes->empty() && draft.intAttribute("noop_with_empty_axes", 0) != 0)
    return {builder.op("Identity", operands[0])};
  ElemType working = workingType(draft);
  const Value *data = workingOperand(builder, draft, operands, 0);
  // An infinite shift would give inf - inf.
  double largest = working == ElemType::Float ? FLT_MAX : DBL_MAX;
  const Value *shift = builder.op("Clip", {reduced(builder, "ReduceMax", data, *axes),
                                           builder.scalar(working, -largest), builder.scalar(working, largest)});
  const Value *sum = reduced(builder, "ReduceSum", builder.op("Exp", builder.op("Sub", {data, shift})), *axes);
  const Value *result = builder.op("Add", {builder.op("Log", sum), shift});
  if (draft.intAttribute("keepdims", 1) == 0)
    result = axes->empty() ? builder.op("Squeeze", result) : builder.squeeze(result, *axes);
  return {converted(builder, result, working, draft.fact(0).elem())};
}

/// theta[:, :, 0] * x + theta[:, :, 1] * y + theta[:, :, 2], and likewise in three dimensions. ONNX's definition
/// squeezes a batch of 1 away, and divides by zero for an axis of one point.
Values affineGrid(Builder &builder, const Draft &draft, const Schema & /*schema*/, ArrayRef<const Value *> operands) {
  int64_t rank = draft.fact(1).elementCount().value_or(0) - 2;
  Draft::require(rank == 2 || rank == 3, "the rank of its grid is unknown");
  ElemType working = workingType(draft);
  auto number = [&](double value) { return builder.scalar(working, value); };
  // [batch, 1, ..., 1, rank, rank + 1]
  const Value *theta =
      builder.unsqueeze(workingOperand(builder, draft, operands, 0), llvm::to_vector(llvm::seq<int64_t>(1, rank + 1)));
  auto column = [&](int64_t index) {
    return builder.op("Gather", {theta, builder.intScalar(index)}, builder.rewriter().intAttribute("axis", rank + 2));
  };
  const Value *grid = column(rank);
  // The first coordinate runs along the last axis.
  for (int64_t coordinate = 0; coordinate < rank; ++coordinate) {
    const Value *length = builder.op("Gather", {operands[1], builder.ints(rank + 1 - coordinate)});
    const Value *points = builder.cast(length, working), *gaps = builder.op("Sub", {points, number(1)});
    // Counted back from 1, where the last point lies with align_corners, and else the far edge of its cell.
    const Value *behind = builder.op("Sub", {gaps, builder.cast(builder.countUpTo(length), working)});
    const Value *share = draft.intAttribute("align_corners", 0) != 0
                             ? builder.op("Div", {behind, builder.op("Max", {gaps, number(1)})})
                             : builder.op("Div", {builder.op("Add", {behind, number(0.5)}), points});
    const Value *position = builder.op("Sub", {number(1), builder.op("Mul", {share, number(2)})});
    position = builder.unsqueeze(position, llvm::to_vector(llvm::seq<int64_t>(1, coordinate + 2)));
    grid = builder.op("Add", {grid, builder.op("Mul", {position, column(coordinate)})});
  }
  return {converted(builder, grid, working, draft.fact(0).elem())};
}

/// [rows, 1, 1, K] @ [rows, selections, K, N]. ONNX expands the rows instead, and with no selections ONNX Runtime's
/// optimiser takes that Expand for one that does nothing.
Values groupedMatMul(Builder &builder, const Draft &draft, const Schema & /*schema*/,
                     ArrayRef<const Value *> operands) {
  const Value *weights = operands[1], *groups = operands[2];
  if (draft.intAttribute("transB", 0) != 0)
    weights = builder.op("Transpose", weights, builder.rewriter().intsAttribute("perm", {0, 2, 1}));
  const Value *products =
      builder.op("MatMul", {builder.unsqueeze(operands[0], {1, 2}), builder.op("Gather", {weights, groups})});
  const Value *result = builder.squeeze(products, 2);
  return {draft.has(3) ? builder.op("Add", {result, builder.op("Gather", {operands[3], groups})}) : result};
}

/// ceil((limit - start) / delta), for scalars that are int64 or floats. ONNX divides in float, where 2²⁵ + 1 is 2²⁵.
const Value *rangeLength(Builder &builder, ElemType elem, const Value *start, const Value *limit, const Value *delta) {
  auto asDouble = [&](const Value *value) { return converted(builder, value, elem, ElemType::Double); };
  const Value *whole = nullptr, *fraction = nullptr;
  if (isFloat(elem)) {
    const Value *steps = builder.op("Div", {builder.op("Sub", {asDouble(limit), asDouble(start)}), asDouble(delta)});
    whole = builder.cast(steps, ElemType::Int64);
    fraction = builder.op("Sub", {steps, builder.cast(whole, ElemType::Double)});
  } else {
    const Value *span = builder.op("Sub", {limit, start});
    whole = builder.op("Div", {span, delta});
    const Value *rest = builder.op("Sub", {span, builder.op("Mul", {whole, delta})});
    fraction = builder.op("Div", {asDouble(rest), asDouble(delta)});
  }
  const Value *roundsUp = builder.op("Greater", {fraction, builder.scalar(ElemType::Double, 0)});
  return builder.op("Add", {whole, builder.cast(roundsUp, ElemType::Int64)});
}

/// A Loop that adds `delta` again and again, as kernels do: for floats, start + i * delta rounds differently.
Values range(Builder &builder, const Draft &draft, const Schema & /*schema*/, ArrayRef<const Value *> operands) {
  using Role = Declaration::Role;
  ElemType elem = draft.fact(0).elem(), working = isFloat(elem) ? workingType(draft) : ElemType::Int64;
  auto scalarOperand = [&](size_t index) {
    const Value *value = converted(builder, operands[index], draft.fact(index).elem(), working);
    // ONNX Runtime also takes a list of one number.
    bool isScalar = draft.fact(index).ranked && draft.rank(index) == 0;
    return isScalar ? value : builder.op("Reshape", {value, builder.ints({})});
  };
  const Value *start = scalarOperand(0), *limit = scalarOperand(1), *delta = scalarOperand(2);

  Rewriter &rewriter = builder.rewriter();
  const Graph *body = &rewriter.addSubgraph(rewriter.model().main());
  rewriter.rename(*body, "step");
  auto declare = [&](Role role, const Value *value, ElemType type) {
    Type scalar{.kind = Type::Kind::Tensor, .elem = type, .shape = ArrayRef<Axis>()};
    rewriter.declare(*body, role, *value, rewriter.arena().make(scalar));
    return value;
  };
  auto input = [&](StringRef name, ElemType type) {
    return declare(Role::Input, &rewriter.addValue(*body, rewriter.freshName(name)), type);
  };
  input("iteration", ElemType::Int64);
  const Value *goOn = input("go_on", ElemType::Bool), *current = input("current", working);
  Builder step = Builder::atEnd(rewriter, *body, "step");
  declare(Role::Output, step.op("Identity", goOn), ElemType::Bool);
  declare(Role::Output, step.op("Add", {current, delta}), working);
  declare(Role::Output, step.op("Identity", current), working);

  const Value *last =
      builder.op("Loop", {rangeLength(builder, working, start, limit, delta), builder.scalar(ElemType::Bool, 1), start},
                 rewriter.attribute("body", AttrKind::Graph, ArrayRef(body)));
  const Value *all = &rewriter.addValue(*last->graph, rewriter.freshName("range"));
  rewriter.setResults(*last->producer, {last, all});
  return {converted(builder, all, working, elem)};
}

} // namespace

bool hasUnstableDefinition(StringRef op) {
  return llvm::is_contained({"AffineGrid", "GroupNormalization", "LayerNormalization", "MeanVarianceNormalization",
                             "Range", "ReduceLogSumExp", "Softplus"},
                            op);
}

StableForm stableFormOf(StringRef op) {
  return llvm::StringSwitch<StableForm>(op)
      .Case("AffineGrid", affineGrid)
      .Case("GroupedMatMul", groupedMatMul)
      .Case("GroupNormalization", groupNormalization)
      .Case("LayerNormalization", layerNormalization)
      .Case("MeanVarianceNormalization", meanVarianceNormalization)
      .Case("Range", range)
      .Case("ReduceL2", reduceL2)
      .Case("ReduceLogSumExp", reduceLogSumExp)
      .Default(nullptr);
}

} // namespace onnxlint::opset
