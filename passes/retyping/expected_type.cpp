#include "passes/retyping/expected_type.h"

#include <llvm/ADT/SetVector.h>

namespace onnxlint::retyping {
namespace {

/// A vote that counts only if it is unanimous, so the order of the voters cannot matter.
class Vote {
public:
  void cast(DataType type) {
    if (type.isTensor())
      elem_ = !elem_ || elem_ == type.elem ? type.elem : ElemType::Undefined;
  }
  bool isCast() const { return elem_.has_value(); }
  ElemType result() const { return elem_.value_or(ElemType::Undefined); }

private:
  std::optional<ElemType> elem_;
};

struct Votes {
  Vote outputs, operators, users, annotations, numbers;
};

/// Adds what one reader says of its operand's type. Returns the result that takes the same type, if there is one.
const Value *askReader(const Use &use, const Schema &schema, const Instance &facts, Evidence trusted, Votes &votes) {
  constexpr size_t kMostOperands = 16;
  const Schema::Parameter *parameter = schema.input(use.index());
  if (!parameter || parameter->arity == Schema::Arity::MixedVariadic || use.user->operands.size() > kMostOperands)
    return nullptr;
  if (DataType only = schema.constraints[parameter->constraint].only; only.known()) {
    votes.operators.cast(only);
    return nullptr;
  }
  for (size_t peer : operandsBoundBy(*use.user, schema, parameter->constraint)) {
    const Fact &fact = facts[use.user->operand(peer)];
    DataType own = facts[use.value].type;
    if (trusted == Evidence::Requirements && own.known() && fact.type.known() && fact.type != own)
      return nullptr;
    if (use.user->operand(peer) != use.value)
      (fact.constant && fact.elementCount() == 1 ? votes.numbers : votes.users).cast(fact.type);
  }
  return schema.output(0) && schema.output(0)->constraint == parameter->constraint ? use.user->result() : nullptr;
}

} // namespace

SmallVector<size_t, 4> operandsBoundBy(const Node &node, const Schema &schema, unsigned constraint) {
  SmallVector<size_t, 4> indices;
  for (const Use &use : node.operands)
    if (const Schema::Parameter *parameter = schema.input(use.index());
        use.value && parameter && parameter->constraint == constraint)
      indices.push_back(use.index());
  return indices;
}

// Searches forwards through the nodes that pass the type on, all values at one distance together. In
// `y = Mul(Neg(x), w)` nothing is said of x at distance 0, and at distance 1 the Mul asks for the type of w.
ElemType expectedElem(const OperatorAnalysis &operators, const Instance &facts, const Value *value, Evidence trusted) {
  constexpr size_t kMostUses = 256;
  size_t uses = 0;
  // An annotation may be stale and a lone number mistyped, so they count only if nothing further on says more.
  Vote hint;
  llvm::SmallSetVector<const Value *, 8> reached;
  if (value)
    reached.insert(value);
  for (size_t next = 0; next < reached.size();) {
    Votes votes;
    for (size_t end = reached.size(); next < end; ++next) {
      for (const Declaration &entry : reached[next]->declarations())
        (entry.role == Declaration::Role::Output ? votes.outputs : votes.annotations).cast(entry.dataType());
      for (const Use &use : reached[next]->uses()) {
        if (++uses > kMostUses)
          break;
        const Schema *schema = operators.schema(*use.user);
        if (const Value *result = schema ? askReader(use, *schema, facts, trusted, votes) : nullptr)
          reached.insert(result);
      }
    }
    if (votes.outputs.isCast())
      return votes.outputs.result();
    // Which readers were asked depends on their order, so none of them counts.
    if (uses > kMostUses)
      break;
    if (votes.operators.isCast())
      return votes.operators.result();
    if (trusted == Evidence::Requirements)
      continue;
    if (votes.users.isCast())
      return votes.users.result();
    if (!hint.isCast())
      hint = votes.annotations.isCast() || trusted < Evidence::Numbers ? votes.annotations : votes.numbers;
  }
  return hint.result();
}

} // namespace onnxlint::retyping
