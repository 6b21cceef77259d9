#include "passes/precision/widening.h"

#include "passes/retyping/casts.h"

#include <llvm/ADT/MapVector.h>

namespace onnxlint {
namespace {

struct WideNode {
  ElemType wide;
  SmallVector<size_t, 2> operands;
  /// Undefined if the result's type does not follow, as a comparison's does not.
  ElemType narrowResult;
};
using Region = llvm::MapVector<const Node *, WideNode>;

ElemType widerThan(ElemType elem) {
  if (isFloat(elem))
    return traits(elem).bits < 32 ? ElemType::Float : elem == ElemType::Float ? ElemType::Double : ElemType::Undefined;
  return traits(elem).bits < 16 ? ElemType::Int32 : traits(elem).bits < 64 ? ElemType::Int64 : ElemType::Undefined;
}

bool isBeyond(ElemType elem, double exact) {
  Range type = Range::ofType(elem);
  return isFloat(elem) ? std::isinf(roundTo(elem, exact)) : exact < type.low || exact > type.high;
}

bool readsLastDigit(const Node &node) {
  return node.is("Cast") || hasTrait(node, Trait::Jumps) || operationOf(node) == Operation::Compare;
}

/// Grows a region from the node at fault, through every value that the narrow type would spoil:
///
///     Pow -> ReduceMean -> Add -> Sqrt -> Div        for x = 300 in float16
///     90000  90000         90000  300                so the region ends with Sqrt
class RegionFinder {
public:
  RegionFinder(AnalysisManager &analyses, const Loss &loss)
      : facts_(analyses.get<ShapeAnalysis>().main()), operators_(analyses.get<OperatorAnalysis>()),
        trials_(analyses.get<Trials>()), loss_(loss), wide_(widerThan(loss.elem)) {}

  /// Returns why there is none, or else nothing.
  std::string grow(Region &region) {
    constexpr size_t kLargestRegion = 64;
    if (!loss_.node->function().isMain)
      return "the node is in a function; inline it with --passes=inline-functions";
    if (!isKnown(wide_) || !add(region, *loss_.node, std::nullopt))
      return "no wider type would do";
    for (size_t next = 0; next < region.size(); ++next) {
      const Value *result = region.begin()[next].first->result();
      if (!isKnown(region.begin()[next].second.narrowResult))
        continue;
      if (anySample(result, [&](const Sample &sample) { return isFloat(wide_) && isBeyond(wide_, sample.exact); }))
        return str("{0} cannot hold the number either", wide_);
      // Where the number can no longer be followed, it may be as large as ever.
      bool isOpen = loss_.kind != Loss::Kind::Inexact && loss_.kind != Loss::Kind::Underflow &&
                    !hasTrait(*result->producer, Trait::Squashes) && isLostTrackOf(*result->producer);
      if (result->isOutput() &&
          (isOpen || anySample(result, [&](const Sample &sample) { return isLostInOutput(sample); })))
        return str("the output \"{0}\" cannot hold the number as {1}", result->name, loss_.elem);
      bool staysWide = isOpen || anySample(result, [&](const Sample &sample) { return isSpoilt(sample); });
      for (const Use &use : result->uses())
        if ((staysWide || readsLastDigit(*use.user)) && !hasTrait(*use.user, Trait::ReadsShapeOnly) &&
            (region.size() >= kLargestRegion || !add(region, *use.user, use.index())))
          return str("{0} would have to take {1} too", describe(*use.user), wide_);
    }
    return region.size() > 1 || !loss_.node->is("Cast") ? "" : "what follows has no use for a wider number";
  }

private:
  bool anySample(const Value *value, function_ref<bool(const Sample &)> test) const {
    return llvm::any_of(trials_.all, [&](const Trial &trial) {
      const Range *range = trial.find(value);
      return range && llvm::any_of(range->samples, [&](const Sample &sample) {
               return sample.loss && sample.loss->isOfType() && test(sample);
             });
    });
  }

  bool isLostTrackOf(const Node &node) const {
    return llvm::any_of(trials_.all, [&](const Trial &trial) {
      auto isFollowed = [](const Sample &sample) { return !std::isnan(sample.exact); };
      auto isWrong = [&](const Use &use) {
        const Range *range = trial.find(use.value);
        return range && llvm::any_of(range->samples,
                                     [](const Sample &sample) { return sample.loss && sample.loss->isOfType(); });
      };
      const Range *result = trial.find(node.result());
      return llvm::any_of(node.operands, isWrong) &&
             (!result || result->samples.empty() || !llvm::all_of(result->samples, isFollowed));
    });
  }

  bool isLostInOutput(const Sample &sample) const {
    return isBeyond(loss_.elem, sample.exact) || (sample.isCount && roundTo(loss_.elem, sample.exact) != sample.exact);
  }

  bool isSpoilt(const Sample &sample) const {
    constexpr double kFinestStep = 0.01;

    // What is computed from a count, such as an angle, needs its digits after the point.
    double step = std::ldexp(std::abs(sample.exact), -static_cast<int>(traits(loss_.elem).digits));
    return isBeyond(loss_.elem, sample.exact) ||
           (std::abs(sample.exact) > 0 && roundTo(loss_.elem, sample.exact) == 0) ||
           (sample.loss->kind == Loss::Kind::Inexact && step > kFinestStep);
  }

  /// `operand` is the one that arrives wide; the first node has none.
  bool add(Region &region, const Node &node, std::optional<size_t> operand) const {
    const Schema *schema = operators_.schema(node);
    const Schema::Parameter *parameter = !schema ? nullptr : operand ? schema->input(*operand) : schema->output(0);
    if (!parameter || node.hasSubgraphs || node.results.size() != 1 || !node.result() ||
        !schema->allowed(*parameter).contains(DataType::tensor(wide_)))
      return false;
    bool isCast = node.is("Cast");
    bool resultFollows = schema->output(0)->constraint == parameter->constraint ||
                         (isCast && facts_[node.result()].elem() == loss_.elem);
    WideNode wide{wide_, {}, resultFollows ? loss_.elem : ElemType::Undefined};
    llvm::append_range(wide.operands, operandsBoundBy(node, *schema, parameter->constraint));
    region.insert({&node, wide});
    return isCast || !wide.operands.empty();
  }

  const Instance &facts_;
  const OperatorAnalysis &operators_;
  const Trials &trials_;
  const Loss &loss_;
  ElemType wide_;
};

void widen(Rewriter &rewriter, const Region &region, const DenseMap<const Value *, const Value *> &wideSources) {
  DenseMap<const Value *, const Value *> wideValues = wideSources;
  SmallVector<const Node *> leftOver;
  for (const auto &[node, plan] : region) {
    if (!isKnown(plan.narrowResult))
      continue;
    const Value *narrow = node->result();
    if (node->is("Cast"))
      rewriter.setAttribute(*node, rewriter.intAttribute("to", static_cast<int64_t>(plan.wide)));
    castResult(rewriter, *node, 0, plan.narrowResult);
    wideValues[narrow] = node->result();
  }
  for (const auto &[node, plan] : region)
    for (size_t index : plan.operands) {
      const Value *narrow = node->operand(index);
      if (const Value *wide = wideValues.lookup(narrow))
        rewriter.setOperand(*node, index, wide);
      else
        castOperand(rewriter, *node, index, plan.wide);
      leftOver.push_back(narrow->producer);
    }
  for (const Node *node : leftOver)
    eraseIfUnused(rewriter, node);
}

/// One edit for all regions, since they may overlap.
class Widenings {
public:
  static constexpr StringRef kName = "widenings";
  explicit Widenings(AnalysisManager &analyses) : facts_(analyses.get<ShapeAnalysis>().main()) {}

  /// Null if the region clashes with one of another type.
  std::shared_ptr<const Edit> include(const Region &region) const {
    if (llvm::any_of(region, [&](const auto &entry) {
          const auto *known = plan_->region.find(entry.first);
          return known != plan_->region.end() &&
                 (known->second.wide != entry.second.wide || known->second.operands != entry.second.operands);
        }))
      return nullptr;
    for (const auto &[node, plan] : region) {
      plan_->region.insert({node, plan});
      // An operand that was narrowed just before is taken as it was.
      for (size_t index : plan.operands)
        if (const Node *cast = node->operand(index)->producer;
            cast && cast->is("Cast") && facts_[cast->operand(0)].elem() == plan.wide)
          plan_->wideSources[cast->result()] = cast->operand(0);
    }
    return edit_;
  }

private:
  struct Plan {
    Region region;
    DenseMap<const Value *, const Value *> wideSources;
  };
  const Instance &facts_;
  std::shared_ptr<Plan> plan_ = std::make_shared<Plan>();
  std::shared_ptr<const Edit> edit_ = std::make_shared<const Edit>(
      [plan = plan_](Rewriter &rewriter) { widen(rewriter, plan->region, plan->wideSources); });
};

} // namespace

void offerWidening(RuleContext &context, Diagnostic &diagnostic, const Harm &harm) {
  Region region;
  if (std::string obstacle = RegionFinder(context.analyses, harm.loss()).grow(region); !obstacle.empty())
    diagnostic.noFix(obstacle);
  else if (std::shared_ptr<const Edit> edit = context.get<Widenings>().include(region))
    diagnostic.fixTogether(Safety::Unsafe,
                           str("compute {0} in {1}", counted(region.size(), "node"), region.front().second.wide), edit);
}

} // namespace onnxlint
