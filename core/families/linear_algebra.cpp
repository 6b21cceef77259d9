#include "core/families/families.h"

#include <llvm/ADT/StringExtras.h>

namespace onnxlint::families {
namespace {

void multiply(OpContext &op, size_t right) {
  op.expectRank(0, 1, limits::kRank);
  op.expectRank(right, 1, limits::kRank);
  if (!op.ranked(0, right) || op.intAttribute("transBatchA") || op.intAttribute("transBatchB"))
    return;
  Shape a(op.shape(0)), b(op.shape(right));
  if (op.intAttribute("transA") && a.size() > 1)
    std::swap(a.back(), a[a.size() - 2]);
  if (op.intAttribute("transB") && b.size() > 1)
    std::swap(b.back(), b[b.size() - 2]);
  op.equal(a.back(), b[b.size() > 1 ? b.size() - 2 : 0], right, "the inner dimensions");
  auto batchOf = [](ArrayRef<Dim> shape) { return shape.drop_back(std::min<size_t>(2, shape.size())); };
  Shape result = op.broadcast(batchOf(a), batchOf(b), right);
  if (a.size() > 1)
    result.push_back(a[a.size() - 2]);
  if (b.size() > 1)
    result.push_back(b.back());
  op.setShape(result);
}

/// The quantisation parameters of the right operand: one, or one for each column.
void expectPerColumn(OpContext &op, size_t right, ArrayRef<size_t> operands) {
  for (size_t operand : operands)
    if (op.rank(operand) <= 1)
      expectPerTensorOrAxis(op, operand, op.rank(right) > 1 ? op.shape(right).back() : Dim());
}

void inferMatMulInteger(OpContext &op) {
  multiply(op, 1);
  if (op.rank(2) <= 1)
    expectPerTensorOrAxis(op, 2, op.rank(0) > 1 ? op.dim(0, op.rank(0) - 2) : Dim());
  expectPerColumn(op, 1, 3);
}

void inferQLinearMatMul(OpContext &op) {
  multiply(op, 3);
  expectPerColumn(op, 3, {4, 5});
}

/// Takes a left operand of unknown rank for a matrix.
void gemm(OpContext &op, size_t right, size_t bias) {
  op.expectRank(right, 2);
  Shape result = op.ranked(0) ? Shape(op.shape(0)) : Shape(2);
  if (op.intAttribute("transA") && result.size() > 1)
    std::swap(result.back(), result[result.size() - 2]);
  size_t columns = op.intAttribute("transB") ? 0 : 1;
  op.equal(result.back(), op.dim(right, 1 - columns), right, "the inner dimensions");
  result.back() = op.dim(right, columns);
  op.broadcastInto(bias, result);
  op.setShape(result);
}

void inferGemm(OpContext &op) {
  if (op.schema.since < 29)
    op.expectRank(0, 2);
  else if (op.ranked(0))
    op.expectRank(0, 1, limits::kRank);
  else
    return op.expectRank(1, 2);
  gemm(op, 1, 2);
}

void inferQGemm(OpContext &op) {
  op.out().type = op.has(8) ? op.in(8).type : DataType::tensor(ElemType::Float);
  op.expectRank(0, 2);
  gemm(op, 3, 6);
}

void inferPackedMatMul(OpContext &op) {
  op.expectRank(0, 1, limits::kRank);
  if (!op.ranked(0))
    return;
  Shape result(op.shape(0));
  bool isTransposed = op.intAttribute("transB", 1) != 0;
  op.equal(result.back(), op.intAttribute(isTransposed ? "K" : "N"), 0, "the last axis and the attribute K");
  result.back() = op.intAttribute(isTransposed ? "N" : "K");
  op.setShape(result);
}

void inferEinsum(OpContext &op) {
  std::string equation = op.stringAttribute("equation").str();
  llvm::erase(equation, ' ');
  auto reject = [&](const std::string &problem) {
    op.failAttribute("equation", str("the equation \"{0}\" {1}", equation, problem));
  };
  auto [left, right] = StringRef(equation).split("->");
  SmallVector<StringRef> terms;
  left.split(terms, ',');
  if (terms.size() != op.operandCount())
    reject(str("has {0} for {1}", counted(terms.size(), "term"), counted(op.operandCount(), "operand")));
  std::map<char, std::pair<Dim, int>> letters;
  Shape ellipsis;
  for (auto [index, term] : llvm::enumerate(terms)) {
    auto [before, after] = term.split("...");
    if (!llvm::all_of(before, llvm::isAlpha) || !llvm::all_of(after, llvm::isAlpha))
      reject("has a subscript that is no letter");
    if (!op.ranked(index))
      return;
    size_t named = before.size() + after.size();
    op.expectRank(index, named, term.contains("...") ? limits::kRank : named);
    ArrayRef<Dim> shape = op.shape(index);
    ellipsis = op.broadcast(ellipsis, shape.drop_front(before.size()).drop_back(after.size()), index);
    for (auto [part, sizes] :
         {std::pair(before, shape.take_front(before.size())), {after, shape.take_back(after.size())}})
      for (auto [letter, size] : llvm::zip_equal(part, sizes)) {
        auto &[known, count] = letters.try_emplace(letter, 1, 0).first->second;
        known = op.broadcast(known, size, index);
        ++count;
      }
  }
  std::string output = right.str();
  if (!StringRef(equation).contains("->")) {
    output = "...";
    for (const auto &[letter, seen] : letters)
      output.append(seen.second == 1 ? 1 : 0, letter);
  }
  Shape result;
  for (StringRef rest = output; !rest.empty();) {
    if (rest.consume_front("...")) {
      llvm::append_range(result, ellipsis);
      continue;
    }
    if (!letters.contains(rest.front()) || rest.drop_front().contains(rest.front()))
      reject("has an output subscript that is repeated or is in no operand");
    result.push_back(letters[rest.front()].first);
    rest = rest.drop_front();
  }
  op.setShape(result);
}

} // namespace

ArrayRef<Entry> linearAlgebra() {
  static constexpr Entry kEntries[] = {
      {"MatMul ms.FusedMatMul ms.TransposeMatMul ms.FusedMatMulActivation ms.MatMulInteger16 ms.GemmFastGelu "
       "ms.DynamicQuantizeMatMul ms.MatMulIntegerToFloat",
       [](OpContext &op) { multiply(op, 1); }},
      {"MatMulInteger", inferMatMulInteger},
      {"QLinearMatMul", inferQLinearMatMul},
      {"Gemm ms.FusedGemm", inferGemm},
      {"ms.QGemm", inferQGemm},
      {"ms.MatMulNBits ms.MatMulBnb4", inferPackedMatMul},
      {"Einsum", inferEinsum},
      {"ms.CDist",
       [](OpContext &op) {
         op.expectShape(1, {Dim(), op.dim(0, 1)});
         op.setShape({op.dim(0, 0), op.dim(1, 0)});
       }},
      has(Trait::IsPolynomial, "Einsum MatMul"),
      has(Trait::Contracts, "Gemm MatMul"),
  };
  return kEntries;
}

} // namespace onnxlint::families
