#include "passes/traced_sizes/frozen_sizes.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace onnxlint::traced {
namespace {

/// A walk reads a whole chain of constants. More are needed only where a later node explains an earlier constant.
constexpr unsigned kMostWalks = 16;

/// Exporters declare the example's sizes where they were not told that an axis is dynamic. Returns how many of the
/// declared sizes do not fit.
size_t learnFromDeclarations(const Instance &facts, Example &example) {
  const Graph &graph = *facts.function->body;
  size_t misfits = 0;
  for (const Declaration *entry : llvm::concat<const Declaration *const>(graph.outputs, graph.annotations)) {
    ArrayRef<Axis> axes = entry->shape().value_or(ArrayRef<Axis>());
    ArrayRef<Dim> shape = facts[entry->value].shape;
    for (auto [axis, size] : llvm::zip(axes.size() == shape.size() ? axes : ArrayRef<Axis>(), shape))
      misfits += axis.isStatic() && dependsOnInputsAlone(size) && !example.learn(size, *axis.size) ? 1 : 0;
  }
  return misfits;
}

/// What the output axis of a sign comes to.
Dim sizeAt(const Sign &sign, const ShapeAnalysis &shapes) {
  ArrayRef<Dim> shape = shapes.main()[sign.output].shape;
  return sign.axis < shape.size() ? shape[sign.axis] : Dim();
}

bool hasExtremum(Dim size) {
  bool found = false;
  rewrite(size, [&](const Atom &atom) {
    found |= atom.kind == Atom::Kind::Min || atom.kind == Atom::Kind::Max;
    return std::optional<Dim>();
  });
  return found;
}

} // namespace

FrozenSizes::FrozenSizes(AnalysisManager &analyses) {
  const auto &plain = analyses.get<ShapeAnalysis>();
  std::vector<Sign> signs = findSigns(plain);
  learnFrom(signs);
  size_t flawsAtFirst = learnFromDeclarations(plain.main(), example_) + plain.main().faults.size();
  bool isSettled = walkUntilSettled(analyses, signs);

  keepWhatStillShows(signs);
  // A right reading changes nothing at the example.
  Example tried = example_;
  if (!isSettled || learnFromDeclarations(shapes_->main(), tried) + shapes_->main().faults.size() > flawsAtFirst)
    for (auto [axis, reading] : firstReadings_)
      keepFrozen(sizeOf(*axis), *reading->use->user, "has a frozen size, but no reading of it suits the whole model");
  findPatterns(analyses.model().main().opset().value_or(0));
  keepAllIfOneWouldHide();
  chooseWhatToWrite();
}

/// Walks the graph until a walk learns nothing new. False if that does not happen.
bool FrozenSizes::walkUntilSettled(AnalysisManager &analyses, ArrayRef<Sign> signs) {
  const auto &plain = analyses.get<ShapeAnalysis>();
  Meetings meetings;
  for (unsigned walk = 1;; ++walk) {
    unsigned version = example_.version();
    SizeReader reader(example_, meetings);
    shapes_ = std::make_unique<ShapeAnalysis>(analyses, plain, reader);
    learnFrom(findSigns(*shapes_));
    for (const Sign &sign : signs)
      if (Dim size = sign.output ? sizeAt(sign, *shapes_) : Dim(); size.isConstant())
        reader.require({Requirement::Relation::Equal, size, sign.size}, {Verdict::Kind::Pinned});
    bool hasLearnt = example_.version() != version, isSettled = reader.isSettled() && !hasLearnt;
    if (isSettled || walk == kMostWalks) {
      reader.finish(*shapes_);
      record(reader);
      return isSettled;
    }
    // Constants may have met sizes that were themselves still frozen.
    if (hasLearnt)
      meetings.clear();
  }
}

/// A sign that contradicts the example teaches nothing, and is still there after the last walk.
void FrozenSizes::learnFrom(ArrayRef<Sign> signs) {
  for (const Sign &sign : signs) {
    example_.suspect(sign.size);
    for (const Atom *axis : symbolsOf(sign.size))
      axesWithSigns_.insert(axis);
    // The requirement says more than its verdict: height // 2 = 5 holds at two heights. A Reshape is left to the walk,
    // which knows more.
    if (sign.pin) {
      auto [left, right] = cancelCommonFactors(sign.pin->requirement.left, sign.pin->requirement.right);
      if (left.isConstant())
        std::swap(left, right);
      example_.learn(right.isConstant() ? left : left - right, right.constant().value_or(0));
    } else if (sign.output) {
      example_.learn(sign.size, *sign.number);
    }
  }
}

void FrozenSizes::record(SizeReader &reader) {
  for (const Doubt &doubt : reader.doubts)
    kept_.try_emplace(doubt.axis, doubt);
  llvm::stable_sort(reader.readings,
                    [](const Reading &a, const Reading &b) { return a.use->user->id < b.use->user->id; });
  for (const Reading &reading : reader.readings)
    operands_[reading.use].readings.push_back(reading);
  for (const auto &[use, operand] : operands_)
    for (const Reading &reading : operand.readings)
      for (const Atom *axis : symbolsOf(reading.meant))
        firstReadings_.try_emplace(axis, &reading);
}

/// What is frozen with every reading in place will stay so.
void FrozenSizes::keepWhatStillShows(ArrayRef<Sign> firstSigns) {
  constexpr StringRef kReason = "depends on a weight of that size, or on a constant that cannot be rebuilt";
  // The facts still hold a Reshape's old target.
  for (const Sign &sign : findSigns(*shapes_))
    if (sign.kind != Sign::Kind::Reshape || !readingOf(sign.node->operands[1]))
      keepFrozen(sign.size, *sign.node, kReason);
  for (const Sign &sign : firstSigns)
    if (sign.output && symbolsOf(sizeAt(sign, *shapes_)) != symbolsOf(sign.size))
      keepFrozen(sign.size, *sign.node, kReason);
}

/// An axis may have frozen constants and no sign of its own. If it is kept, freeing the others would take away the
/// model's last finding.
void FrozenSizes::keepAllIfOneWouldHide() {
  ArrayRef<const Atom *> axes = shapes_->inputAxes();
  const auto *hidden = llvm::find_if(axes, [&](const Atom *axis) {
    return kept_.contains(axis) && firstReadings_.contains(axis) && !axesWithSigns_.contains(axis);
  });
  if (hidden == axes.end())
    return;
  Doubt doubt = kept_.at(*hidden);
  for (const Atom *axis : axes)
    kept_.try_emplace(axis, doubt);
}

/// Says whether that is news.
bool FrozenSizes::keepFrozen(Dim size, const Node &node, StringRef reason) {
  size_t before = kept_.size();
  for (const Atom *axis : symbolsOf(size))
    kept_.try_emplace(axis, Doubt{axis, &node, reason});
  return kept_.size() > before;
}

void FrozenSizes::findPatterns(int64_t opset) {
  for (auto &[use, operand] : operands_) {
    const Tensor *tensor = operand.readings.front().tensor;
    if (tensor)
      operand.pattern = findPattern(*tensor, llvm::map_to_vector(operand.readings, std::mem_fn(&Reading::index)));
    for (const Reading &reading : operand.readings)
      if (tensor && !operand.pattern)
        keepFrozen(reading.meant, *use->user, "has a constant whose elements do not show how it grows");
      else if (opset < 7 || (opset < 9 && (tensor || hasExtremum(reading.meant))))
        keepFrozen(reading.meant, *use->user, "has a constant that cannot be computed at this opset");
  }
}

/// A size that mixes a freed axis with a kept one gets the traced number for the latter. If that number is not known,
/// both are kept.
void FrozenSizes::chooseWhatToWrite() {
  auto isKept = [&](const Atom *axis) { return kept_.contains(axis); };
  for (bool isStable = false; !std::exchange(isStable, true);)
    for (auto &[use, operand] : operands_) {
      operand.written.clear();
      for (const Reading &reading : operand.readings) {
        Dim size = rewrite(reading.meant, [&](const Atom &atom) -> std::optional<Dim> {
          if (!isKept(&atom) || llvm::is_contained(symbolsOf(reading.frozen), &atom))
            return std::nullopt;
          std::optional<int64_t> traced = example_.valueOf(sizeOf(atom));
          return traced ? Dim(*traced) : Dim();
        });
        if (llvm::all_of(symbolsOf(reading.meant), isKept))
          size = reading.frozen;
        else if (const Doubt *doubt = size.known() ? nullptr : doubtAbout(reading.meant))
          isStable &= !keepFrozen(reading.meant, *doubt->node, doubt->reason);
        operand.written.push_back(size);
      }
    }

  for (const auto &[use, operand] : operands_) {
    bool changes = false;
    for (auto [reading, size] : llvm::zip_equal(operand.readings, operand.written)) {
      assert(size.known());
      changes |= size != reading.frozen;
      for (const Atom *axis : symbolsOf(size))
        if (size != reading.frozen && !isKept(axis))
          freed_.insert(axis);
    }
    rewrittenCount_ += changes ? 1 : 0;
  }
}

const Reading *FrozenSizes::firstReading(Dim size) const {
  for (const Atom *axis : symbolsOf(size))
    if (const Reading *reading = firstReadings_.lookup(axis))
      return reading;
  return nullptr;
}

const Reading *FrozenSizes::readingOf(const Use &use) const {
  const auto *found = operands_.find(&use);
  return found == operands_.end() ? nullptr : &found->second.readings.front();
}

bool FrozenSizes::frees(Dim size) const {
  return llvm::any_of(symbolsOf(size), [&](const Atom *axis) { return freed_.contains(axis); });
}

const Doubt *FrozenSizes::doubtAbout(Dim size) const {
  for (const Atom *axis : symbolsOf(size))
    if (auto found = kept_.find(axis); found != kept_.end())
      return &found->second;
  return nullptr;
}

std::string FrozenSizes::describeRewrite() const {
  constexpr size_t kMostNamed = 4;
  auto names = llvm::map_range(freed_, [](const Atom *axis) { return sizeOf(*axis); });
  return str("compute {0} from {1}", counted(rewrittenCount_, "frozen constant"),
             freed_.size() > kMostNamed ? str("{0} axes", freed_.size()) : joined(names));
}

} // namespace onnxlint::traced
