#include "passes/opset/steps.h"

#include "core/analysis/declared_type.h"
#include "core/support/limits.h"

#include <llvm/ADT/Sequence.h>

#include <cmath>

namespace onnxlint::opset {
namespace {

void attributeToOperand(Draft &draft, StringRef name, size_t index) {
  // An empty list means the same as none.
  if (std::optional<Attribute> list = draft.take(name);
      list && (list->count > 0 || (name != "axes" && name != "split") || draft.op == "Unsqueeze"))
    draft.setInts(index, list->ints());
}

void operandToAttribute(Draft &draft, size_t index, StringRef name) {
  if (draft.has(index))
    draft.set<int64_t>(name, AttrKind::Ints, draft.takeInts(index));
}

void axesToOperand(Draft &draft) { attributeToOperand(draft, "axes", 1); }

void axesToAttribute(Draft &draft) {
  operandToAttribute(draft, 1, "axes");
  if (draft.attribute("axes") && draft.attribute("axes")->count == 0) {
    Draft::require(draft.op.starts_with("Reduce"), "its list of axes is empty");
    draft.take("axes");
  }
  if (draft.attribute("axes"))
    draft.take("noop_with_empty_axes");
}

void floatToOperand(Draft &draft, StringRef name, size_t index, ElemType elem) {
  if (std::optional<Attribute> value = draft.take(name)) {
    Draft::require(isPlainNumber(elem), "the type of its data is unknown");
    Draft::require(isFloat(elem) || std::trunc(value->asFloat()) == value->asFloat(),
                   "its integer data cannot hold the fraction in its attribute");
    draft.setOperand(index, makeNumberTensor(draft.arena, elem, {}, value->asFloat()));
  }
}

void operandToFloat(Draft &draft, size_t index, StringRef name) {
  if (!draft.has(index))
    return;
  double value = draft.takeNumbers(index).front();
  Draft::require(static_cast<float>(value) == value, "an attribute cannot hold its constant exactly");
  draft.setFloat(name, static_cast<float>(value));
}

/// Lines operand 1 up with the axes of operand 0 that start at `axis`.
void alignOperand(Draft &draft, int64_t axis) {
  int64_t rank = draft.rank(1), missing = draft.rank(0) - rank - (axis < 0 ? axis + draft.rank(0) : axis);
  Draft::require(missing >= 0 && missing <= draft.rank(0), "its axis does not fit its operands");
  if (missing > 0 && draft.fact(1).elementCount() != 1)
    draft.finishers.emplace_back([=](Rewriter &rewriter, const Node &node) {
      wrapOperand(rewriter, node, 1, [&](Builder &builder, const Value *value) {
        return builder.unsqueeze(value, llvm::to_vector(llvm::seq(rank, rank + missing)));
      });
    });
}

void dropBroadcastFlag(Draft &draft) {
  draft.take("broadcast");
  if (std::optional<Attribute> axis = draft.take("axis"))
    alignOperand(draft, axis->asInt());
}

void slopePerChannel(Draft &draft) {
  if (draft.fact(1).elementCount() != 1 && draft.rank(1) == 1 && draft.rank(0) > 1)
    alignOperand(draft, 1);
}

void dropTestFlag(Draft &draft) {
  Draft::require(draft.intAttribute("is_test", 0) != 0 ||
                     (draft.op == "BatchNormalization" && draft.node.results.size() > 1),
                 "it is in training mode");
  draft.take("is_test");
}

void requireEqualShapes(Draft &draft) {
  for (size_t index = 1; index < draft.operands.size(); ++index)
    Draft::require(draft.fact(0).ranked && draft.fact(index).ranked && draft.fact(index).shape == draft.fact(0).shape,
                   "opset 7 does not broadcast here");
}

void countAxesFromFront(Draft &draft) {
  for (StringRef name : {"axis", "axes"}) {
    const Attribute *given = draft.attribute(name);
    // Runtimes take negative axes at any opset, so an unknown rank is no reason to refuse.
    if (!given || !draft.fact(0).ranked || llvm::none_of(given->ints(), [](int64_t axis) { return axis < 0; }))
      continue;
    SmallVector<int64_t> axes(given->ints());
    bool addsAxes = draft.op == "Unsqueeze" || draft.op == "OneHot";
    for (int64_t &axis : axes)
      axis += axis >= 0 ? 0 : draft.rank(0) + (addsAxes ? std::ssize(axes) : 0);
    draft.set<int64_t>(name, given->stored, axes);
  }
}

void sliceToOperands(Draft &draft) {
  for (auto [index, name] : llvm::enumerate(std::array{"starts", "ends", "axes"}))
    attributeToOperand(draft, name, index + 1);
}

void sliceToAttributes(Draft &draft) {
  if (draft.has(4))
    Draft::require(llvm::all_of(draft.takeInts(4), [](int64_t step) { return step == 1; }), "opset 9 has no steps");
  for (auto [index, name] : llvm::enumerate(std::array{"starts", "ends", "axes"}))
    operandToAttribute(draft, index + 1, name);
  countAxesFromFront(draft);
}

/// The mask has the data's type before opset 10, and is bool from then on.
template <bool ToBool> void retypeMask(Draft &draft) {
  const Value *mask = draft.node.result(1);
  if (!mask || (!mask->isUsed() && !mask->firstDeclaration))
    return;
  ElemType expected = ToBool ? draft.fact(0).elem() : ElemType::Bool;
  Draft::require(isKnown(expected), "the type of its data is unknown");
  draft.finishers.emplace_back([=](Rewriter &rewriter, const Node &node) { castResult(rewriter, node, 1, expected); });
}

void requireUnusedMask(Draft &draft) {
  const Value *mask = draft.node.result(1);
  Draft::require(!mask || !mask->isUsed(), "its mask is used, which is all true from opset 12 but unspecified before");
}

void dropoutToOperands(Draft &draft) {
  requireUnusedMask(draft);
  floatToOperand(draft, "ratio", 1, ElemType::Float);
}

void dropoutToAttributes(Draft &draft) {
  requireUnusedMask(draft);
  if (draft.has(2))
    Draft::require(draft.takeInts(2) == SmallVector<int64_t>{0}, "opset 11 has no training mode");
  draft.take("seed");
  // Outside training the ratio has no effect, so rounding it does no harm.
  if (draft.has(1))
    draft.setFloat("ratio", static_cast<float>(draft.takeNumbers(1).front()));
}

void addZeroBias(Draft &draft) {
  if (draft.has(2))
    return;
  Draft::require(isPlainNumber(draft.fact(0).elem()), "the type of its data is unknown");
  draft.setOperand(2, makeNumberTensor(draft.arena, draft.fact(0).elem(), 1, 0.0));
}

void constantToTensor(Draft &draft) {
  for (StringRef name : {"value_int", "value_ints", "value_float", "value_floats", "value_string", "value_strings"})
    if (std::optional<Attribute> value = draft.take(name))
      draft.set<const Tensor *>("value", AttrKind::Tensor, tensorIn(*value, draft.arena));
}

void requirePerTensor(Draft &draft) {
  Draft::require(draft.fact(1).elementCount() == 1, "it has a scale for each channel, which needs opset 13");
  draft.take("axis");
}

void requireOneResult(Draft &draft) {
  Draft::require(draft.node.results.size() == 1, "it is in training mode, whose results differ");
}

void shapeToGather(Draft &draft) {
  if (!draft.attribute("start") && !draft.attribute("end"))
    return;
  int64_t rank = draft.rank(0);
  auto clamp = [&](int64_t index) { return std::clamp<int64_t>(index < 0 ? index + rank : index, 0, rank); };
  int64_t start = clamp(draft.intAttribute("start", 0)), end = std::max(start, clamp(draft.intAttribute("end", rank)));
  draft.take("start");
  draft.take("end");
  draft.finishers.emplace_back([=](Rewriter &rewriter, const Node &node) {
    wrapResult(rewriter, node, 0, [&](Builder &builder, const Value *all) {
      return builder.op("Gather", {all, builder.ints(llvm::to_vector(llvm::seq(start, end)))});
    });
  });
}

void splitStatesCount(Draft &draft) {
  if (!draft.has(1))
    draft.setInt("num_outputs", std::ssize(draft.node.results));
}

void splitStatesSizes(Draft &draft) {
  if (!draft.take("num_outputs"))
    return;
  int64_t count = std::ssize(draft.node.results), axis = draft.intAttribute("axis", 0), rank = draft.rank(0);
  Draft::require(axis >= -rank && axis < rank, "its axis is out of range");
  Dim whole = draft.fact(0).shape[axis < 0 ? axis + rank : axis];
  if (exactDiv(whole, count).known())
    return;
  Draft::require(whole.isConstant(), "the parts may be uneven, which older opsets must list");
  SmallVector<int64_t> sizes(count, ceilDiv(whole, count).offset());
  sizes.back() = whole.offset() - sizes.front() * (count - 1);
  draft.setInts(1, sizes);
}

void renameMode(Draft &draft, StringRef from, StringRef to) {
  if (draft.stringAttribute("mode", "") == from)
    draft.setString("mode", to);
}

void groupsToChannels(Draft &draft) {
  int64_t groups = draft.intAttribute("num_groups", 0);
  Dim repeats = draft.rank(0) > 1 ? exactDiv(draft.fact(0).shape[1], groups) : Dim();
  Draft::require(repeats.isConstant(), "its channel count is unknown");
  // Opset 18 computes in the data's type, and 21 in float unless it is told otherwise.
  if (draft.fact(0).elem() == ElemType::Double)
    draft.setInt("stash_type", static_cast<int64_t>(ElemType::Double));
  if (repeats == 1)
    return;
  draft.changesMeaning = true;
  draft.finishers.emplace_back([groups, count = repeats.offset()](Rewriter &rewriter, const Node &node) {
    for (size_t index : {1, 2})
      wrapOperand(rewriter, node, index, [&](Builder &builder, const Value *perGroup) {
        // One number may stand for all groups.
        const Value *column = builder.op("Reshape", {perGroup, builder.ints({-1, 1})});
        return builder.op("Reshape", {builder.op("Expand", {column, builder.ints({groups, count})}), builder.ints(-1)});
      });
  });
}

void requireBranchesOfOneShape(Draft &draft) {
  SmallVector<const Graph *, 2> branches = draft.node.subgraphs();
  Draft::require(branches.size() == 2, "it does not have two branches");
  for (auto [one, other] : llvm::zip(branches.front()->outputs, branches.back()->outputs)) {
    Fact a = draft.factOf(*one->value), b = draft.factOf(*other->value);
    auto mayBeEqual = [](Dim x, Dim y) { return !x.isConstant() || !y.isConstant() || x == y; };
    Draft::require(!a.ranked || !b.ranked || std::ranges::equal(a.shape, b.shape, mayBeEqual),
                   "its branches give different shapes, which needs opset 11");
  }
}

/// ONNX Runtime's Scan needs the rank of each output of its body. Before opset 14, ONNX's inference loses the rank at
/// a Reshape to a computed shape.
void declareBodyRanks(Draft &draft) {
  for (const Graph *body : draft.node.subgraphs())
    for (const Declaration *output : body->outputs) {
      Fact fact = draft.factOf(*output->value);
      if (output->shape() || !fact.ranked || !fact.type.isTensor())
        continue;
      Type type = typeFor(fact, draft.arena, [](Dim, Arena &) { return Axis{}; });
      draft.finishers.emplace_back([=](Rewriter &rewriter, const Node &) { rewriter.setType(*output, type); });
    }
}

/// A mask that is shorter than the keys is broadcast at opset 23, if it has length 1, and padded from 24. ONNX
/// Runtime's kernel takes neither, so a dynamic length is no reason to refuse.
template <bool IsUp> void requireFullMask(Draft &draft) {
  constexpr size_t kKey = 1, kMask = 3, kPastKey = 4;
  auto lengthOf = [&](size_t index) {
    return draft.fact(index).rank() >= 2 ? draft.fact(index).shape.end()[-2] : Dim();
  };
  Dim keys = lengthOf(kKey) + (draft.has(kPastKey) ? lengthOf(kPastKey) : 0);
  Dim mask = draft.fact(kMask).shape.empty() ? Dim() : draft.fact(kMask).shape.back();
  Draft::require(!(IsUp ? mask == 1 : mask.isConstant()) || mask == keys,
                 "its mask may be shorter than its keys, which opset 23 broadcasts and opset 24 pads");
}

/// Opset 22 drops a ceil_mode window that would start in the padding at the end.
void requireNoWindowInPadding(Draft &draft) {
  if (draft.intAttribute("ceil_mode", 0) == 0)
    return;
  auto list = [&](StringRef name) {
    return draft.attribute(name) ? draft.attribute(name)->ints() : ArrayRef<int64_t>();
  };
  ArrayRef<int64_t> kernel = list("kernel_shape");
  auto entry = [&](StringRef name, size_t index, int64_t otherwise) {
    return Dim(index < list(name).size() ? list(name)[index] : otherwise);
  };
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    Dim size = axis + 2 < draft.fact(0).rank() ? draft.fact(0).shape[axis + 2] : Dim(),
        stride = entry("strides", axis, 1);
    Dim reach = (Dim(kernel[axis]) - 1) * entry("dilations", axis, 1) + 1,
        after = entry("pads", axis + kernel.size(), 0);
    Dim used = size + entry("pads", axis, 0), lastStart = ceilDiv(used + after - reach, stride) * stride;
    Draft::require(provablyAtMost(after + stride, reach) || provablyAtMost(lastStart + 1, used),
                   "its last ceil_mode window may start in the padding, which opset 22 drops");
  }
}

void requireNoSaturationToFnuz(Draft &draft) {
  auto to = draft.op == "Cast" ? static_cast<ElemType>(draft.intAttribute("to", 0)) : draft.fact(1).elem();
  Draft::require((to != ElemType::Float8E4M3FNUZ && to != ElemType::Float8E5M2FNUZ) ||
                     draft.intAttribute("saturate", 1) == 0,
                 "infinity saturates to NaN before opset 24, and to the largest number from then on");
}

template <class... Words> void refuseValue(Draft &draft, StringRef name, Words... words) {
  StringRef value = draft.stringAttribute(name, "");
  if (((value == words) || ...))
    Draft::refuse((name + " = \"" + value + "\" does not exist there").str());
}

constexpr StringRef kReductions =
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSumSquare";
void refuseScan(Draft & /*draft*/) { Draft::refuse("Scan has a batch axis in opset 8 and none after"); }

} // namespace

void hoistIfTooNew(Rewriter &rewriter, const Node &constant) {
  const Tensor *tensor = constant.attribute("value") ? constant.attribute("value")->asTensor() : nullptr;
  const Value *result = constant.result();
  if (constant.function().opset() >= 9 || !tensor || isFloat(tensor->elem) || !result || result->isOutput() ||
      rewriter.model().irVersion < 4 || !constant.function().isMain)
    return;
  rewriter.erase(constant);
  rewriter.setInitializer(*result, *tensor);
}

ArrayRef<Step> steps() {
  static constexpr Step kSteps[] = {
      {4, "Concat", [](Draft &draft) { draft.setInt("axis", draft.intAttribute("axis", 1)); }, nullptr},
      {5, "Reshape", [](Draft &draft) { attributeToOperand(draft, "shape", 1); }, nullptr},
      {6, "Tile", [](Draft &) { Draft::refuse("Tile took other operands before opset 6"); }, nullptr},
      {7, "Add And Div Equal Gemm Greater Less Mul Or Pow Sub Xor", dropBroadcastFlag, nullptr},
      {7, "PRelu", slopePerChannel, nullptr},
      {7, "BatchNormalization Dropout", dropTestFlag, nullptr},
      {7, "GRU LSTM RNN", [](Draft &draft) { draft.take("output_sequence"); }, nullptr},
      {8, "Max Mean Min Sum", nullptr, requireEqualShapes},
      {9, "BatchNormalization",
       [](Draft &draft) {
         Draft::require(draft.intAttribute("spatial", 1) == 1, "spatial = 0 has no later form");
         draft.take("spatial");
       },
       nullptr},
      {9, "Constant", nullptr,
       [](Draft &draft) {
         if (draft.node.result() && !isFloat(draft.factOf(*draft.node.result()).elem()))
           draft.finishers.emplace_back(hoistIfTooNew);
       }},
      {9, "Scan", refuseScan, refuseScan},
      {9, "Upsample", upsampleScalesToOperand, upsampleScalesToAttribute},
      {10, "Upsample", upsampleToResize, nullptr},
      {10, "Resize", nullptr, resizeToUpsample},
      {10, "Slice", sliceToOperands, sliceToAttributes},
      {10, "TopK", [](Draft &draft) { attributeToOperand(draft, "k", 1); },
       [](Draft &draft) { draft.set<int64_t>("k", AttrKind::Int, ArrayRef<int64_t>(draft.takeInts(1)).take_front()); }},
      {10, "Dropout", retypeMask<true>, retypeMask<false>},
      {11, "Clip",
       [](Draft &draft) {
         floatToOperand(draft, "min", 1, draft.fact(0).elem());
         floatToOperand(draft, "max", 2, draft.fact(0).elem());
       },
       [](Draft &draft) {
         // An omitted attribute clips to the range of float.
         Draft::require(draft.fact(0).elem() != ElemType::Double || (draft.has(1) && draft.has(2)),
                        "opset 10 would clip doubles to the range of float");
         operandToFloat(draft, 1, "min");
         operandToFloat(draft, 2, "max");
         const Attribute *low = draft.attribute("min"), *high = draft.attribute("max");
         Draft::require(!low || !high || low->asFloat() <= high->asFloat(), "its minimum is above its maximum");
       }},
      {11, "Pad",
       [](Draft &draft) {
         attributeToOperand(draft, "pads", 1);
         if (draft.attribute("value") && draft.attribute("value")->asFloat() == 0)
           draft.take("value");
         floatToOperand(draft, "value", 2, draft.fact(0).elem());
       },
       [](Draft &draft) {
         operandToAttribute(draft, 1, "pads");
         operandToFloat(draft, 2, "value");
       }},
      {11, "Resize", resizeGainsModes, resizeLosesModes},
      {11, "Scatter", [](Draft &draft) { draft.op = "ScatterElements"; }, nullptr},
      {11, "ScatterElements", nullptr,
       [](Draft &draft) {
         countAxesFromFront(draft);
         draft.op = "Scatter";
       }},
      {11, "If", nullptr, requireBranchesOfOneShape},
      {11, "OneHot", nullptr,
       [](Draft &draft) {
         SmallVector<double> indices =
             draft.fact(0).numbers(limits::kInspectedElements).value_or(SmallVector<double>());
         Draft::require(llvm::none_of(indices, [](double index) { return index < 0; }),
                        "opset 10 has no negative indices");
         countAxesFromFront(draft);
       }},
      {11, "Gemm", nullptr, addZeroBias},
      {11, kReductions, nullptr, countAxesFromFront},
      {11,
       "ArgMax ArgMin Compress Concat Flatten Gather Hardmax LogSoftmax ReduceSum Softmax Split Squeeze TopK Unsqueeze",
       nullptr, countAxesFromFront},
      {12, "Dropout", dropoutToOperands, dropoutToAttributes},
      {12, "Constant", nullptr, constantToTensor},
      {13, "Softmax LogSoftmax Hardmax", softmaxOverOneAxis, softmaxOverTrailingAxes},
      {13, "Squeeze Unsqueeze ReduceSum", axesToOperand, axesToAttribute},
      {13, "Split", [](Draft &draft) { attributeToOperand(draft, "split", 1); },
       [](Draft &draft) { operandToAttribute(draft, 1, "split"); }},
      {13, "Resize", [](Draft &draft) { refuseValue(draft, "coordinate_transformation_mode", "tf_half_pixel_for_nn"); },
       nullptr},
      {13, "Resize", resizeOmitsEmptyOperands, resizeNeedsAllOperands},
      {13, "QuantizeLinear DequantizeLinear", nullptr, requirePerTensor},
      {14, "BatchNormalization", requireOneResult, requireOneResult},
      {14, "Reshape", nullptr, dropAllowZero},
      {14, "Scan", nullptr, declareBodyRanks},
      {15, "Shape", nullptr, shapeToGather},
      {16, "RoiAlign",
       [](Draft &draft) {
         draft.changesMeaning = !draft.attribute("coordinate_transformation_mode");
         if (draft.changesMeaning)
           draft.setString("coordinate_transformation_mode", "output_half_pixel");
       },
       [](Draft &draft) {
         Draft::require(draft.stringAttribute("coordinate_transformation_mode", "") == "output_half_pixel",
                        "opset 15 does not shift by half a pixel");
         draft.take("coordinate_transformation_mode");
       }},
      {18, kReductions, axesToOperand, axesToAttribute},
      {18, "Split", splitStatesCount, splitStatesSizes},
      {18, "ScatterElements ScatterND", nullptr, [](Draft &draft) { refuseValue(draft, "reduction", "max", "min"); }},
      {19, "Pad", nullptr, [](Draft &draft) { refuseValue(draft, "mode", "wrap"); }},
      {19, "Resize", nullptr,
       [](Draft &draft) { refuseValue(draft, "coordinate_transformation_mode", "half_pixel_symmetric"); }},
      {20, "DFT",
       [](Draft &draft) {
         if (draft.has(2))
           return;
         draft.changesMeaning = !draft.attribute("axis") && draft.fact(0).rank() != 3;
         draft.setOperand(2, makeIntTensor(draft.arena, ElemType::Int64, {}, draft.intAttribute("axis", 1)));
         draft.take("axis");
       },
       [](Draft &draft) {
         int64_t axis = draft.has(2) ? static_cast<int64_t>(draft.takeNumbers(2).front()) : -2;
         draft.setInt("axis", axis < 0 ? axis + draft.rank(0) : axis);
       }},
      {20, "GridSample",
       [](Draft &draft) {
         renameMode(draft, "bilinear", "linear");
         renameMode(draft, "bicubic", "cubic");
       },
       [](Draft &draft) {
         Draft::require(draft.rank(0) == 4, "opset 19 samples only images");
         renameMode(draft, "linear", "bilinear");
         renameMode(draft, "cubic", "bicubic");
       }},
      {21, "GroupNormalization", groupsToChannels,
       [](Draft &) { Draft::refuse("opset 20 has a scale for each group, not each channel"); }},
      {22, "AveragePool LpPool MaxPool", requireNoWindowInPadding, requireNoWindowInPadding},
      {24, "Attention", requireFullMask<true>, requireFullMask<false>},
      {24, "Cast CastLike", requireNoSaturationToFnuz, requireNoSaturationToFnuz},
      {28, "Mod", nullptr,
       [](Draft &draft) {
         Draft::require(isInteger(draft.fact(0).elem()) || draft.intAttribute("fmod", 0) == 1,
                        "opset 27 needs fmod = 1 for floats");
       }},
      {29, "Gemm", nullptr,
       [](Draft &draft) { Draft::require(draft.rank(0) == 2, "opset 28 multiplies only matrices"); }},
      {29, "MeanVarianceNormalization", nullptr,
       [](Draft &) { Draft::refuse("before opset 29 ONNX Runtime adds no epsilon, and divides 0 by 0"); }},
      {29, "ScatterElements ScatterND", nullptr, [](Draft &draft) { refuseValue(draft, "reduction", "mean"); }},
      {29, "HammingWindow",
       [](Draft &draft) {
         draft.changesMeaning = true;
         draft.setFloat("alpha", 25.0F / 46);
         draft.setFloat("beta", 21.0F / 46);
       },
       [](Draft &draft) {
         std::optional<Attribute> alpha = draft.take("alpha"), beta = draft.take("beta");
         Draft::require(alpha && beta && alpha->asFloat() == 25.0F / 46 && beta->asFloat() == 21.0F / 46,
                        "opset 28 has other coefficients");
       }},
  };
  return kSteps;
}

} // namespace onnxlint::opset
