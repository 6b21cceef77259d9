#include "passes/retyping/casts.h"
#include "passes/opset/offers.h"

#include <cmath>

namespace onnxlint {

namespace {

Edit storeAs(const Node &node, size_t operand, ArrayRef<int64_t> dims, SmallVector<double> values, ElemType to) {
  if (to == ElemType::Float16)
    llvm::transform(values, values.begin(), clampToFloat16);
  return [=, &node](Rewriter &rewriter) {
    wrapOperand(rewriter, node, operand,
                [&](Builder &builder, const Value *) { return builder.numbers(to, dims, values); });
  };
}

/// Whether nothing but `except` reads more than the value's shape.
bool areElementsUnread(const Value &value, const Use *except) {
  return !value.isOutput() && llvm::all_of(value.uses(), [&](const Use &use) {
    return &use == except || hasTrait(*use.user, Trait::ReadsShapeOnly);
  });
}

/// Follows an operand back through the nodes that exist for it alone and give the same elements in any float type.
const Use &firstUseInChain(const Use &last) {
  constexpr int kLongestChain = 64;
  const Use *use = &last;
  for (int step = 0; step < kLongestChain; ++step) {
    const Node *producer = use->value->producer;
    if (!producer || !areElementsUnread(*use->value, use) || !producer->operand(0) ||
        !hasTrait(*producer, Trait::NeverRounds))
      break;
    use = &producer->operands.front();
  }
  return *use;
}

/// Makes an operand float by reading what was cast to its type, so that no cast is followed by its inverse.
/// The cast is the `planned` one, or one from float that an earlier fix of the round has added.
bool skipCast(Rewriter &rewriter, const Use &operand, const Node *planned) {
  const Use &first = firstUseInChain(operand);
  const Node *cast = first.value->producer;
  if (!cast || !cast->is("Cast") || (cast != planned && rewriter.notedType(cast->operand(0)) != ElemType::Float))
    return false;
  for (const Value *value = operand.value; value != first.value; value = value->producer->operand(0))
    while (value->firstDeclaration)
      rewriter.remove(*value->firstDeclaration);
  rewriter.setOperand(*first.user, first.index(), cast->operand(0));
  if (areElementsUnread(*cast->result(), nullptr)) {
    rewriter.replaceUses(*cast->result(), *cast->operand(0));
    rewriter.erase(*cast);
  }
  return true;
}

Edit planCast(const RuleContext &context, const Node &node, size_t operand, ElemType from, ElemType to) {
  if (!isFloat(from) || to != ElemType::Float)
    return [=, &node](Rewriter &rewriter) { castOperand(rewriter, node, operand, to); };
  const Node *source = firstUseInChain(node.operands[operand]).value->producer;
  bool isWidened = source && source->is("Cast") && source->operand(0) && source->result() && widensExactly(to, from) &&
                   context.shapes.commonFact(*source->operand(0)).elem() == to;
  return [=, &node](Rewriter &rewriter) {
    if (!skipCast(rewriter, node.operands[operand], isWidened ? source : nullptr))
      castOperand(rewriter, node, operand, to);
  };
}

/// Stores a small constant anew, and casts anything else.
Retyping planConversion(const RuleContext &context, const retyping::Conversion &conversion) {
  auto [node, operand, from, to] = conversion;
  const Tensor *constant = constantInEveryCall(context, node->operand(operand));
  if (auto values = constant && constant->elem == from ? retyping::exactNumbers(*constant) : std::nullopt)
    return {.title = str("store the constant as {0}", to),
            .edit = storeAs(*node, operand, constant->dims, std::move(*values), to)};
  // Only a value that keeps its type can be traced back to the cast that gave it that type.
  bool keepsType = context.operandFact(*node, operand).elem() == from;
  return {.title = str("cast the {0} operand to {1}", from, to),
          .edit = planCast(context, *node, operand, keepsType ? from : ElemType::Undefined, to)};
}

/// One edit for each repair, which all the findings in its region share.
struct RepairEdits {
  static constexpr StringRef kName = "type-repair-edits";
  explicit RepairEdits(AnalysisManager & /*analyses*/) {}

  struct Planned {
    /// Null if another call of the function needs another repair.
    std::shared_ptr<const Edit> edit;
    /// What happens first at each node that changes.
    std::map<const Node *, std::string> titles;
  };
  mutable std::map<const retyping::Repair *, Planned> byRepair;
};

RepairEdits::Planned planRepair(const RuleContext &context, const Node &node, const retyping::Repair &repair) {
  const Instance &firstCall = *context.shapes.instancesOf(node.function()).front();
  if (const retyping::Repair *theirs = context.get<retyping::TypeRepairs>().of(firstCall).repairAt(node);
      !theirs || theirs->conversions != repair.conversions || theirs->bitwise != repair.bitwise)
    return {};
  RepairEdits::Planned planned;
  std::vector<Edit> edits;
  for (const Node *logical : repair.bitwise) {
    planned.titles.try_emplace(logical, str("replace {0} with Bitwise{0}", *logical->op));
    edits.emplace_back([logical](Rewriter &rewriter) {
      rewriter.setOperator(*logical, rewriter.op(("Bitwise" + logical->op->name).str()));
    });
  }
  for (const retyping::Conversion &conversion : repair.conversions) {
    Retyping retyping = planConversion(context, conversion);
    planned.titles.try_emplace(conversion.node, std::move(retyping.title));
    edits.push_back(std::move(retyping.edit));
  }
  planned.edit = std::make_shared<Edit>(inSequence(std::move(edits)));
  return planned;
}

} // namespace

const retyping::InstanceTypes &mendedTypes(const RuleContext &context) {
  return context.get<retyping::TypeRepairs>().of(context.instance());
}

bool offerTypeRepair(RuleContext &context, Diagnostic &diagnostic, const Node &node) {
  const retyping::InstanceTypes &types = mendedTypes(context);
  const retyping::Repair *repair = types.repairAt(node);
  if (!repair &&
      llvm::any_of(node.operands, [&](const Use &use) { return use.value && types.waitsForRepair(*use.value); })) {
    diagnostic.noFix("the type of its operand depends on another repair, which must come first");
    return true;
  }
  if (!repair || repair->isEmpty())
    return false;
  auto [entry, isNew] = context.get<RepairEdits>().byRepair.try_emplace(repair);
  RepairEdits::Planned &planned = entry->second;
  if (isNew)
    planned = planRepair(context, node, *repair);
  if (!planned.edit) {
    diagnostic.noFix(kCallsDiffer.str());
    return true;
  }
  std::string title = planned.titles[&node];
  if (title.empty()) {
    if (llvm::none_of(node.operands, [&](const Use &use) { return use.value && types.inheritsFault(*use.value); }))
      return false;
    title = "change the type of the nodes before it";
  }
  if (!repair->doubt.empty())
    diagnostic.note(repair->doubt);
  constexpr int64_t kFirstBitwiseOpset = 18;
  if (!repair->bitwise.empty() && node.function().opset() < kFirstBitwiseOpset) {
    if (offerConversion(context, diagnostic.note("the operator seems meant as bitwise"), kFirstBitwiseOpset))
      diagnostic.finding.fix->safety = safeIf(repair->doubt.empty());
    return true;
  }
  diagnostic.inPhase(FixPhase::Types).fixTogether(safeIf(repair->doubt.empty()), std::move(title), planned.edit);
  return true;
}

const Tensor *constantInEveryCall(const RuleContext &context, const Value *value) {
  return value ? context.shapes.commonFact(*value).constant : nullptr;
}

std::optional<Retyping> planRetyping(const RuleContext &context, const Node &node, size_t operand, ElemType to) {
  const Fact &fact = context.operandFact(node, operand);
  if (!fact.type.isTensor() || !isPlainNumber(fact.elem()) || !isPlainNumber(to))
    return std::nullopt;
  Retyping retyping = planConversion(context, {&node, operand, fact.elem(), to});
  retyping.isExact = widensExactly(fact.elem(), to) ||
                     retyping::keepsValues(fact.elem(), mendedTypes(context).numbersOf(*node.operand(operand)).range,
                                           fact.constant, to);
  return retyping;
}

void offerRetypings(Diagnostic &diagnostic, std::vector<Retyping> retypings) {
  if (retypings.empty())
    return;
  Safety safety = safeIf(llvm::all_of(retypings, [](const Retyping &retyping) { return retyping.isExact; }));
  std::string title = retypings.front().title;
  std::vector<Edit> edits;
  edits.reserve(retypings.size());
  for (Retyping &retyping : retypings)
    edits.push_back(std::move(retyping.edit));
  diagnostic.fix(safety, std::move(title), inSequence(std::move(edits)));
}

bool convertsExactly(const RuleContext &context, const Node &node, ArrayRef<size_t> operands, ElemType to) {
  return llvm::all_of(
      operands, [&](size_t index) { return planRetyping(context, node, index, to).value_or(Retyping{}).isExact; });
}

ElemType expectedElem(const RuleContext &context, const Value *value) {
  return retyping::expectedElem(context.operators, context.instance(), value, retyping::Evidence::Numbers);
}

bool isSurelyExpected(const RuleContext &context, const Value *value, ElemType elem) {
  return retyping::expectedElem(context.operators, context.instance(), value, retyping::Evidence::Users) == elem;
}

Edit computeIn(const RuleContext &context, const Node &node, const Schema &schema, unsigned constraint, ElemType from,
               ElemType to) {
  std::vector<Edit> edits;
  for (size_t operand : operandsBoundBy(node, schema, constraint))
    if (std::optional<Retyping> retyping = planRetyping(context, node, operand, to))
      edits.push_back(std::move(retyping->edit));
  for (size_t index = 0; index < node.results.size(); ++index)
    if (isKnown(from) && node.result(index) && schema.output(index)->constraint == constraint)
      edits.emplace_back([=, &node](Rewriter &rewriter) {
        castResult(rewriter, node, index, from);
        if (isFloat(from))
          rewriter.noteType(*node.result(index), to);
      });
  return inSequence(std::move(edits));
}

ArrayRef<ElemType> standInsFor(ElemType from) {
  using enum ElemType;
  static constexpr std::array kForFloats{Float, Double};
  static constexpr std::array kForIntegers{Int32, Int64, Double, Float};
  // A kernel's int64 maxima and minima can misorder numbers from 2^31 up.
  static constexpr std::array kForUInt32{Double, Int64, Float};
  if (!isPlainNumber(from))
    return {};
  if (from == UInt32)
    return kForUInt32;
  return isFloat(from) ? ArrayRef<ElemType>(kForFloats) : kForIntegers;
}

bool computesExactlyIn(const RuleContext &context, const Node &node, const Schema &schema, unsigned constraint,
                       ElemType from, ElemType to) {
  // An exponent or an index only has to keep its value.
  bool isAuxiliary = schema.input(0)->constraint != constraint && schema.output(0)->constraint != constraint;
  return isAuxiliary && isInteger(from) && isInteger(to) ? widensExactly(from, to)
                                                         : retyping::givesSameIn(node, context.instance(), from, to);
}

} // namespace onnxlint
